"""Stored runs: their tables, their histograms, and their exports."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _html
from ._settings import StrPath, assignments_of
from .errors import InputError, warn
from .histograms import Histogram
from .recording import Recording
from .table import Table

# NumPy's type for each of MIDAS's types of bank that hold numbers of more than a byte, or with a sign.
_BANK_TYPES = {2: "i1", 4: "u2", 5: "i2", 6: "u4", 7: "i4", 8: "u4", 9: "f4", 10: "f8", 11: "u4", 17: "i8", 18: "u8"}


class Run(Recording):
    """A MIDAS run, with all its subruns. It comes from read() or from Bench.run().

    Iterating gives the samples of those fills that have kept their raw data.
    """

    def __init__(self, path: Path, setup: _core.Setup, report: dict[str, Any] | None = None) -> None:
        super().__init__(path, "midas", setup)
        self._report = report

    def __bool__(self) -> bool:
        return True

    @property
    def report(self) -> dict[str, Any]:
        """The run's counts: what `run --json` prints, or for a run from read() what `inspect --json` does."""
        if self._report is None:
            self._report = self.inspect()
        return self._report

    @cached_property
    def header(self) -> dict[str, Any]:
        """What the file says of the run, such as its `source` and `settings`. It is empty for another program's."""
        return _core.run_header(self.path) or {}

    @property
    def number(self) -> int:
        """The run's number."""
        return int((self._report or self.header or self.report)["run"])

    def tables(self) -> list[str]:
        """Give the names that table() takes. That reads the first file through."""
        return _core.usual_tables() + [own["table"] for own in self.inspect().get("tables", [])]

    def pieces(self, name: str, rows: int = 1_000_000, *, bank_set: str = "") -> Iterator[Table]:
        """Go through a table that is too large for memory. A piece has whole events, and about that many rows."""
        if rows < 1:
            raise InputError("a piece must have at least one row")
        stream = _core.TableStream(self.path, name, bank_set, rows, self._setup)
        while (piece := stream.next()) is not None:
            yield Table(*piece[1:])
        if cut := stream.cut():
            warn(f"the run is not whole, so neither is its table {name}: {cut}")

    def table(self, name: str, *, bank_set: str = "") -> Table:
        """Read one table, such as "peaks" or "islands", with the columns of `beambench export --table`.

        `bank_set` chooses among the sets of banks in a file of g-2's, by their first letter.
        """
        first, *rest = self.pieces(name, bank_set=bank_set)
        if not rest:
            return first
        return Table({key: np.concatenate([piece[key] for piece in (first, *rest)]) for key in first}, first.units)

    def histogram(
        self, x: str, bins: int | Sequence[float] | None = None, *, y: str = "", **definition: Any
    ) -> Histogram:
        """Fill a histogram of this run, as beambench.histogram() does."""
        return histogram([self], x, bins, y=y, **definition)

    def histograms(self, x: str = "", **definition: Any) -> dict[str, Histogram]:
        """Fill a histogram of `x` for each channel, and give them by name.

        Without `x`, they are those that the settings define, or else each channel's spectra.
        """
        found = _fill([self], {"x": x, "per_channel": True, **definition} if x else {}, together=False)
        return {own.name: own for own in found}

    def banks(self) -> Iterator[dict[str, NDArray[Any]]]:
        """Go through the events of any experiment's MIDAS file, and give each one's banks by name."""
        reader = _core.MidasBanks(self.path)
        while (banks := reader.next()) is not None:
            event: dict[str, NDArray[Any]] = {}
            for name, midas_type, data in banks:
                dtype = np.dtype(_BANK_TYPES.get(midas_type, "u1"))
                typed = data.view(dtype) if len(data) % dtype.itemsize == 0 else data
                # An event may have several banks of one name.
                event[name if name not in event else f"{name}#{len(event)}"] = typed
            yield event
        if cut := reader.cut():
            warn(f"{self.path} is not whole: {cut}")

    def export(self, path: StrPath, table: str = "", *, force: bool = False) -> dict[str, Any]:
        """Write the run as `beambench export` does, and give that command's report. `force` replaces a file."""
        report = _core.export_run(self.path, path, table, force, self._setup)
        if report["truncated"]:
            warn(report["error"])
        return report

    def to_root(self, path: StrPath, table: str = "", *, force: bool = False) -> dict[str, Any]:
        """Write a ROOT file, with a tree for each table and the histograms in the folder `histograms`.

        The tables of waveforms, "samples" and "raw", are written only if `table` names one of them.
        """
        if Path(path).suffix.lower() != ".root":
            raise InputError(f"{path}: the name of a ROOT file must end in .root")
        return self.export(path, table, force=force)

    def __repr__(self) -> str:
        return f"<Run {str(self.path)!r}>"

    def _repr_html_(self) -> str:
        known = {**(self.header if self.path.exists() else {}), **(self._report or {})}
        keys = ("run", "source", "emulated", "backend", "crates", "channels", "samples", "sample_ns", "unit")
        counts = ("seconds", "fills_written", "fills_lost", "fills_damaged", "islands", "peaks", "alarms")
        rows = [(key, known[key]) for key in keys + counts if not isinstance(known.get(key, []), list)]
        return _html.table(str(self.path), (), rows + [("alarm", alarm) for alarm in known.get("alarms", [])])


def _fill(runs: Sequence[Run], definition: dict[str, Any], together: bool) -> list[Histogram]:
    for key in ("bins", "y_bins"):
        if isinstance(definition.get(key), int | np.integer):
            definition[key] = [definition[key]]
    given = assignments_of({key: own for key, own in definition.items() if own is not None}, "histogram.histogram")
    found, source, problems = _core.fill_histograms([run.path for run in runs], given, together, runs[0]._setup)
    for problem in problems:
        warn(problem)
    return [Histogram(own, source) for own in found]


def histogram(
    runs: Iterable[Run],
    x: str,
    bins: int | Sequence[float] | None = None,
    *,
    y: str = "",
    together: bool = False,
    **definition: Any,
) -> Histogram:
    """Fill one histogram from several runs, as `beambench histogram` does.

    `x` and `y` are expressions, such as "height(0)" or "time(1) - time(0)". `bins` is a number of bins, or that
    number and the two ends of the range. The other arguments are y_bins, cut, gate, each, fit, fit_range and title.
    With `together`, the runs are the channels of one recording, which are joined by their time stamps.
    """
    chosen = [runs] if isinstance(runs, Run) else list(runs)
    if not chosen or not all(isinstance(run, Run) for run in chosen):
        raise InputError("a histogram needs runs. Bench.process() makes a run of a recording")
    if not x or "per_channel" in definition:
        raise InputError("give an expression x; for a histogram of each channel, use Run.histograms()")
    return _fill(chosen, {"x": x, "bins": bins, "y": y, **definition}, together)[0]
