"""Files of collisions: Les Houches events, and tables of momenta."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError, warn
from .table import Table


class Collisions:
    """The events of an LHE file, from read(). matrix_elements() takes it.

    Only the events of g g -> t t~ and further gluons have momenta here. The file is read when they are first needed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _by_process(self) -> dict[str, Table]:
        found, malformed, cut = _core.read_collisions(self.path)
        if malformed:
            warn(f"{self.path}: malformed events are left out: {malformed}")
        if cut:
            warn(f"{self.path} is not whole: {cut}")
        return {
            process: Table({"event": events, "momenta": momenta.reshape(len(events), -1, 4), "alpha_s": alpha_s})
            for process, (events, momenta, alpha_s) in found.items()
        }

    @property
    def processes(self) -> dict[str, int]:
        """How many events each process has, such as {"gg_ttg": 1000}."""
        return {process: table.rows for process, table in self._by_process.items()}

    def _column(self, name: str, process: str | None) -> NDArray[Any]:
        if process is None and len(self._by_process) == 1:
            (process,) = self._by_process
        if process not in self._by_process:
            known = ", ".join(self._by_process) or "none that has a matrix element here"
            raise InputError(f"{self.path}: name one of its processes, which are: {known}")
        return self._by_process[process][name]

    def momenta(self, process: str | None = None) -> NDArray[np.float64]:
        """Give events x particles x (E, px, py, pz) in GeV: the incoming gluons, the top, the antitop, and the rest.

        `process` may be left out if the file has only one.
        """
        return self._column("momenta", process)

    def alpha_s(self, process: str | None = None) -> NDArray[np.float64]:
        """Give the strong coupling of each of those events, or NaN if it states none."""
        return self._column("alpha_s", process)

    def numbers(self, process: str | None = None) -> NDArray[np.int64]:
        """Give the place of each of those events in the file, from 0."""
        return self._column("event", process)

    def __repr__(self) -> str:
        return f"<Collisions {str(self.path)!r}>"
