"""What the Python tests share. CTest gives the paths of the program and of the package."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import beambench

SOURCE = Path(__file__).parents[2]
SAMPLES = SOURCE / "tests/samples"
PROGRAM = os.environ.get("BEAMBENCH_PROGRAM", str(SOURCE / "build/bin/beambench"))
SMALL = {"crate.channels": 5, "crate.samples": 16000, "trigger.rate_hz": 200, "beam.seed": 3}
FAST_RAMP = {"supply.volts_per_second": 1000, "supply.step_volts": 10, "supply.settle_seconds": 0}


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Each test has its own database, runs and settings."""
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.chdir(tmp_path)


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest of skips, so that CI checks their reasons."""
    if exitstatus == 0 and session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = 77


def outside(name):
    """A file that others have made."""
    path = Path(os.environ.get("BEAMBENCH_DATA", SOURCE.parent / "shared/data")) / name
    if not path.exists():
        pytest.skip(f"{path} is absent; see BEAMBENCH_DATA")
    return path


def command(*words, status=0, **options):
    """What the program prints with --json."""
    done = subprocess.run([PROGRAM, *map(str, words), "--json"], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def as_options(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


@contextmanager
def started(*words, **options):
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def served(*words):
    """The address of a server or an emulator, while it runs."""
    with started(PROGRAM, *words, "--json") as process:
        yield json.loads(process.stdout.readline())["address"]


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.02)


def read_csv(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8"))


def with_only_loopback(*words, **options):
    """Runs a program in a network of its own, so that what it broadcasts reaches nobody."""
    isolated = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not shutil.which("ip") or subprocess.run([*isolated, "true"], capture_output=True).returncode != 0:
        pytest.skip("no network namespace can be made")
    script = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, words)]
    done = subprocess.run([*isolated, *script], capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pulses(fills=1, channels=2, samples=1000, at=300, height=200):
    """A flat baseline at 100, with a square pulse of five samples in the first channel."""
    array = np.full((fills, channels, samples), 100, np.int16)
    array[:, 0, at : at + 5] += height
    return array


@pytest.fixture
def run():
    with beambench.Bench({**SMALL, "record.raw_prescale": 2}) as bench:
        return bench.run(fills=6)
