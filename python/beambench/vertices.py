"""The vertexer, which finds the points where straight tracks meet."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, LastEngine, as_doubles, gpu_of, laid_out, numbers, on_gpu
from ._settings import assignments_of, setup_of
from .errors import InputError, warn
from .table import Table

_LINE_COLUMNS = ("x", "y", "z", "dx", "dy", "dz")
_UNITS = dict.fromkeys(("x", "y", "z", "rms_distance", "z_err"), "mm") | {"t": "ns", "t_err": "ns"}

_finders: LastEngine[_core.VertexFinder] = LastEngine()


class Vertices(Table):
    """A table with the columns of `beambench vertex --out`. `report` is what that command prints with --json.

    `vertex_of_line` has the row of each line's vertex, or -1 for a line that belongs to none.
    """

    report: dict[str, Any]
    vertex_of_line: np.ndarray[Any, Any]


def _finder(gpu: int | None, backend: str, settings: dict[str, Any]) -> _core.VertexFinder:
    key = (tuple(assignments_of(settings, "vertex")), backend, gpu)
    return _finders.get(key, lambda: _core.VertexFinder(setup_of(key[0], backend=backend), gpu))


def _unpack(table: Any, given: dict[str, Any]) -> Any:
    """Give a table's lines, and put its further columns into `given`."""
    names = table.dtype.names if isinstance(table, np.ndarray) else list(table.keys())
    if missing := [name for name in _LINE_COLUMNS if name not in names]:
        raise InputError(f"lines: lacks the columns {', '.join(missing)}")
    given.update({name: table[name] for name, own in given.items() if own is None and name in names})
    columns = [numbers(table[name], name) for name in _LINE_COLUMNS]
    if len({column.shape for column in columns}) > 1:
        raise InputError("lines: its columns differ in length")
    return np.stack(columns, axis=-1)


def find_vertices(
    lines: Any,
    *,
    t: Any = None,
    t_err: Any = None,
    event: Any = None,
    beam: Sequence[float] | None = None,
    backend: str = "auto",
    **settings: Any,
) -> Vertices:
    """Find the vertices of some lines, as `beambench vertex` does. Lengths are in mm, and times in ns.

    `lines` has a row (x, y, z, dx, dy, dz) for each track: a point on it, and its direction. It may also be a
    table or a data frame with those columns, or a CSV file. `t`, `t_err` and `event` have a value for each line,
    and may be columns of the table. Lines of different events never meet. `beam` is the beam's x and y; by default
    it is found from the lines. Lines on a GPU must be float32, with times in float64, and need `beam`. The
    settings are those of the section vertex, such as preset="pp" or min_lines=5.
    """
    if beam is not None and numbers(beam, "beam").shape != (2,):
        raise InputError("beam: give its x and y, in mm")
    point = None if beam is None else (float(beam[0]), float(beam[1]))
    given = {"t": t, "t_err": t_err, "event": event}
    names: Any
    if isinstance(lines, str | os.PathLike):
        if any(own is not None for own in given.values()):
            raise InputError("t, t_err and event cannot be given for a file: they are among its columns")
        columns, names, report, assigned = _finder(None, backend, settings).find_in_file(lines, point)
    else:
        if hasattr(lines, "keys") or (isinstance(lines, np.ndarray) and lines.dtype.names):
            lines = _unpack(lines, given)
        points: Array = on_gpu(lines) or laid_out(numbers(lines, "lines"), np.float32)
        times = [None if given[name] is None else as_doubles(given[name], name) for name in ("t", "t_err")]
        names, places = (None, None) if given["event"] is None else np.unique(given["event"], return_inverse=True)
        events = None if places is None else laid_out(places, np.int64)
        finder = _finder(gpu_of(points), backend, settings)
        columns, _, report, assigned = finder.find(points, times[0], times[1], events, point)
    if "event" in columns:
        columns["event"] = np.asarray(names)[columns["event"]]
    if "error" in report:
        warn(report["error"])
    found = Vertices(columns, _UNITS)
    found.report = report
    found.vertex_of_line = assigned
    return found
