"""Checks and converts the arrays that users give to an engine."""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._core import GpuArray
from .errors import InputError

Array: TypeAlias = NDArray[Any] | GpuArray
Engine = TypeVar("Engine")

_DLPACK_ON_GPU = (2, 13)  # CUDA's own memory, and its managed memory


def on_gpu(given: Any) -> GpuArray | None:
    """Borrow another library's array, if that is on a GPU."""
    if isinstance(given, np.ndarray):
        return None
    if isinstance(given, GpuArray):
        return given
    if hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] in _DLPACK_ON_GPU:
        return GpuArray.from_capsule(given.__dlpack__(stream=1))
    return GpuArray.from_interface(given) if hasattr(given, "__cuda_array_interface__") else None


def gpu_of(array: Array) -> int | None:
    return array.gpu if isinstance(array, GpuArray) else None


def numbers(given: object, name: str) -> NDArray[Any]:
    """Give an array of real numbers on the host, without a copy if it is one already."""
    if np.ma.is_masked(given):
        raise InputError(f"{name}: has masked values, which an engine cannot take: fill them, or leave them out")
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: is no array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name}: must hold real numbers, and not {array.dtype}")
    return array


def laid_out(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Give the array as the engines read it. It is copied only if its type or its layout differs."""
    with np.errstate(over="ignore"):
        return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def doubles(array: NDArray[Any], name: str) -> NDArray[np.float64]:
    """Give the array as float64, unless that would change an integer."""
    exact = 2**53
    if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > exact:
        raise InputError(f"{name}: has integers beyond {exact}, which float64 cannot hold: subtract an offset")
    return laid_out(array, np.float64)


def as_doubles(given: object, name: str) -> Array:
    """Give an array on a GPU as it is, and any other as float64."""
    return on_gpu(given) or doubles(numbers(given, name), name)


class LastEngine(Generic[Engine]):
    """Keeps each thread's last engine, since making one can take longer than using it."""

    def __init__(self) -> None:
        self._own = threading.local()

    def get(self, key: Hashable, make: Callable[[], Engine]) -> Engine:
        key = (os.getpid(), key)
        if getattr(self._own, "key", None) != key:
            self._own.key = self._own.engine = None
            self._own.engine = make()
            self._own.key = key
        engine: Engine = self._own.engine
        return engine
