import json
import signal
import socket
import sys
import textwrap
from contextlib import contextmanager

import pytest
from conftest import FAST_RAMP, PROGRAM, SMALL, as_options, command, pulses, served, started, wait_until

import beambench

BY_HAND = """version = 1
[[step]]
name = "lead"
run = { events = 3 }
measure = "histogram"
histogram = { x = "height" }
by_hand = { lead_mm = [0, 5] }
"""


def bias_is_on(*options):
    return command("bias", "status", *options)["on"]


@contextmanager
def server(settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with served("serve", "--address", address, "--out", "served", *as_options(settings)):
        yield address


@contextmanager
def served_crate():
    """The settings that reach it."""
    options = as_options({**SMALL, "emulator.ipbus_port": 0, "emulator.data_port": 0})
    with started(PROGRAM, "emulate", "crate", "--json", *options) as process:
        addresses = json.loads(process.stdout.readline())
        yield {**SMALL, "crate.amc13": addresses["amc13"], "crate.link": addresses["link"]}


def test_a_run_reports_what_the_command_does(run):
    expected = command("run", "--fills", 6, *as_options(SMALL))
    assert set(expected) - set(run.report) == {"histograms"}
    assert (run.report["fills_written"], run.report["islands"]) == (6, expected["islands"])
    assert run.table("islands").rows == expected["islands"]
    assert beambench.read(run.path).header["settings"]["crate"]["samples"] == 16000


def test_a_recording_brings_its_settings_to_its_run():
    pulses(10, 1).tofile("bare.dat")
    with beambench.Bench() as bench:
        run = bench.process(beambench.read("bare.dat", record_samples=1000, sample_type="int16"))
    assert run.table("islands")["first_sample"].tolist() == [292] * 10


def test_a_run_without_an_end_goes_on_until_it_is_stopped():
    with beambench.Bench(SMALL) as bench:
        number = bench.start(settings={"record.name": "cosmics 'A'"})
        wait_until(lambda: bench.counters["fills_written"] > 2)
        with pytest.raises(beambench.DeviceError, match="while it is running"):
            bench.run(fills=1)
        assert bench.state == "running"
        assert bench.stop().number == number
        assert bench.records.runs("cosmics 'A'")["run"].tolist() == [number]


def test_bad_requests_have_the_commands_messages():
    with pytest.raises(beambench.InputError) as raised:
        beambench.Bench({"crate.samples": 17})
    assert str(raised.value) == command("run", "--set", "crate.samples=17", status=2)["error"]
    with beambench.Bench(SMALL) as bench:
        with pytest.raises(beambench.InputError, match="the channels are 0 to 4"):
            bench.run(fills=1, settings={"calo.masked_channels": [9]})
        with pytest.raises(beambench.InputError, match="max_volts"):
            bench.set_bias(500)
        for bad in (0, -1, 1.5):
            with pytest.raises(beambench.InputError, match="whole number"):
                bench.run(fills=bad)
        assert bench.run(fills=1).report["fills_written"] == 1
    with pytest.raises(beambench.InputError, match="closed"):
        bench.run(fills=1)


def test_damaged_data_give_a_warning():
    with beambench.Bench({**SMALL, "emulator.faults": ["bad_crc@1"]}) as bench:
        with pytest.warns(beambench.DataWarning, match="1 are damaged"):
            bench.run(fills=4)
        assert bench.alarms[0].acknowledged is False
        bench.acknowledge()
        assert all(alarm.acknowledged for alarm in bench.alarms)


def test_the_bias_goes_down_at_the_end_unless_it_is_kept():
    for keep in (False, True):
        with beambench.Bench(FAST_RAMP) as bench:
            bench.set_bias(30, keep=keep)
            assert bench.readings()["bias_volts"] == pytest.approx(30, abs=0.1)
        assert bias_is_on() is keep


def test_a_script_leaves_alone_the_supplies_that_it_did_not_set():
    with served("emulate", "supply", "--port", 0) as address:
        other = as_options({**FAST_RAMP, "supply.address": address})
        command("bias", "set", 20, *other)
        with beambench.Bench(FAST_RAMP) as bench:
            bench.set_bias(30)
        assert (bias_is_on(), bias_is_on(*other)) == (False, True)


def test_an_exception_stops_the_run_and_the_bias_though_the_settings_are_broken(tmp_path):
    file = tmp_path / "own.toml"
    file.write_text("[crate]\nchannels = 5\n")
    with pytest.raises(ZeroDivisionError), beambench.Bench({**SMALL, **FAST_RAMP}, settings_file=file) as bench:
        bench.set_bias(67, keep=True)
        bench.start()
        file.write_text("[crate")
        raise ZeroDivisionError
    assert not bias_is_on()
    assert not beambench.read(1).inspect()["truncated"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("opening", ["with make() as bench:", "for bench in [make()]:"])
def test_a_signal_leaves_the_bench_safe(number, opening):
    script = f"""
        import beambench, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        make = lambda: beambench.Bench({ {**SMALL, **FAST_RAMP, "supply.volts_per_second": 100} })
        {opening}
            bench.set_bias(67, keep=True)
            bench.start()
            print("running", flush=True)
            bench.wait()
    """
    with started(sys.executable, "-c", textwrap.dedent(script)) as process:
        assert process.stdout.readline() == "running\n"
        process.send_signal(number)
        # A second one, during the ramp down, must not cut that short.
        wait_until(lambda: command("bias", "status")["volts"] < 60)
        process.send_signal(number)
        assert process.wait(30) != 0
    assert not bias_is_on()
    report = beambench.read(1).inspect()
    assert (report["truncated"], report["fills_lost"]) == (False, 0)


def test_a_crate_has_one_owner_among_scripts_and_commands():
    with served_crate() as settings, beambench.Bench(settings) as first, beambench.Bench(settings) as second:
        first.start()
        with pytest.raises(beambench.DeviceError, match="process"):
            second.run(fills=1)
        assert "process" in command("run", "--fills", 1, *as_options(settings), status=1)["error"]
        assert first.stop().report["fills_lost"] == 0


def test_the_stage_moves_within_its_limits():
    with served("emulate", "stage", "--port", 0, "--set", "emulator.stage_mm_per_second=2000") as address:
        axis = {"address": address, "microstep_um": 0.49609375, "min_mm": 0, "max_mm": 200}
        before = signal.getsignal(signal.SIGINT)
        with beambench.Bench({"stage": {"x": axis}}) as bench:
            bench.home("x")
            assert bench.move(x=100) == {"x": pytest.approx(100, abs=0.01)}
            assert bench.move_by(x=-20) == {"x": pytest.approx(80, abs=0.01)}
            with pytest.raises(beambench.InputError, match="200"):
                bench.move(x=250)
            assert bench.readings()["stage_x_mm"] == pytest.approx(80, abs=0.01)
        assert signal.getsignal(signal.SIGINT) is before
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_procedure_gives_its_verdicts():
    with beambench.Bench({**SMALL, **FAST_RAMP, "emulator.defects": ["noisy:2"]}) as bench:
        result = bench.procedure("pedestal")
        with pytest.raises(beambench.InputError, match="nearest is pedestal"):
            bench.procedure("pedestral")
    assert (result.verdict, result.report["failed_channels"]) == ("fail", [2])
    assert result.channels["verdict"].tolist() == ["pass", "pass", "fail", "pass", "pass"]


def test_a_scan_gives_its_points():
    with beambench.Bench(FAST_RAMP) as bench:
        result = bench.procedure("iv_curve", sweep={"supply.offset_volts": [x / 2 for x in range(-16, 1)]})
    assert result.points.rows == 17
    assert result.report["results"] == command("procedure", "iv_curve", "--analyse", result.report["run"])["results"]


def test_a_scan_asks_the_script_for_what_is_done_by_hand(tmp_path):
    (tmp_path / "lead.toml").write_text(BY_HAND)
    asked = []
    with beambench.Bench(SMALL) as bench:
        result = bench.procedure("lead.toml", ask=lambda request: asked.append(request) or True)
        assert (asked, len(result.report["runs"])) == (["Set lead_mm to 0", "Set lead_mm to 5"], 2)
        with pytest.raises(ZeroDivisionError):
            bench.procedure("lead.toml", ask=lambda _: 1 / 0)
        assert bench.run(fills=1).report["fills_written"] == 1


def test_several_crates_make_one_run():
    with beambench.Bench({**SMALL, "experiment.crates": 3, "record.raw_prescale": 1}) as bench:
        run = bench.run(fills=4)
    assert set(run.table("islands")["crate"]) == {1, 2, 3}
    assert run.to_root("a.root")["rows"]["pedestals"] == 3 * 4 * 5
    with pytest.raises(beambench.InputError, match=r"crate\.number"):
        list(run)
    assert beambench.read(run.path, **{"crate.number": 2})[0].shape == (5, 16000)


def test_an_attached_script_has_the_rights_of_a_client():
    with server({**SMALL, **FAST_RAMP}) as address:
        with beambench.Bench({"calo.threshold": 100}, attach=address) as bench:
            run = bench.run(fills=3)
            assert (run.path.parent.name, run.header["settings"]["calo"]["threshold"]) == ("served", 100)
            with pytest.raises(beambench.InputError, match=r"cannot change supply\.max_volts"):
                bench.run(fills=1, settings={"supply.max_volts": 500})
            assert bench.procedure("link").verdict == "pass"
            bench.add_to_log("from afar")
            bench.set_bias(30)
        assert not bias_is_on()
    assert beambench.Records().log("afar").rows == 1


def test_an_attached_script_stops_only_its_own_run():
    with server(SMALL) as address:
        with beambench.Bench(attach=address) as owner:
            owner.start()
            with pytest.raises(beambench.DeviceError), beambench.Bench(attach=address) as other:
                other.run(fills=1)
            assert owner.state == "running"
        assert command("remote", "status", "--address", address)["state"] == "idle"
    with pytest.raises(beambench.DeviceError, match="no bench answers"):
        beambench.Bench({"network.silence_seconds": 0.2}, attach=address)
