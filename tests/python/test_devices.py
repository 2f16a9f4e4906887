import itertools
import signal
import socket
import sys
import threading

import numpy as np
import pytest
from conftest import SMALL, as_options, command, pulses, started, wait_until

import beambench

QUICK = {**SMALL, "slow.period_seconds": 0.05, "slow.timeout_ms": 300}
SCAN = """version = 1
[[step]]
name = "field"
run = { events = 3 }
measure = "histogram"
histogram = { x = "height" }
sweep = { device.magnet.value = [1, 2, 3] }
"""


@pytest.fixture
def forever():
    """Waits until the test has ended."""
    ended = threading.Event()
    yield lambda *_: ended.wait()
    ended.set()


class Device:
    def __init__(self, **members):
        self.__dict__.update(members)


def digitizer(events, **members):
    return Device(events=events, **{"sample_ns": 2, **members})


def throw(*_):
    raise TimeoutError("no beam\nline")


def test_readings_are_stored_with_the_run():
    devices = {"hall": Device(read=lambda: {"Humidity": 40, "unknown": None}), "field": Device(read=lambda: 1.5)}
    with beambench.Bench(QUICK, devices=devices) as bench:
        run = bench.run(fills=5)
        assert bench.readings()["device_field"] == 1.5
    assert run.report["alarms"] == []
    stored = run.inspect()["readings"]
    assert (stored["device_hall_humidity_max"], stored["device_field_max"]) == (40, 1.5)


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (throw, "TimeoutError: no beam line"),
        (sys.exit, "SystemExit"),
        (None, "has not returned"),
        (lambda: "text", "ValueError"),
        (lambda: float("nan"), "not a finite number"),
        (lambda: {"a,b=3": 1}, "only letters"),
    ],
)
def test_a_bad_reading_raises_an_alarm_and_harms_no_run(read, cause, forever):
    devices = {"bad": Device(read=read or forever), "good": Device(read=lambda: 1)}
    with beambench.Bench(QUICK, devices=devices) as bench:
        run = bench.run(fills=100)
    (alarm,) = run.report["alarms"]
    assert alarm.startswith("device_bad: ")
    assert cause in alarm
    assert (run.report["fills_written"], run.report["fills_lost"]) == (100, 0)
    assert {"device_good_max", "bias_volts_max"} <= set(run.inspect()["readings"])


def test_an_alarm_ends_when_the_device_is_back():
    device = Device(read=throw)
    with beambench.Bench(QUICK, devices={"flaky": device}) as bench:
        bench.start()
        wait_until(lambda: any(alarm.active for alarm in bench.alarms))
        device.read = lambda: 2
        wait_until(lambda: not any(alarm.active for alarm in bench.alarms))


def test_the_command_uses_a_device_of_another_program_and_outlives_its_freezing():
    script = "import beambench\nclass Meter:\n def read(self): return 7\nbeambench.serve(Meter())"
    with started(sys.executable, "-c", script) as process:
        options = as_options({**QUICK, "device.meter.address": process.stdout.readline().strip()})
        assert command("run", "--fills", 3, *options)["alarms"] == []
        assert beambench.read(1).inspect()["readings"]["device_meter_max"] == 7
        process.send_signal(signal.SIGSTOP)
        report = command("run", "--fills", 3, *options)
        process.send_signal(signal.SIGCONT)
    assert report["fills_written"] == 3
    assert "no reply" in report["alarms"][0]


def test_a_browsers_request_sets_nothing():
    values = []
    with beambench.DeviceServer(Device(set=values.append)) as server:
        with socket.create_connection(server.server_address) as connection:
            connection.sendall(b"POST / HTTP/1.1\r\n\r\nSET 5\n")
            assert connection.recv(100) == b""
        assert server.server_address[0] == "127.0.0.1"
    assert values == []


def test_a_scan_sets_the_device_before_each_run(tmp_path):
    (tmp_path / "scan.toml").write_text(SCAN)
    values = [0]
    with beambench.Bench(QUICK, devices={"magnet": Device(set=values.append, read=lambda: values[-1])}) as bench:
        result = bench.procedure("scan.toml")
    assert (values, result.verdict, result.points["x"].tolist()) == ([0, 1, 2, 3], "pass", [1, 2, 3])
    stored = [beambench.read(run).inspect()["readings"]["device_magnet_max"] for run in result.report["runs"]]
    assert stored == [1, 2, 3]


@pytest.mark.parametrize("cause", ["TimeoutError", "set_seconds"])
def test_a_device_that_cannot_be_set_ends_the_scan_without_a_wrong_point(tmp_path, cause, forever):
    (tmp_path / "scan.toml").write_text(SCAN)
    fail = throw if cause == "TimeoutError" else forever
    magnet = Device(set=lambda value: value < 2 or fail())
    with beambench.Bench({**QUICK, "device.magnet.set_seconds": 0.3}, devices={"magnet": magnet}) as bench:
        with pytest.raises(beambench.DeviceError, match=f"magnet was not set to 2.*{cause}"):
            bench.procedure("scan.toml")
        assert "set_device_magnet" in [alarm.name for alarm in bench.alarms]
        assert bench.records.runs("Point")["written"].tolist() == [3]


def test_a_teardown_sets_the_device_back(tmp_path):
    (tmp_path / "scan.toml").write_text(SCAN + "[[teardown]]\nset = { device.magnet.value = 0 }")
    values = []
    with beambench.Bench(QUICK, devices={"magnet": Device(set=values.append)}) as bench:
        bench.procedure("scan.toml")
    assert values == [1, 2, 3, 0]


def test_a_procedure_cannot_choose_a_devices_address(tmp_path):
    (tmp_path / "scan.toml").write_text(SCAN + 'set = { device.magnet.address = "tcp:127.0.0.1:1" }')
    with beambench.Bench(SMALL) as bench, pytest.raises(beambench.InputError, match="cannot set"):
        bench.procedure("scan.toml")


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int64, ">i2"])
def test_a_digitizers_arrays_are_stored_as_they_were(dtype):
    fills = (pulses(20) + np.arange(20, dtype=np.int16)[:, None, None]).astype(dtype)
    with beambench.Bench(digitizer=digitizer(lambda: iter(fills))) as bench:
        run = bench.run()
    assert np.array_equal(np.asarray(run), fills)
    assert run.table("peaks")["time_ns"].tolist() == [599] * 20
    assert (run.report["emulated"], run.report["alarms"]) == (False, [])
    assert command("process", run.path)["peaks"] == 20


def test_floats_get_a_threshold_and_a_pedestal_window_that_suit_them():
    volts = -0.001 * pulses(20, at=50) + np.random.default_rng(1).normal(0, 0.001, (20, 2, 1000))
    with beambench.Bench(digitizer=digitizer(lambda: iter(volts), full_scale=(-1, 1), unit="V")) as bench:
        run = bench.run()
    assert np.abs(np.asarray(run) - volts).max() <= 1 / 65535
    assert run.table("peaks")["height"] == pytest.approx([0.2] * 20, abs=0.005)


@pytest.mark.parametrize(
    ("event", "cause"),
    [(np.zeros((1, 200)), "full_scale"), (np.full((1, 200), 1 << 20), "16 bits"), (np.zeros((2, 2, 2), int), "shape")],
)
def test_an_event_that_cannot_be_stored_is_refused(event, cause):
    with beambench.Bench(digitizer=digitizer(lambda: [event])) as bench, pytest.raises(beambench.Error, match=cause):
        bench.run()


def test_a_digitizer_that_throws_is_started_again():
    closed = []

    def events():
        try:
            yield from [*pulses(14), None]
            throw()
        finally:
            closed.append(True)

    with beambench.Bench(digitizer=digitizer(events)) as bench:
        run = bench.run(fills=30)
    assert (run.report["fills_written"], run.report["fills_lost"]) == (30, 0)
    assert "TimeoutError: no beam line" in run.report["alarms"][0]
    assert len(closed) == 3


def test_an_event_of_another_shape_is_counted_as_lost():
    shapes = itertools.chain(pulses(12), pulses(samples=999), itertools.repeat(pulses()[0]))
    with beambench.Bench(digitizer=digitizer(lambda: shapes)) as bench, pytest.warns(beambench.DataWarning):
        report = bench.run(fills=20).report
    assert (report["fills_triggered"], report["fills_written"], report["fills_lost"]) == (20, 19, 1)


def test_a_digitizer_that_hangs_leaves_a_whole_run(forever):
    def events():
        yield from pulses(12)
        forever()

    with beambench.Bench({"digitizer.timeout_ms": 300}, digitizer=digitizer(events)) as bench:
        bench.start()
        wait_until(lambda: "digitizer" in [alarm.name for alarm in bench.alarms])
        run = bench.stop()
        with pytest.raises(beambench.DeviceError, match="give_up_seconds"):
            bench.run(settings={"digitizer.give_up_seconds": 1})
    assert (len(run), run.inspect()["truncated"]) == (12, False)
