"""Serves a user's own device to the bench. docs/own-devices.md describes the devices and the protocol.

The bench reaches the device through a socket, as it does any instrument, and never waits for it beyond a timeout.
So code that throws or hangs cannot hold up a run.
"""

import socket
import socketserver
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Self

from ._device_calls import Busy, Caller, Events, reason_for
from .errors import DeviceError, InputError

_MOMENT_SECONDS = 0.05
_LONGEST_REQUEST = 200


def _readings(device: Any) -> str:
    read = device.read()
    values = read if isinstance(read, Mapping) else {"": read}
    for name in values:
        if not isinstance(name, str) or not (name.isascii() and f"_{name}".isidentifier()):
            raise InputError(f"the name {name!r} may have only letters, digits and '_'")
    return ",".join(f"{name.lower()}={float(value)!r}" for name, value in values.items() if value is not None)


class _Connection(socketserver.StreamRequestHandler):
    """Answers one bench's requests, line by line."""

    server: "DeviceServer"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._events: Events | None = None
        self.server.connections.add(self.connection)
        try:
            with suppress(OSError):
                while (reply := self._answer(self.rfile.readline(_LONGEST_REQUEST).decode("latin-1"))) is not None:
                    self.wfile.write(reply + b"\n")
        finally:
            self.server.connections.discard(self.connection)
            if self._events is not None:
                self._events.close()

    def _answer(self, line: str) -> bytes | None:
        """Give the reply, or None to hang up. Any other program's request, such as a browser's, ends the talk."""
        word, _, argument = line.strip().partition(" ")
        server = self.server
        answers: dict[str, Callable[[], str | bytes]] = {
            "*IDN?": server.identity,
            "READ?": lambda: server.read(float(argument) / 1000),
            "SET": lambda: server.begin_setting(float(argument)),
            "SET?": server.is_set,
            "START": self._start,
            "EVENT?": self._next_event,
        }
        if word not in answers or not line.endswith("\n"):
            return None
        try:
            reply = answers[word]()
        except Exception as error:
            reply = "ERROR " + " ".join(reason_for(error).split())[:500]
        return reply if isinstance(reply, bytes) else reply.encode("ascii", "replace")

    def _start(self) -> str:
        if self._events is not None:
            self._events.close()
        self._events = Events(self.server.device, self.server.of_events)
        return "OK"

    def _next_event(self) -> str | bytes:
        if self._events is None:
            raise DeviceError("the connection was lost")
        return self._events.next(_MOMENT_SECONDS)


class DeviceServer(socketserver.ThreadingTCPServer):
    """Serves a device on other threads, until close(). Bench() does this by itself for the devices that it gets.

    The device is any object with one or more of the methods read(), set(value) and events(). `address` is what the
    setting device.NAME.address or digitizer.address takes. Whoever can reach the port can set the device.
    """

    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, device: object, port: int = 0, host: str = "127.0.0.1") -> None:
        if isinstance(device, type) or not any(callable(getattr(device, m, None)) for m in ("read", "set", "events")):
            raise InputError(f"{device!r} is no device: give an object with a method read(), set(value) or events()")
        try:
            super().__init__((host, port), _Connection)
        except OSError as error:
            raise DeviceError(f"the device cannot be served at {host}:{port}: {error.strerror}") from None
        self.device: Any = device
        self.address = f"tcp:{host}:{self.server_address[1]}"
        self.connections: set[socket.socket] = set()
        self.of_events = Caller()
        self._caller = Caller()
        self._setting: tuple[float, Future[Any]] | None = None
        threading.Thread(target=self.serve_forever, args=(_MOMENT_SECONDS,), daemon=True).start()

    def identity(self) -> str:
        serial = "EMULATED" if getattr(self.device, "emulated", False) else "0"
        return f"beambench,Python device,{serial},{type(self.device).__name__.lower()}"

    def read(self, seconds: float) -> str:
        if not hasattr(self.device, "read"):
            return "OK"
        call = self._caller.begin("read()", lambda: _readings(self.device), patience=seconds / 2)
        if not wait([call], seconds).done:
            raise Busy(f"read() has not returned within {seconds:g} s")
        return f"OK {call.result()}"

    def begin_setting(self, value: float) -> str:
        if not hasattr(self.device, "set"):
            raise InputError("the device has no method set(value)")
        # The bench repeats a request whose reply was lost.
        if self._setting is None or self._setting[0] != value or self._setting[1].done():
            self._setting = value, self._caller.begin("set()", lambda: self.device.set(value), patience=0.5)
        return "OK"

    def is_set(self) -> str:
        if self._setting is None:
            raise DeviceError("the device's program was started again")
        if not wait([self._setting[1]], _MOMENT_SECONDS).done:
            return "BUSY"
        self._setting[1].result()
        return "OK"

    def close(self) -> None:
        """Stop serving. A call that hangs is left behind."""
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._caller.close()
        self.of_events.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def serve(device: object, port: int = 0, host: str = "127.0.0.1") -> None:
    """Print the device's address, and serve it until Ctrl-C, so that the command and the window can use it."""
    with DeviceServer(device, port, host) as server, suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        threading.Event().wait()
