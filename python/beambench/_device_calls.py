"""Calls a user's device on a thread of its own, so that a call which hangs holds up nobody."""

import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from ._arrays import numbers
from .errors import DeviceError, InputError


class Busy(DeviceError):
    """An earlier call has not returned."""


class Failed(DeviceError):
    """The user's code has raised an exception."""


def reason_for(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError | DeviceError) else f"{type(error).__name__}: {error}"


class Caller:
    """Makes one call at a time, always on the same thread. It queues none, so none is made long after its time."""

    def __init__(self) -> None:
        self._free = threading.Lock()
        self._doing = ("", 0.0)
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while (job := self._jobs.get()) is not None:
            job()

    def begin(self, name: str, call: Callable[[], Any], patience: float) -> Future[Any]:
        """Begin the call. Raise Busy if the one before has taken longer than `patience` seconds, and goes on."""
        if not self._free.acquire(timeout=max(0, patience - (time.monotonic() - self._doing[1]))):
            raise Busy(f"{self._doing[0]} has not returned for {time.monotonic() - self._doing[1]:.0f} s")
        self._doing = name, time.monotonic()
        future: Future[Any] = Future()

        def job() -> None:
            try:
                result = call()
            except BaseException as error:
                self._free.release()
                future.set_exception(Failed(f"{name} has failed: {reason_for(error)}"))
            else:
                self._free.release()
                future.set_result(result)

        self._jobs.put(job)
        return future

    def afterwards(self, tidy: Callable[[], None]) -> None:
        """Call `tidy` once the present call has returned. What it raises is printed, as for any thread."""

        def job() -> None:
            try:
                tidy()
            except Exception:
                traceback.print_exc()

        self._jobs.put(job)

    def close(self) -> None:
        """End the thread, and give it a moment to tidy up."""
        self._jobs.put(None)
        self._thread.join(1)


def _encode(device: Any, given: object) -> bytes:
    """Give an event as the reply to EVENT?, with 16 bits for each sample."""
    samples = np.atleast_2d(numbers(given, "an event"))
    if samples.ndim != 2 or samples.size == 0:
        raise InputError(f"an event has the shape {samples.shape}, and not channels x samples")
    if not hasattr(device, "sample_ns"):
        raise InputError("the digitizer needs the attribute sample_ns: the time between two samples, in ns")
    step, zero, unsigned, bits = 1.0, 0.0, samples.dtype.kind == "u", getattr(device, "bits", 16)
    if samples.dtype.kind != "f":
        bits = min(bits, 8 * samples.dtype.itemsize)
        counts = samples.astype("<u2" if unsigned else "<i2", copy=False)
        if samples.dtype.itemsize > 2 and not np.array_equal(counts, samples):
            raise InputError("an event has integers that do not fit into 16 bits: yield floats, and give full_scale")
    elif not hasattr(device, "full_scale"):
        raise InputError("a digitizer that yields floats needs the attribute full_scale, such as (-500, 500)")
    else:
        low, high = map(float, device.full_scale)
        if not low < high or np.isnan(samples).any():
            raise InputError("full_scale must be (lowest, highest), and no sample may be NaN")
        step, bits = (high - low) / 65535, 16
        zero = low + 32768 * step
        counts = np.clip(np.rint((samples.astype(float) - zero) / step), -32768, 32767).astype("<i2")
    unit = " ".join(str(getattr(device, "unit", "")).replace("µ", "u").split())
    size = str(counts.nbytes)
    head = (
        f"OK channels={len(counts)},samples={counts.shape[1]},sample_ns={float(device.sample_ns)!r},bits={bits},"
        f"unsigned={int(unsigned)},step={step!r},zero={zero!r} {unit}\n#{len(size)}{size}"
    )
    return head.encode("ascii", "replace") + counts.tobytes()


class Events:
    """One run's pass through a digitizer's events(). An event is asked for only when the bench wants it."""

    def __init__(self, device: Any, caller: Caller) -> None:
        if not hasattr(device, "events"):
            raise InputError("the device has no method events()")
        self._device = device
        self._caller = caller
        self._events: Iterator[object] | None = None
        self._coming: Future[str | bytes] | None = None

    def _advance(self) -> str | bytes:
        if self._events is None:
            self._events = iter(self._device.events())
        for event in self._events:
            return "QUIET" if event is None else _encode(self._device, event)
        return "END"

    def next(self, seconds: float) -> str | bytes:
        """Give the reply to EVENT?, after waiting that long at most."""
        if self._coming is None:
            try:
                self._coming = self._caller.begin("events()", self._advance, patience=seconds)
            except Busy:
                time.sleep(seconds)  # the last run's events() is still waiting for a trigger
                return "BUSY"
        if not wait([self._coming], seconds).done:
            return "BUSY"
        coming, self._coming = self._coming, None
        return coming.result()

    def close(self) -> None:
        """Have the generator closed, so that its `finally` and `with` blocks end."""
        self._caller.afterwards(lambda: getattr(self._events, "close", lambda: None)())
