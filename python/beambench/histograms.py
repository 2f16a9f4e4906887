"""Histograms that the bench has filled, for hist, mplhep and notebooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._settings import StrPath


@dataclass(frozen=True)
class Traits:
    """What the UHI protocol asks of an axis."""

    circular: bool = False
    discrete: bool = False


@dataclass(frozen=True)
class Axis:
    """Bins of equal width. Indexing gives a bin's two edges, of which the lower belongs to it."""

    bins: int
    low: float
    high: float
    label: str

    @property
    def traits(self) -> Traits:
        return Traits()

    @property
    def edges(self) -> NDArray[np.float64]:
        return np.linspace(self.low, self.high, self.bins + 1, dtype=np.float64)

    @property
    def centers(self) -> NDArray[np.float64]:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def __len__(self) -> int:
        return self.bins

    def __getitem__(self, index: int) -> tuple[float, float]:
        first = range(self.bins)[index]
        width = (self.high - self.low) / self.bins
        return self.low + first * width, self.low + (first + 1) * width

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return (self[index] for index in range(self.bins))


class Histogram:
    """Counts in one or two dimensions, as from `beambench histogram`.

    It follows the UHI protocol, so mplhep draws it and hist.Hist() converts it. `mean` and `rms` are those of all
    entries, within the range or not. `fit` is None, or has the fitted values, their errors, chi2 and ndf.
    """

    kind = "COUNT"

    def __init__(self, core: _core.Histogram, source: str = "") -> None:
        self._core = core
        self._source = source
        self.report: dict[str, Any] = core.describe()
        known: dict[str, Any] = {key: np.nan if value is None else value for key, value in self.report.items()}
        self.name: str = known["name"]
        self.title: str = known["title"]
        self.entries: int = known["entries"]
        self.mean: float = known["mean"]
        self.rms: float = known["rms"]
        self.underflow: int = known["underflow"]
        self.overflow: int = known["overflow"]
        self.fit: dict[str, Any] | None = known.get("fit")
        self.axes = tuple(
            Axis(known[f"{y}bins"], known[f"{y}low"], known[f"{y}high"], known[f"{y}axis"])
            for y in ("", "y_")
            if f"{y}bins" in known
        )

    def values(self, flow: bool = False) -> NDArray[np.float64]:
        """Give the counts. With `flow`, each axis has a further bin at both ends.

        In two dimensions the bench counts only how many entries were below and above the range. Those two numbers
        stand in the first and the last corner.
        """
        inside = self._core.counts().astype(np.float64).reshape([axis.bins for axis in self.axes])
        if not flow:
            return inside
        padded = np.pad(inside, 1)
        padded.flat[0], padded.flat[-1] = self.underflow, self.overflow
        return padded

    def variances(self, flow: bool = False) -> NDArray[np.float64]:
        """Give the squared errors, which equal the counts."""
        return self.values(flow)

    def counts(self, flow: bool = False) -> NDArray[np.float64]:
        """Give the same as values(), since no entry has a weight."""
        return self.values(flow)

    def to_numpy(self) -> tuple[NDArray[np.float64], ...]:
        """Give the counts, and then the edges of each axis, as numpy.histogram() does."""
        return (self.values(), *(axis.edges for axis in self.axes))

    def fitted_curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the centres of the bins that were fitted, and the counts that the fit expects in them."""
        expected = self._core.expected()
        centers = self.axes[0].centers
        return centers[centers > (self.fit or {}).get("low", np.inf)][: len(expected)], expected

    def save(self, path: StrPath, *, log: bool = False, force: bool = False) -> None:
        """Write a picture (.svg), a page (.html) or the counts (.csv, .json, .h5, .root).

        `log` draws the counts on a logarithmic scale. `force` replaces a file that exists.
        """
        self._core.save(path, self._source, log, force)

    def to_svg(self, log: bool = False) -> str:
        """Draw the histogram and its fit."""
        return self._core.svg(log)

    def _to_uhi_(self) -> dict[str, Any]:
        axes = [
            {
                "type": "regular",
                "bins": axis.bins,
                "lower": axis.low,
                "upper": axis.high,
                "underflow": True,
                "overflow": True,
                "circular": False,
                "metadata": {"name": name, "label": axis.label},
            }
            for name, axis in zip("xy", self.axes, strict=False)
        ]
        storage = {"type": "double", "values": self.values(flow=True)}
        return {"uhi_schema": 1, "axes": axes, "storage": storage, "metadata": {"name": self.name}}

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __str__(self) -> str:
        return self._core.text()

    def __repr__(self) -> str:
        return f"<Histogram {self.title!r} of {self.entries} entries>"
