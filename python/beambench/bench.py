"""Takes runs and procedures, sets the bias and moves the stage."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import _core, _safety
from ._settings import Settings, StrPath, absolute, assignments_of, setup_of
from .devices import DeviceServer
from .errors import DeviceError, Error, InputError, warn
from .recording import Recording
from .records import Records
from .runs import Run
from .table import Table, from_lists

_POLL_SECONDS = 0.01
_Action = _core.DriveStage.Action


@dataclass(frozen=True)
class Alarm:
    """An alarm of the bench. It is `active` while its cause is still there."""

    name: str
    time: str
    message: str
    remedy: str
    active: bool
    acknowledged: bool


@dataclass(frozen=True)
class ProcedureResult:
    """How a procedure has ended."""

    verdict: str
    """"pass", "fail" or "incomplete"."""
    report: dict[str, Any]
    """What `procedure --json` prints. A scan's numbers are under "results", and its runs' numbers under "runs"."""
    channels: Table
    """Each channel's verdict, its verdict in each step, and what failed."""
    points: Table
    """The main plot of the last scan: `x`, `y` and `error`. Its `units` are the labels of the axes."""


def ask_operator(request: str) -> bool:
    """Ask on the terminal or in the notebook. If nobody can answer, the step is skipped."""
    if not (sys.stdin and sys.stdin.isatty()) and "ipykernel" not in sys.modules:
        return False
    try:
        while (answer := input(f"{request}. Enter when done, or s to skip: ").strip()) not in ("", "s"):
            pass
    except (EOFError, NotImplementedError):
        return False
    return answer == ""


def _failure(message: str, bad_input: bool) -> Error:
    return InputError(message) if bad_input else DeviceError(message)


class Bench:
    """The bench, in this process or attached to `beambench serve`. Use it in a `with` block.

    `settings` are as for --set, such as {"crate.samples": 16000}. The hardware is emulated unless they give its
    address. `settings_file`, `out`, `db` and `backend` are as for the command. `devices` are your own devices by
    name, and `digitizer` is your own digitizer.

    `attach` is a server's HOST:PORT, and `keys` the folder with its keys. The server then keeps its own file of
    settings, folder, database and backend, and refuses settings that name a device or widen a limit.

    If a call is ended by an exception or by Ctrl-C, its work is stopped first. When the bench is closed, it stops
    the run that it started, and ramps down each bias that it set.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        settings_file: StrPath | None = None,
        out: StrPath | None = None,
        db: StrPath | None = None,
        backend: str = "auto",
        devices: Mapping[str, object] | None = None,
        digitizer: object | None = None,
        attach: str | None = None,
        keys: StrPath | None = None,
    ) -> None:
        if attach is not None and (out is not None or db is not None or backend != "auto"):
            raise InputError("a server keeps its own out, db and backend: give them where the bench is served")
        self._is_attached = attach is not None
        self._file, self._db, self._backend = absolute(settings_file), absolute(db), backend
        self._process = os.getpid()
        self._has_run = False  # this object has started a run, and has not seen it end
        self._run_number: int | None = None
        self._biased: dict[str, tuple[_core.Setup, bool]] = {}  # each supply that was set, and whether it stays on
        self._asking = {topic: threading.Lock() for topic in ("bias", "stage", "stage stop", "records")}
        with ExitStack() as servers:
            own: dict[str, object] = {"network.address": attach, "network.keys": absolute(keys)}
            for name, device in (devices or {}).items():
                own[f"device.{name}.address"] = servers.enter_context(DeviceServer(device)).address
            if digitizer is not None:
                own["digitizer.kind"] = "python"
                own["digitizer.address"] = servers.enter_context(DeviceServer(digitizer)).address
            given = {key: value for key, value in own.items() if value is not None}
            self._assignments = assignments_of(settings) + assignments_of(given)
            self._core = _core.Bench(self._setup(), absolute(out), self._is_attached)
            self._servers = servers.pop_all()
        self._is_open = True
        _safety.watch(self._abandon)

    def _setup(self, settings: Settings | None = None, of_file: Iterable[str] = ()) -> _core.Setup:
        assignments = [*self._assignments, *of_file, *assignments_of(settings)]
        return setup_of(assignments, file=self._file, backend=self._backend, db=self._db)

    def start(self, *, fills: int | None = None, seconds: float | None = None, settings: Settings | None = None) -> int:
        """Start a run, and give its number as soon as it takes data. Without an end, it goes on until stop()."""
        return self._start(self._setup(settings), None, fills, seconds)

    def _start(self, setup: _core.Setup, replay: Path | None, fills: int | None, seconds: float | None) -> int:
        if fills is not None and not (0 < fills < 2**63 and fills == int(fills)):
            raise InputError(f"fills is {fills}, but must be a whole number above 0")
        if seconds is not None and (fills is not None or not 0 < seconds < math.inf):
            raise InputError("seconds must be a number above 0, and cannot be given together with fills")
        with _safety.uninterrupted():
            self._core.start_run(setup, replay, None if fills is None else int(fills), seconds)
            self._has_run, self._run_number = True, None
        with self._undone_by(self._end_run):
            while "run" not in (status := self._core.status()):
                if status["state"] in ("idle", "failed"):
                    self._has_run = False
                    raise _failure(status["error"] or "the run was stopped before it began", status["bad_input"])
                time.sleep(_POLL_SECONDS)
        self._run_number = int(status["run"])
        return self._run_number

    def _own_run_is_going(self) -> bool:
        status = self._core.status()
        is_own = self._run_number in (None, status.get("run"))
        self._has_run = self._has_run and is_own and status["state"] not in ("idle", "failed")
        return self._has_run

    def _end_run(self) -> None:
        while self._has_run and self._own_run_is_going():
            self._core.stop_run()
            time.sleep(_POLL_SECONDS)

    def wait(self) -> Run:
        """Wait for the run to end, and give it. If it has lost data, there is a warning."""
        number = self._core.status().get("run") if self._run_number is None else self._run_number
        with self._undone_by(self._end_run):
            while (status := self._core.status())["state"] not in ("idle", "failed") and status.get("run") == number:
                time.sleep(_POLL_SECONDS)
        self._has_run, self._run_number = False, None
        report = self._core.run_report()
        if number is None:
            raise InputError("there is no run to wait for: start one")
        if report.get("run") != number:
            raise Error(f"run {number} has ended, but another client has started a run before its report was read")
        if status["state"] == "failed":
            raise _failure(status["error"], status["bad_input"])
        if status["lost_data"]:
            warn(f"run {number} has lost {report['fills_lost']} fills, and {report['fills_damaged']} are damaged")
        return Run(self._file_of(report), setup_of(file=self._file, db=self._db), report)

    def _file_of(self, report: dict[str, Any]) -> Path:
        # A server may name its files from a folder of its own, but its catalogue has their whole paths.
        if self._is_attached:
            listed = self._ask("records", _core.ListRuns(str(report["run"])))
            for number, file in zip(listed["run"], listed["file"], strict=True):
                if number == report["run"] and file:
                    return Path(file)
        return Path(report["file"])

    def stop(self) -> Run:
        """Stop the run, whoever has started it, and give it. What was triggered is still written."""
        self._core.stop_run()
        return self.wait()

    def run(self, fills: int | None = None, *, seconds: float | None = None, settings: Settings | None = None) -> Run:
        """Take a run of that many fills (events) or seconds, as `beambench run` does. `settings` hold for it alone."""
        with self._undone_by(self._end_run, only_if=not self._has_run):
            self.start(fills=fills, seconds=seconds, settings=settings)
            return self.wait()

    def process(
        self, recording: StrPath | Recording, fills: int | None = None, *, settings: Settings | None = None
    ) -> Run:
        """Make a run of a file of waveforms, as `beambench process` does. A Recording brings its settings along."""
        if isinstance(recording, Recording):
            setup, path = self._setup(settings, recording._setup.assignments), recording.path
        else:
            setup, path = self._setup(settings), Path(recording).expanduser().absolute()
        with self._undone_by(self._end_run, only_if=not self._has_run):
            self._start(setup, path, fills, None)
            return self.wait()

    def procedure(
        self,
        name: StrPath,
        *,
        sweep: Mapping[str, Iterable[float]] | None = None,
        channels: Iterable[int] = (),
        resume: bool = False,
        settings: Settings | None = None,
        ask: Callable[[str], bool] | None = None,
    ) -> ProcedureResult:
        """Take a procedure or a scan, by its name or its file, as `beambench procedure` does.

        `sweep` gives other values to settings that it sweeps. `ask` gets each request to the operator, such as to
        move a cable, and returns whether that was done. Without it, a real bench asks at the terminal, and an emulated
        one does the work itself. A verdict of "fail" raises no exception.
        """
        sweeps = [f"{key}={','.join(map(str, values))}" for key, values in (sweep or {}).items()]
        setup = self._setup(settings)
        is_own = False

        def abort() -> None:
            while is_own and self._core.status()["procedure"]["running"]:
                self._core.answer(_core.Answer.ABORT)
                time.sleep(_POLL_SECONDS)

        with self._undone_by(abort):
            with _safety.uninterrupted():
                self._core.start_procedure(
                    setup, os.fspath(name), " ".join(map(str, channels)), resume, bool(ask), sweeps
                )
                is_own = True
            answered, answered_at = "", 0.0
            while (status := self._core.status()["procedure"])["running"]:
                # The bench still shows a request for a moment after it has been answered.
                if status["prompt"] and (status["prompt"] != answered or time.monotonic() > answered_at + 1):
                    self._core.answer(
                        _core.Answer.DONE if (ask or ask_operator)(status["prompt"]) else _core.Answer.SKIP
                    )
                    answered, answered_at = status["prompt"], time.monotonic()
                time.sleep(_POLL_SECONDS)
        if status["error"]:
            raise _failure(status["error"], status["bad_input"])
        x_label, y_label, x, y, errors = status.get("scan", ("", "", [], [], []))
        points = from_lists({"x": list(x), "y": list(y), "error": list(errors)})
        points.units = {"x": x_label, "y": y_label} if x_label else {}
        return ProcedureResult(status["report"]["verdict"], status["report"], from_lists(status["channels"]), points)

    def set_bias(self, volts: float, *, supply: str = "", keep: bool = False) -> None:
        """Ramp the bias to that voltage, within the limits of the settings.

        `supply` names a section [bias.NAME]. With `keep`, the bias stays on when the bench is closed, unless an
        exception or a signal has ended the script.
        """
        question = _core.SetBias(float(volts), supply, False)
        # The ramp down must work even if the file of settings is broken by then.
        setup = self._setup() if self._is_attached else self._setup().frozen()
        before = self._biased.get(supply)
        self._biased[supply] = (setup, False)
        try:
            self._ask("bias", question)
        except Error:
            # A ramp that fails goes down by itself, and one that is refused has changed nothing.
            if before is None:
                del self._biased[supply]
            raise
        self._biased[supply] = (setup, keep)

    def bias_off(self) -> None:
        """Ramp down and switch off every supply, as `beambench bias off` does. Ctrl-C does not cut it short."""
        with _safety.uninterrupted():
            self._ask("bias", _core.SetBias(None, "", False))
            self._biased.clear()

    def move(self, **targets: float) -> dict[str, float]:
        """Move axes of the stage to positions in mm, one after another, as in move(x=112.5). Give all positions."""
        return self._drive(_Action.MOVE_TO, targets)

    def move_by(self, **distances: float) -> dict[str, float]:
        """Move axes of the stage by distances in mm. Give all positions."""
        return self._drive(_Action.MOVE_BY, distances)

    def home(self, *axes: str) -> dict[str, float]:
        """Drive axes to their reference marks, as is needed after they are switched on. Give all positions."""
        return self._drive(_Action.HOME, dict.fromkeys(axes, 0))

    def _drive(self, action: _core.DriveStage.Action, targets: Mapping[str, float]) -> dict[str, float]:
        if not targets:
            raise InputError("name at least one axis")
        for axis, mm in targets.items():
            table = self._ask("stage", _core.DriveStage(action, axis, float(mm)))
        return dict(zip(table["axis"], table["mm"].tolist(), strict=True))

    def stop_stage(self) -> None:
        """Stop every axis, even while another program moves it."""
        self._ask("stage stop", _core.DriveStage(_Action.STOP, "", 0))

    def readings(self) -> dict[str, float]:
        """Give the instruments' present readings by name, such as "bias_volts", "celsius" and "stage_x_mm"."""
        status = self._core.status()
        if status["state"] == "running":
            return dict(status["readings"])
        last_seconds = 5
        table = self._ask("records", _core.ReadInstruments(last_seconds / 3600))
        in_time_order = sorted(zip(table["time"], table["name"], table["value"].tolist(), strict=True))
        return {name: value for _, name, value in in_time_order}

    def _ask(self, topic: str, question: "_core.Question", setup: _core.Setup | None = None) -> Table:
        """Wait for the answer. If that wait is interrupted, the work is cancelled, and ends safely."""
        topic_name = f"python {topic}"
        number = None

        def cancel() -> None:
            while number is not None and self._core.reply(topic_name, number) is None:
                self._core.cancel(topic_name)
                time.sleep(_POLL_SECONDS)

        with self._asking[topic], self._undone_by(cancel):
            with _safety.uninterrupted():
                number = self._core.ask(topic_name, question, setup or self._setup())
            while (reply := self._core.reply(topic_name, number)) is None:
                time.sleep(_POLL_SECONDS)
        error, bad_input, table = reply
        if error:
            raise _failure(error, bad_input)
        return from_lists(table)

    @contextmanager
    def _undone_by(self, undo: Callable[[], None], only_if: bool = True) -> Iterator[None]:
        try:
            yield
        except BaseException:
            # The first exception says what went wrong, so a bench that has gone silent must not hide it.
            with _safety.uninterrupted(), suppress(Error):
                if only_if:
                    undo()
            raise

    @property
    def state(self) -> str:
        """One of "idle", "configuring", "running", "stopping" and "failed"."""
        return str(self._core.status()["state"])

    @property
    def counters(self) -> dict[str, float | None]:
        """The counters of the present run or the last, such as "fills_written". One that is not known is None."""
        return {name: value for name, (value, _) in self._core.status().get("counters", {}).items()}

    @property
    def counter_help(self) -> dict[str, str]:
        """What each of those counters counts."""
        return {name: text for name, (_, text) in self._core.status().get("counters", {}).items()}

    @property
    def alarms(self) -> list[Alarm]:
        """The alarms, with the newest first."""
        return [Alarm(*own) for own in self._core.status()["alarms"]]

    def acknowledge(self, alarm: str = "") -> None:
        """Acknowledge the alarm of that name, or all."""
        self._core.acknowledge(alarm)

    def add_to_log(self, text: str, author: str = "") -> None:
        """Write an entry into this bench's logbook, wherever that is."""
        self._ask("records", _core.AddLogEntry(text, author))

    @property
    def records(self) -> Records:
        """The database of a bench in this process."""
        if self._is_attached:
            raise InputError("a server's database is on its own host: open it there with beambench.Records(file)")
        return Records._of(self._setup())

    def close(self) -> None:
        """Stop the run that this object has started, and ramp down each bias that it has set without `keep`."""
        self._close(keeps_bias=True)

    def _abandon(self) -> None:
        self._close(keeps_bias=not _safety.script_has_failed())

    def _close(self, keeps_bias: bool) -> None:
        if not self._is_open or os.getpid() != self._process:
            return
        # Each of these steps is taken even if an earlier one fails. The last that is added comes first.
        with _safety.uninterrupted(), ExitStack() as steps:
            self._is_open = False
            steps.callback(_safety.forget, self._abandon)
            steps.callback(self._servers.close)
            steps.callback(self._core.close)
            for supply, (setup, keep) in self._biased.items():
                if not (keep and keeps_bias):
                    steps.callback(self._ask, "bias", _core.SetBias(None, supply, True), setup)
            steps.callback(self._end_run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _traceback: object) -> None:
        self._close(keeps_bias=kind is None or (isinstance(error, SystemExit) and not error.code))

    def __repr__(self) -> str:
        return f"<Bench, {self.state if self._is_open else 'closed'}>"
