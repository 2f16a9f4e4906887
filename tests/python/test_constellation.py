import json
import sys
from pathlib import Path

from conftest import with_only_loopback

import beambench


def test_constellations_controller_takes_the_bench_through_two_runs(tmp_path):
    (tmp_path / "a.toml").write_text(
        "crate = { channels = 5, samples = 16000 }\ntrigger.rate_hz = 50\nsupply.volts_per_second = 500\n"
    )
    with_only_loopback(sys.executable, Path(__file__).with_name("constellation_controller.py"))
    heard = json.loads((tmp_path / "heard.json").read_text())
    assert "cannot change alarms.command" in heard["refusal"]
    assert (heard["volts"], heard["exit"]) == ([67, 0, 0], 0)

    runs = [beambench.read(number) for number in heard["metrics"]["RUN"]]
    assert [run.header["settings"]["record"]["name"] for run in runs] == ["beam_41", "beam_42", "cut_short"]
    assert [run.header["settings"]["calo"]["threshold"] for run in runs] == [80] * 3
    assert not any(run.report["truncated"] for run in runs)
    for run in runs[:2]:
        assert run.report["fills_written"] in heard["metrics"]["FILLS_WRITTEN"]
    assert max(heard["metrics"]["ALARMS"]) >= 1
    assert any(log.startswith("Alarm damage") for log in heard["logs"])
