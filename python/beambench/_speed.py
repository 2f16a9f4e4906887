"""`beambench speed python`: the package's functions, beside the same engines called from C++."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from .amplitudes import engines_for, matrix_elements, phase_space
from .islands import find_islands, finder_for

Case = tuple[str, str, float, float]


def _compare(
    name: str, backend: str, items: int, seconds: float, call: Callable[[], Any], bare: Callable[[], float]
) -> Case:
    """Time the two in turn, so that a busy machine slows both alike."""
    call()
    ours: list[float] = []
    limit: list[float] = []
    while len(ours) < 3 or sum(ours) < seconds:
        start = time.perf_counter()
        call()
        ours.append(time.perf_counter() - start)
        limit.append(bare())
    return name, backend, items / statistics.median(ours), items / statistics.median(limit)


def _islands(name: str, samples: np.ndarray, seconds: float, backend: str, **settings: Any) -> Case:
    used = find_islands(samples, backend=backend, **settings).backend
    return _compare(
        f"find_islands, {name}",
        used,
        len(samples),
        seconds,
        lambda: find_islands(samples, backend=backend, **settings),
        lambda: finder_for(samples, backend, settings).time_bare_engine(samples),
    )


def _amplitudes(process: str, events: int, seconds: float, backend: str, **settings: Any) -> Case:
    momenta, _ = phase_space(events, process=process)
    out = np.empty(events)

    def bare() -> tuple[Any, int, str, float]:
        return engines_for(momenta, backend, settings).evaluate(momenta, 0.118, out)

    return _compare(
        f"matrix_elements, {events} of {process}" + "".join(f", {key}={own}" for key, own in settings.items()),
        bare()[2],
        events,
        seconds,
        lambda: matrix_elements(momenta, backend=backend, **settings),
        lambda: bare()[3],
    )


def _cases(seconds: float, backend: str) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "fills.npy"
        _core.simulate(file, 4)
        fills = np.load(file)
    yield _islands("4 fills of 54 x 560000", fills, seconds, backend)
    yield _islands("1 fill of 54 x 560000", fills[:1], seconds, backend)
    yield _islands("the same with the polarity given", fills[:1], seconds, backend, polarity="positive")
    records = np.ascontiguousarray(fills[0].reshape(27, 2, 560, 1000).transpose(0, 2, 1, 3)).reshape(-1, 2, 1000)
    yield _islands(f"{len(records)} events of 2 x 1000", records, seconds, backend)
    yield _amplitudes("gg_ttg", 1_000_000, seconds, backend)
    yield _amplitudes("gg_ttg", 1_000_000, seconds, backend, precision="f32", threads=1)
    yield _amplitudes("gg_ttgg", 200_000, seconds, backend)
    yield _amplitudes("gg_ttggg", 12_000, seconds, backend)
    yield _amplitudes("gg_tt", 2_000_000, seconds, backend)


def measure(seconds: float, backend: str) -> list[Case]:
    """Give each case's name, its backend, its rate from Python and its rate from C++, in fills or events a second."""
    return list(_cases(seconds, backend))
