"""The bench as a satellite of the Constellation run control. docs/constellation.md is its manual.

python3 -m beambench.satellite --group beamtest --name calo
"""

import signal
import time
from typing import Any

from . import __version__
from ._safety import uninterrupted
from ._settings import assignments_of, setup_of
from .bench import Bench
from .errors import Error

try:
    from constellation.core.configuration import Configuration, InvalidTypeError, Section
    from constellation.core.logging import setup_cli_logging
    from constellation.core.satellite import Satellite, SatelliteArgumentParser
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        "the satellite needs the Python package ConstellationDAQ. Install it with "
        "`python3 -m pip install '.[constellation]'` in beambench's source folder"
    ) from missing

_LOOK_SECONDS = 0.1
_BENCH_ARGUMENTS = ("settings_file", "out", "db", "backend", "attach", "keys")


def _as_dictionary(section: Section) -> dict[str, Any]:
    found = {}
    for key in section.get_keys():
        try:
            found[key] = _as_dictionary(section.get_section(key))
        except InvalidTypeError:
            found[key] = section.get(key)
    return found


class Beambench(Satellite, version=__version__):  # type: ignore[no-untyped-call]
    """Takes a run of the bench for each run of the Constellation, and publishes the counters and alarms."""

    def __init__(self, bench_arguments: dict[str, Any], **arguments: Any) -> None:
        """`bench_arguments` are for Bench(). They are the host's own, and no controller can change them."""
        self._bench_arguments = bench_arguments
        self._bench: Bench | None = None
        self._settings: dict[str, Any] = {}
        self._volts: float | None = None
        self._period = 1.0
        self._logged: set[tuple[str, str]] = set()
        self._published: set[str] = set()
        super().__init__(**arguments)

    def _own_bench(self) -> Bench:
        if self._bench is None:
            raise Error("the satellite has not been initialized")
        return self._bench

    def _open_bench(self) -> None:
        self._bench = Bench(self._settings, **self._bench_arguments)

    def _close_bench(self) -> None:
        bench, self._bench = self._bench, None
        if bench is not None:
            bench.close()

    def do_initializing(self, config: Configuration) -> str:
        self._close_bench()
        settings = _as_dictionary(config.get_section("settings", {}))
        self._volts = config.get_num("bias_volts") if config.has("bias_volts") else None
        self._period = config.get_num("metrics_seconds", 1.0, min_val=_LOOK_SECONDS)
        # Constellation does not check who sends a command, so a controller gets only the rights of a client.
        setup_of(file=self._bench_arguments.get("settings_file")).require_open_to_clients(assignments_of(settings))
        self._settings = settings
        self._open_bench()
        return "The settings are sound"

    def do_launching(self) -> str:
        if self._volts is None:
            return "Launched"
        self._own_bench().set_bias(self._volts)
        return f"The bias is at {self._volts} V"

    def do_landing(self) -> str:
        self._close_bench()
        self._open_bench()
        return "Landed"

    def do_starting(self, run_identifier: str) -> str:
        number = self._own_bench().start(settings={"record.name": run_identifier})
        self._publish("run", number, "The bench's own number of the present run.")
        return f"The bench takes its run {number}"

    def do_run(self) -> str:
        next_metrics = 0.0
        while not self.stop_requested() and self._own_bench().state == "running":
            self._log_alarms()
            if time.monotonic() >= next_metrics:
                self._publish_all()
                next_metrics = time.monotonic() + self._period
            time.sleep(_LOOK_SECONDS)
        ended_by_itself = not self.stop_requested()
        try:
            report = self._own_bench().stop().report
        finally:
            self._log_alarms()
            self._publish_all()
        if ended_by_itself:
            raise Error(f"the bench's run {report['run']} has ended, although the controller did not stop it")
        return (
            f"Run {report['run']}: {report['fills_written']} fills written, {report['fills_lost']} lost, "
            f"{report['fills_damaged']} damaged"
        )

    def fail_gracefully(self) -> str:
        self._close_bench()
        return "The bench is safe"

    def reentry(self) -> None:
        with uninterrupted():
            try:
                super().reentry()
            finally:
                self._close_bench()

    def _publish(self, name: str, value: float | None, meaning: str) -> None:
        if name not in self._published:
            self._published.add(name)
            self.register_metric(name.upper(), "", meaning)
        if value is not None:
            self.stat(name.upper(), value)

    def _publish_all(self) -> None:
        meanings = self._own_bench().counter_help
        for name, value in self._own_bench().counters.items():
            self._publish(name, value, meanings.get(name, ""))
        for name, value in (self._own_bench().readings() if self._own_bench().state == "running" else {}).items():
            self._publish(name, value, "An instrument's reading.")
        self._publish(
            "alarms", sum(alarm.active for alarm in self._own_bench().alarms), "The alarms whose cause is there."
        )

    def _log_alarms(self) -> None:
        for alarm in reversed(self._own_bench().alarms):
            if (alarm.name, alarm.time) not in self._logged:
                self._logged.add((alarm.name, alarm.time))
                self.log.warning("Alarm %s: %s. %s", alarm.name, alarm.message, alarm.remedy)


def main() -> None:
    """A satellite that takes runs with beambench."""
    parser = SatelliteArgumentParser(description=main.__doc__, version=__version__)
    bench = parser.add_argument_group("The bench")
    bench.add_argument("--settings", dest="settings_file", metavar="FILE", help="A TOML file of settings")
    bench.add_argument("--out", metavar="DIR", help="The folder for run files")
    bench.add_argument("--db", metavar="FILE", help="The bench's database")
    bench.add_argument("--backend", default="auto", metavar="NAME", help="What to compute on, such as cpu or cuda")
    bench.add_argument("--attach", metavar="HOST:PORT", help="Use the bench that `beambench serve` offers there")
    bench.add_argument("--keys", metavar="DIR", help="The folder with that bench's keys")
    arguments = vars(parser.parse_args())
    setup_cli_logging(arguments.pop("level"))
    # Constellation ends cleanly only at Ctrl-C, and any other end would leave the bias on.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    Beambench({key: arguments.pop(key) for key in _BENCH_ARGUMENTS}, **arguments).run_satellite()


if __name__ == "__main__":
    main()
