"""ONNX models, on the CPU or a GPU."""

from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, doubles, gpu_of, laid_out, numbers, on_gpu
from ._settings import StrPath, assignments_of, setup_of
from .errors import InputError


def _rows(given: object, name: str) -> tuple[Array, Array | None, str]:
    """Give the rows as float32. If they were of another type, also give their exact values, and that type."""
    if (borrowed := on_gpu(given)) is not None:
        return borrowed, None, "f4"
    array = numbers(given, name)
    if np.can_cast(array.dtype, np.float32):
        return laid_out(array, np.float32), None, "f4"
    return laid_out(array, np.float32), doubles(array, name), "f8" if array.dtype.kind == "f" else "i8"


class Model:
    """An ONNX model that is ready to run. Call it with an array for each input, in their order or by their names.

    Each row of input gives a row of output, whatever batch the model fixes. One output comes as an array, and
    several as a dictionary by name. They are float32, or float64 if the model gives doubles or large integers.
    float32 is read in place. Other types are converted, unless that would lose their meaning. Arrays on a GPU must
    be float32, and give a GpuArray for each output.
    """

    def __init__(self, path: StrPath, *, precision: str = "f32", backend: str = "auto") -> None:
        self.path = Path(path).expanduser().absolute()
        self._setup = setup_of(assignments_of({"infer.precision": precision}), backend=backend)
        self._models: dict[int | None, _core.Model] = {None: _core.Model(self.path, self._setup, None)}
        self.inputs: dict[str, list[int | None] | None] = dict(self._models[None].inputs())
        """The shape of each input by its name. A size that the model leaves open is None."""

    def __call__(self, *arrays: Any, **named: Any) -> Any:
        given = dict(zip(self.inputs, arrays, strict=False))
        if len(arrays) + len(named) != len(self.inputs) or {*given, *named} != set(self.inputs):
            raise InputError(f"{self.path}: give one array for each of its inputs: {', '.join(self.inputs)}")
        inputs = [_rows({**given, **named}[name], name) for name in self.inputs]
        gpu = gpu_of(inputs[0][0]) if inputs else None
        if gpu not in self._models:
            self._models[gpu] = _core.Model(self.path, self._setup, gpu)
        outputs = self._models[gpu].run(inputs)
        return next(iter(outputs.values())) if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return f"<Model {str(self.path)!r} of the inputs {self.inputs}>"


def infer(model: StrPath, *arrays: Any, precision: str = "f32", backend: str = "auto") -> Any:
    """Run an ONNX model once, as `beambench infer` does. To run it again and again, keep a Model."""
    return Model(model, precision=precision, backend=backend)(*arrays)
