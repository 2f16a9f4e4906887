"""Closes every open bench when the script ends, in whatever way it can still act."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)

_signalled = threading.Event()
_closers: list[Callable[[], None]] = []
# A forked process has none of the benches' threads, and must leave their hardware alone.
os.register_at_fork(after_in_child=_closers.clear)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _exit_cleanly(number: int, _frame: FrameType | None) -> None:
    _signalled.set()
    raise SystemExit(128 + number)


def script_has_failed() -> bool:
    """Whether an exception that nobody has caught, or a signal, is ending the script."""
    return hasattr(sys, "last_value") or _signalled.is_set()


def watch(close: Callable[[], None]) -> None:
    """Call `close` at the script's end. Until then, a signal to end that has no handler ends the script cleanly."""
    _closers.append(close)
    for number in _ENDING_SIGNALS:
        if _in_main_thread() and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_cleanly)


def forget(close: Callable[[], None]) -> None:
    """Call it within uninterrupted(), whose end gives the signals back once no bench is open."""
    if close in _closers:
        _closers.remove(close)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and the signals to end until the work is done."""
    came: list[int] = []
    numbers = (signal.SIGINT, *_ENDING_SIGNALS) if _in_main_thread() else ()
    handlers = {number: signal.getsignal(number) for number in numbers if callable(signal.getsignal(number))}
    for number in handlers:
        signal.signal(number, lambda own, _frame: came.append(own))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler if _closers or handler is not _exit_cleanly else signal.SIG_DFL)
        if came:
            signal.raise_signal(came[0])


@atexit.register
def _close_all() -> None:
    with uninterrupted():
        failures = []
        for close in list(_closers):
            try:
                close()
            except Exception as error:
                failures.append(error)
        if failures:
            raise ExceptionGroup("a bench could not be left safe", failures)
