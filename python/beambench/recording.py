"""Files of waveforms, event by event."""

import operator
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _html
from .errors import InputError, warn
from .table import Table, from_lists


@dataclass(frozen=True)
class Event:
    """One trigger's samples, and what the file says of it. What it does not say is None."""

    samples: NDArray[Any]
    """Channels x samples. It is a masked array if a crate's channel is absent, or if the waveforms differ in length."""
    channels: tuple[int, ...]
    """The file's own number of each row's channel."""
    trigger: int | None
    time_ns: float | None
    """The trigger's time stamp, from the digitizer's own zero."""
    unix_ns: int | None
    clipped: bool
    """Whether the digitizer says that the signal left its range."""
    widths_ns: NDArray[np.float32] | None
    """For a digitizer that samples unevenly: the time from each sample to the next, in the shape of `samples`."""


def _stack(waveforms: list[tuple[int, int, NDArray[Any]]], channels: tuple[int, ...]) -> NDArray[Any]:
    length = max((start + len(own) for _, start, own in waveforms), default=0)
    if not waveforms:
        return np.empty((len(channels), 0), np.int16)
    if len(waveforms) == len(channels) and all(len(own) == length for _, _, own in waveforms):
        return waveforms[0][2][np.newaxis] if len(channels) == 1 else np.stack([own for _, _, own in waveforms])
    zeros = np.zeros((len(channels), length), np.result_type(*{own.dtype for _, _, own in waveforms}))
    samples: NDArray[Any] = np.ma.MaskedArray(zeros, mask=True)
    for channel, start, own in waveforms:
        samples[channels.index(channel), start : start + len(own)] = own
    return samples


def _event(read: "_core.ReadEvent") -> Event:
    waveforms, crate_channels, trigger, time_ns, unix_ns, clipped, widths, _ = read
    channels = tuple(range(crate_channels)) or tuple(channel for channel, _, _ in waveforms)
    samples = _stack(waveforms, channels)
    if widths is not None and widths.size == samples.size:
        widths = widths.reshape(samples.shape)
    return Event(samples, channels, trigger, time_ns, unix_ns or None, clipped, widths)


class Recording:
    """A file of waveforms, from read(). Iterating gives each event's samples, channels x samples.

    The samples have the file's own values: an ADC's codes as int16 or uint16, and anything else as float64. Only
    one event is in memory at a time. Indexing gives one event, and numpy.asarray() gives all.
    """

    def __init__(self, path: Path, file_format: str, setup: _core.Setup) -> None:
        self.path = path
        self.format = file_format
        self._setup = setup

    def _read(self, first: int = 0, skips_samples: bool = False) -> Iterator["_core.ReadEvent"]:
        reader = _core.WaveformReader(self.path, self._setup)
        if first and reader.skip(first) < first:
            return
        while (read := reader.next(skips_samples)) is not None:
            yield read
        *_, cut, is_damaged = reader.describe()
        if cut and is_damaged:
            raise InputError(f"{self.path} is not whole: {cut}")
        if cut:
            warn(f"{self.path} is not whole: {cut}")

    def events(self, first: int = 0) -> Iterator[Event]:
        """Go through the events from number `first` on, with their channels, triggers and times.

        A hit that has no waveform is an event without rows; event_table() gives its numbers.
        """
        return map(_event, self._read(first))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (event.samples for event in self.events())

    @cached_property
    def _length(self) -> int:
        return _core.WaveformReader(self.path, self._setup).count()

    def __len__(self) -> int:
        """Count the events. That may read the whole file, once."""
        return self._length

    def __getitem__(self, index: int | slice) -> NDArray[Any]:
        if isinstance(index, slice):
            wanted = range(len(self))[index]
            rising = wanted if wanted.step > 0 else wanted[::-1]
            read = zip(range(rising.start, rising.stop), self.events(max(rising.start, 0)), strict=False)
            found = [event.samples for number, event in read if number in rising]
            return self._joined(found if wanted.step > 0 else found[::-1])
        number = operator.index(index)
        number += len(self) if number < 0 else 0
        event = next(self.events(number), None) if 0 <= number < sys.maxsize else None
        if event is None:
            raise IndexError(f"{self.path} has no event {index}")
        return event.samples

    def _joined(self, events: list[NDArray[Any]]) -> NDArray[Any]:
        if len({samples.shape for samples in events}) > 1:
            raise InputError(f"{self.path}: its events differ in shape, so they make no one array: iterate over them")
        if not events:
            return np.empty((0, 0, 0))
        return np.ma.stack(events) if any(map(np.ma.is_masked, events)) else np.stack(events)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        events = list(self.events())
        if len({event.channels for event in events}) > 1 or any(np.ma.is_masked(event.samples) for event in events):
            raise InputError(f"{self.path}: its events differ in their channels or lengths: iterate over events()")
        return np.asarray(self._joined([event.samples for event in events]), dtype)

    @cached_property
    def _first_look(self) -> tuple[float | None, str, str, bool]:
        reader = _core.WaveformReader(self.path, self._setup)
        reader.next(True)
        return reader.describe()

    @property
    def sample_ns(self) -> float | None:
        """The time between two samples, if the file or the setting calo.sample_ns gives it."""
        return self._first_look[0] or self._setup.values()["calo"]["sample_ns"] or None

    @property
    def unit(self) -> str:
        """The unit of the samples, such as "mV". It is empty for an ADC's codes, and if the file does not say."""
        return self._first_look[1]

    def event_table(self) -> Table:
        """Give a row for each event, with its trigger and its time. A hit without a waveform also has its charges."""
        rows = [(trigger, ns, *(hit or ())) for _, _, trigger, ns, _, _, _, hit in self._read(skips_samples=True)]
        names = ["trigger", "time_ns", "channel", "charge", "short_charge", "flags"][: max(map(len, rows), default=2)]
        return from_lists({name: [row[i] if i < len(row) else None for row in rows] for i, name in enumerate(names)})

    def inspect(self) -> dict[str, Any]:
        """Read the whole file, and give what `beambench inspect --json` prints."""
        return _core.inspect(self.path, self._setup)

    def __repr__(self) -> str:
        return f"<Recording {str(self.path)!r}, format {self.format}>"

    def _repr_html_(self) -> str:
        first = next(self.events(), None)
        rows: list[tuple[str, object]] = [("format", self.format)]
        if first is not None:
            rows += [("channels in the first event", len(first.channels)), ("samples", first.samples.shape[1])]
        rows += [("sample period (ns)", self.sample_ns or "unknown"), ("unit", self.unit or "as stored")]
        return _html.table(str(self.path), (), rows)
