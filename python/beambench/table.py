"""Tables, as a NumPy array for each column."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _html

if TYPE_CHECKING:
    import pandas


class Table(dict[str, NDArray[Any]]):
    """A dictionary of columns by name. All have the same length, `rows`.

    `units` has the unit of each column that has one.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]], units: Mapping[str, str] | None = None) -> None:
        super().__init__(columns)
        self.units = {name: unit for name, unit in (units or {}).items() if unit}

    def __missing__(self, name: str) -> NDArray[Any]:
        raise KeyError(f"there is no column {name!r}; the columns are {', '.join(self)}")

    @property
    def rows(self) -> int:
        """The number of rows. len() is the number of columns, as for any dictionary."""
        return len(next(iter(self.values()), ()))

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the table as a data frame, with the units in its `attrs`."""
        import pandas

        frame = pandas.DataFrame(dict(self), copy=False)
        frame.attrs["units"] = dict(self.units)
        return frame

    def __repr__(self) -> str:
        return f"<Table of {self.rows} rows: {', '.join(self)}>"

    def _repr_html_(self) -> str:
        shown = 10
        heads = [f"{name} ({self.units[name]})" if name in self.units else name for name in self]
        rows = zip(*(column[:shown].tolist() for column in self.values()), strict=True)
        return _html.table(f"{self.rows} rows" + (f", the first {shown}" if self.rows > shown else ""), heads, rows)


def _column(cells: Sequence[object]) -> NDArray[Any]:
    kinds = {type(cell) for cell in cells}
    if str in kinds:
        return np.array(["" if cell is None else cell for cell in cells], dtype=object)
    return np.array(cells, dtype=None if kinds in ({int}, {bool}) else float)


def from_lists(columns: Mapping[str, Sequence[object]]) -> Table:
    """Make a table of lists. A value that is not known becomes NaN, or an empty text."""
    return Table({name: _column(cells) for name, cells in columns.items()})
