"""The bench's database: the catalogue of runs, the calibrations, the logbook, readings and regressions."""

import io
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeAlias

from . import _core
from ._settings import Settings, StrPath, assignments_of, setup_of
from .errors import InputError
from .histograms import Histogram
from .runs import Run
from .table import Table, from_lists

Time: TypeAlias = str | datetime


def _utc(time: Time) -> str:
    """A datetime without a zone is in UTC, as the command's times are."""
    if isinstance(time, str):
        return time
    return (time.astimezone(UTC) if time.tzinfo else time).strftime("%Y-%m-%dT%H:%M:%SZ")


def _number(run: int | Run) -> int:
    number = run.number if isinstance(run, Run) else int(run)
    if not 0 <= number < 2**32:
        raise InputError(f"{number} is not the number of a run")
    return number


def _drawn(picture: Any, number: int) -> tuple[str, bytes]:
    if isinstance(picture, Histogram):
        return f"{picture.name}.svg", picture.to_svg().encode()
    if not hasattr(picture, "savefig"):
        raise InputError("a picture must be a file, a Histogram or a Matplotlib figure")
    content = io.BytesIO()
    picture.savefig(content, format="png")
    return f"figure{number}.png", content.getvalue()


class Records:
    """Reads the bench's database, and adds to it. `db` is its file, if not the usual one.

    Times are in UTC, as text such as "2026-03-01 14:00" or as a datetime. Of the settings, calib.tag and those
    that name the sensors play a part.
    """

    def __init__(
        self, db: StrPath | None = None, settings: Settings | None = None, *, settings_file: StrPath | None = None
    ) -> None:
        self._setup = setup_of(assignments_of(settings), file=settings_file, db=db)
        self._core = _core.Records(self._setup)

    @classmethod
    def _of(cls, setup: _core.Setup) -> "Records":
        records = cls.__new__(cls)
        records._setup, records._core = setup, _core.Records(setup)
        return records

    def runs(self, find: str = "") -> Table:
        """List the newest 1000 runs and procedures that have this text in a comment, name, date or number."""
        return from_lists(self._core.runs(find))

    def run(self, number: int) -> Run:
        """Open a run by its number."""
        return Run(_core.find_run(_number(number), self._setup).absolute(), self._setup)

    def run_details(self, run: int | Run) -> dict[str, Any]:
        """Give what `runs show --json` prints: a run's crates, calibrations, conditions, alarms and notes."""
        return self._core.run_details(_number(run))

    def comment(self, run: int | Run, text: str) -> None:
        """Add a comment to a run."""
        self._core.comment(_number(run), text)

    def calibrations(self, kind: str = "") -> Table:
        """List the stored sets of constants of one kind, such as "gain", or of all kinds."""
        return from_lists(self._core.calibrations(kind))

    def constants(self, kind: str = "", *, sets: Iterable[int] = (), at: Time = "") -> Table:
        """Give the constants that runs use now, or used at an earlier time, or else those of the named sets."""
        return from_lists(self._core.constants([int(own) for own in sets], kind, _utc(at)))

    def history(self, kind: str, part: str) -> Table:
        """Give every value that one constant of one sensor or input has had."""
        return from_lists(self._core.history(kind, part))

    def add_calibration(
        self,
        kind: str,
        values: Mapping[str, float],
        *,
        errors: Mapping[str, float] | None = None,
        emulated: bool = False,
        author: str = "",
        comment: str = "",
        valid_from: Time = "",
        valid_until: Time = "",
    ) -> int:
        """Store a set of constants, by the name of each sensor or input, and give the set's number.

        With `emulated` the set is for emulated hardware, and never applies to real hardware.
        """
        errors = dict(errors if errors is not None else {})
        if unknown := [part for part in errors if part not in values]:
            raise InputError(f"there is an error but no value for {', '.join(unknown)}")
        constants = [(part, float(value), errors.get(part)) for part, value in values.items()]
        return self._core.add_calibration(
            kind, constants, emulated, [author, comment, _utc(valid_from), _utc(valid_until)]
        )

    def log(
        self, find: str = "", *, kind: str = "", run: int | Run | None = None, since: Time = "", until: Time = ""
    ) -> Table:
        """List the logbook's entries that have all the words of `find`, with the oldest first."""
        return from_lists(self._core.log(find, kind, None if run is None else _number(run), _utc(since), _utc(until)))

    def add_to_log(self, text: str, *pictures: Any, run: int | Run | None = None, author: str = "") -> int:
        """Write an entry into the logbook, and give its number.

        A picture is a file in PNG, JPEG or SVG, a Histogram, or a Matplotlib figure.
        """
        files = [own for own in pictures if isinstance(own, str | os.PathLike)]
        drawn = [_drawn(own, n) for n, own in enumerate(pictures, 1) if not isinstance(own, str | os.PathLike)]
        return self._core.add_to_log(text, author, None if run is None else _number(run), files, drawn)

    def readings(self, since: Time = "") -> Table:
        """Give the stored readings of all instruments: their time, name and value."""
        return from_lists(self._core.readings(_utc(since)))

    def regressions(self, scenario: str = "") -> Table:
        """Give every number that `beambench regress` has measured, for one scenario or for all."""
        return from_lists(self._core.regressions(scenario))
