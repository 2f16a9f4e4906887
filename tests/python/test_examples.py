import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from conftest import SOURCE, pulses, with_only_loopback

import beambench

EXAMPLES = SOURCE / "examples/python"


def example(name, *arguments):
    done = subprocess.run([sys.executable, EXAMPLES / name, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def number_after(words, text):
    return float(re.search(rf"{words} \[?([-0-9.e]+)", text)[1])


def test_the_spectrum_finds_the_planted_line(tmp_path):
    heights = np.rint(np.random.default_rng(1).normal(500, 20, (2000, 1, 1))).astype(np.int16)
    np.save("a.npy", 100 + heights * (pulses(channels=1, samples=400, height=1) - 100))
    assert number_after("the line is at", example("spectrum.py", "a.npy", "a.png")) == pytest.approx(500, abs=1.5)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_bias_scan_finds_the_emulators_breakdown_voltage():
    assert number_after("breakdown voltage is", example("bias_scan.py")) == pytest.approx(65, abs=0.5)
    assert beambench.Records().log("breakdown").rows == 1


def test_the_lhe_example_weighs_by_the_couplings_power():
    momenta, _ = beambench.phase_space(20)
    particles = [(21, -1), (21, -1), (6, 1), (-6, 1), (21, 1)]
    with open("a.lhe", "w") as file:
        file.write('<LesHouchesEvents version="1.0">\n<init>\n2212 2212 6500 6500 0 0 0 0 3 1\n1 0 1 1\n</init>\n')
        for event in momenta.tolist():
            file.write("<event>\n5 1 1 173 0.0078 0.118\n")
            for (code, status), (e, x, y, z) in zip(particles, event, strict=True):
                file.write(f"{code} {status} 0 0 0 0 {x} {y} {z} {e} {173 if code != 21 else 0} 0 9\n")
            file.write("</event>\n")
        file.write("</LesHouchesEvents>\n")
    printed = example("lhe_matrix_elements.py", "a.lhe")
    assert number_after(r"\^2 of", printed) == pytest.approx(np.median(beambench.matrix_elements(momenta)), rel=1e-5)
    assert number_after("gg_ttg: 20 events, which weigh", printed) == pytest.approx((0.130 / 0.118) ** 3, abs=1e-4)


def test_the_cross_sections_are_those_of_madevent_and_sherpa():
    printed = re.findall(r"(\S+) \+- (\S+) pb", example("cross_section.py"))
    # The first two are from MadEvent, and the others from Sherpa 2.2.16.
    theirs = [(6.862, 0.003), (26.00, 0.04), (23.35, 0.10), (10.46, 0.09)]
    for (value, error), (expected, their_error) in zip(np.array(printed, float), theirs, strict=True):
        assert error < 0.01 * value
        assert value == pytest.approx(expected, abs=3 * np.hypot(error, their_error))


def test_the_attenuator_lowers_the_pulses():
    printed = example("own_digitizer.py")
    heights = [number_after(f"{decibels} dB: a height of", printed) for decibels in (0, 6, 20)]
    assert heights == pytest.approx([2000, 1002, 200], abs=3)


def test_a_beam_lines_value_comes_from_epics(monkeypatch):
    for side in ("EPICS_CA", "EPICS_CAS_BEACON"):
        monkeypatch.setenv(f"{side}_ADDR_LIST", "127.0.0.1")
    monkeypatch.setenv("EPICS_CA_AUTO_ADDR_LIST", "NO")
    monkeypatch.setenv("EPICS_CAS_AUTO_BEACON_ADDR_LIST", "NO")
    # caproto's own example server has the value 2 in simple:B.
    script = f"""
        import runpy, subprocess, sys
        from caproto.sync import client
        words = [sys.executable, "-m", "caproto.ioc_examples.simple", "--interfaces", "127.0.0.1"]
        server = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            client.read("simple:B", timeout=30, repeater=False)
            sys.argv[1:] = ["simple:B"]
            runpy.run_path({str(EXAMPLES / "epics_reading.py")!r})
        finally:
            server.kill()
    """
    printed = with_only_loopback(sys.executable, "-c", textwrap.dedent(script))
    assert "alarms: []" in printed
    assert number_after("device_beamline_magnet:", printed) == 2
