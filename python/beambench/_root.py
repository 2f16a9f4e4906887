"""Writes ROOT files through uproot. The bench hands over its tables piece by piece."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import uproot
from numpy.typing import NDArray
from uproot.writing.identify import to_TAxis, to_TH1x, to_TH2x

from . import _core
from .histograms import Histogram


def _to_root(histogram: Histogram) -> Any:
    axes = [
        to_TAxis(f"{name}axis", axis.label, axis.bins, axis.low, axis.high)
        for name, axis in zip("xy", histogram.axes, strict=False)
    ]
    # ROOT works its mean and rms out of these sums, which cover the bins within the range.
    counts = histogram.values()
    total = counts.sum()
    grid = np.meshgrid(*(axis.centers for axis in histogram.axes), indexing="ij")
    sums = [(counts * centers**power).sum() for centers in grid for power in (1, 2)]
    first = (None, histogram.title, histogram.values(flow=True).T.ravel(), histogram.entries, total, total)
    if len(axes) == 1:
        return to_TH1x(*first, *sums, None, *axes)
    return to_TH2x(*first, *sums, (counts * grid[0] * grid[1]).sum(), None, *axes)


class RootWriter:
    def __init__(self, path: Path) -> None:
        # uproot would take a colon in a file's name as the start of an object's name.
        self._stream = path.open("r+b")
        self._file = uproot.recreate(self._stream)
        self._trees: dict[str, Any] = {}

    def extend(self, table: str, columns: Mapping[str, NDArray[Any]], units: Mapping[str, str]) -> None:
        if table not in self._trees:
            types = {name: "string" if own.dtype.kind == "U" else own.dtype for name, own in columns.items()}
            title = ", ".join(f"{name} in {unit}" for name, unit in units.items() if unit)
            self._trees[table] = self._file.mktree(table, types, title=title)
        if len(next(iter(columns.values()))):
            branches = {name: own.tolist() if own.dtype.kind == "U" else own for name, own in columns.items()}
            self._trees[table].extend(branches)

    def add(self, core: _core.Histogram) -> None:
        histogram = Histogram(core)
        # These characters have meanings of their own in ROOT's paths.
        name = histogram.name.translate(str.maketrans("/:; ", "____"))
        self._file[f"histograms/{name}"] = _to_root(histogram)

    def add_text(self, name: str, text: str) -> None:
        self._file[name] = text

    def close(self) -> None:
        self._file.close()
        self._stream.close()
