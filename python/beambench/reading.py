"""Opens any file that the bench knows."""

from pathlib import Path
from typing import Any, overload

import numpy as np

from . import _core
from ._settings import StrPath, assignments_of, setup_of
from .collisions import Collisions
from .errors import InputError
from .recording import Recording
from .runs import Run


@overload
def read(path: int, *, db: StrPath | None = None, **settings: Any) -> Run: ...
@overload
def read(path: StrPath, *, db: StrPath | None = None, **settings: Any) -> Any: ...
def read(path: StrPath | int, *, db: StrPath | None = None, **settings: Any) -> Recording | Run | Collisions:
    """Open a file, whose format is told from its content. Its data are read only when they are used.

    It gives a Run for a MIDAS file or for a run's number, Collisions for an LHE file, and otherwise a Recording.
    `db` is the bench's database, if not the usual one. Further arguments are settings of the section calo, such as
    record_samples=1024 for a file without headers. Others go by their whole key: **{"peaks.gate_ns": 80}.
    """
    setup = setup_of(assignments_of(settings, "calo"), db=db)
    if isinstance(path, int | np.integer):
        if not 0 <= path < 2**32:
            raise InputError(f"{path} is not the number of a run")
        return Run(_core.find_run(int(path), setup).absolute(), setup)
    file = Path(path).expanduser().absolute()
    file_format = _core.recognize(file, setup)
    if file_format == "midas":
        return Run(file, setup)
    return Collisions(file) if file_format == "lhe" else Recording(file, file_format, setup)
