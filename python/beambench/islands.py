"""The calorimeter engine: pedestals, islands and the Q-sum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, LastEngine, doubles, gpu_of, laid_out, numbers, on_gpu
from ._settings import assignments_of, setup_of
from .table import Table

_finders: LastEngine[_core.IslandFinder] = LastEngine()


@dataclass(frozen=True)
class Islands:
    """What find_islands() has found, in the unit of the samples.

    For an array of several fills, `pedestals`, `noise` and `q_sum` have a row for each fill.
    """

    pedestals: NDArray[np.float64]
    """Each channel's level without a signal: the mean of its first samples."""
    noise: NDArray[np.float64]
    """The rms of those samples."""
    islands: Table
    """The stretches of samples around signals: `fill`, `first_sample` and `length`, all counted from 0."""
    q_sum: NDArray[Any]
    """The sum of sample - pedestal over all channels, in bins of calo.sum_decimation samples."""
    negative_channels: list[int]
    """The channels whose pulses were taken to go down."""
    threshold: float
    pedestal_samples: int
    backend: str


def _samples(given: object) -> Array:
    if (borrowed := on_gpu(given)) is not None:
        return borrowed
    array = numbers(given, "samples")
    if array.dtype.kind in "iu" and array.dtype.itemsize <= 2:
        return laid_out(array, np.uint16 if array.dtype.kind == "u" and array.dtype.itemsize == 2 else np.int16)
    return doubles(array, "samples")


def finder_for(samples: Array, backend: str, settings: dict[str, Any]) -> _core.IslandFinder:
    key = (tuple(assignments_of(settings, "calo")), backend, gpu_of(samples))
    return _finders.get(key, lambda: _core.IslandFinder(setup_of(key[0], backend=backend), key[2]))


def find_islands(samples: Any, *, backend: str = "auto", **settings: Any) -> Islands:
    """Find the signals in channels x samples, or in fills x channels x samples, as `beambench process` does.

    int16 is read in place, and other types are converted. An array on a GPU must be int16, and needs `polarity`.
    The settings are those of the section calo, such as threshold=25, polarity="negative" or presamples=16.
    """
    array = _samples(samples)
    found = finder_for(array, backend, settings).find(array)
    fills = array.shape[:-2]
    channels = array.shape[-2] if len(array.shape) > 1 else 1
    q_sum = found["q_sum"] if found["step"] == 1 else found["q_sum"] * found["step"]
    columns = ["fill", "first_sample", "length"] + ["channel"] * bool(len(found["channel"]))
    return Islands(
        pedestals=found["pedestals"].reshape(*fills, channels),
        noise=found["noise"].reshape(*fills, channels),
        islands=Table({name: found[name] for name in columns}, {"first_sample": "samples", "length": "samples"}),
        q_sum=q_sum.reshape(*fills, -1 if q_sum.size else 0),
        negative_channels=found["negative_channels"],
        threshold=found["threshold"],
        pedestal_samples=found["pedestal_samples"],
        backend=found["backend"],
    )
