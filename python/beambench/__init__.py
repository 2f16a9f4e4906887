"""A test bench for particle physics: its files, its engines, its runs and its records.

    import beambench

    for samples in beambench.read("wave0.dat"):
        print(beambench.find_islands(samples).islands)

    with beambench.Bench() as bench:
        run = bench.run(fills=12)
    run.histogram("height", fit="gauss")

docs/python.md is the manual.
"""

from . import _core
from ._core import GpuArray
from .amplitudes import matrix_elements, phase_space, umami_plugin
from .bench import Alarm, Bench, ProcedureResult
from .collisions import Collisions
from .devices import DeviceServer, serve
from .errors import BackendUnavailable, DataWarning, DeviceError, Error, InputError
from .histograms import Histogram
from .inference import Model, infer
from .islands import Islands, find_islands
from .reading import read
from .recording import Event, Recording
from .records import Records
from .runs import Run, histogram
from .table import Table
from .vertices import Vertices, find_vertices

__version__: str = _core.version

__all__ = [
    "Alarm",
    "BackendUnavailable",
    "Bench",
    "Collisions",
    "DataWarning",
    "DeviceError",
    "DeviceServer",
    "Error",
    "Event",
    "GpuArray",
    "Histogram",
    "InputError",
    "Islands",
    "Model",
    "ProcedureResult",
    "Recording",
    "Records",
    "Run",
    "Table",
    "Vertices",
    "find_islands",
    "find_vertices",
    "histogram",
    "infer",
    "matrix_elements",
    "phase_space",
    "read",
    "serve",
    "show_log",
    "umami_plugin",
]


def show_log(shown: bool = True) -> None:
    """Print all that the command would log on standard error, and not only the warnings and errors."""
    _core.log_only_warnings(not shown)
