"""A digitizer that yields arrays, and something that a scan can set: an attenuator in front of it.

Both only pretend to be hardware. Put the calls of your own device's library in their place.

    python3 own_digitizer.py
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import beambench


class Attenuator:
    emulated = True  # leave this out for real hardware

    def __init__(self) -> None:
        self.decibels = 0.0

    def set(self, value: float) -> None:
        """Return only when the value is reached."""
        self.decibels = value

    def read(self) -> float:
        return self.decibels


class Digitizer:
    emulated = True
    sample_ns = 2.0
    bits = 14

    def __init__(self, attenuator: Attenuator) -> None:
        self.attenuator = attenuator

    def events(self) -> Iterator[NDArray[np.int16] | None]:
        """Yield channels x samples for each trigger. While no trigger comes, yield None now and then."""
        random = np.random.default_rng(1)
        pulse = np.exp(-0.5 * ((np.arange(400) - 200) / 5) ** 2)
        while True:
            height = 2000 * 10 ** (-self.attenuator.decibels / 20)
            yield np.rint(height * pulse + random.normal(100, 2, (1, 400))).astype(np.int16)


attenuator = Attenuator()
with beambench.Bench(digitizer=Digitizer(attenuator), devices={"attenuator": attenuator}) as bench:
    scan = bench.procedure(Path(__file__).with_name("attenuator_scan.toml"))
for decibels, height in zip(scan.points["x"], scan.points["y"], strict=True):
    print(f"{decibels:g} dB: a height of {height:.0f}")
print("the report is", scan.report["report"])
