import xml.etree.ElementTree as ElementTree
from datetime import UTC, datetime

import matplotlib.pyplot as plt
import pytest
from conftest import SMALL, command

import beambench


def test_a_calibration_is_used_by_the_next_run():
    with beambench.Bench(SMALL) as bench:
        number = bench.records.add_calibration("gain", {"calo1:x1y1": 0.5}, errors={"calo1:x1y1": 0.01}, emulated=True)
        assert number in bench.run(fills=1).report["calibration_sets"]
    (shown,) = command("calib", "show", number)["constants"]
    constants = beambench.Records().constants("GAIN")
    assert [constants[key][0] for key in ("part", "value", "error")] == [shown["part"], 0.5, 0.01]


def test_constants_can_be_looked_up_by_their_time():
    records = beambench.Records()
    for value, year in ((1.0, 2020), (2.0, 2022)):
        records.add_calibration("gain", {"pmt": value}, valid_from=datetime(year, 1, 1, tzinfo=UTC))
    assert records.constants("gain", at="2021-06-01")["value"].tolist() == [1]
    assert records.history("gain", "pmt")["value"].tolist() == [1, 2]
    assert records.calibrations().rows == 2


@pytest.mark.parametrize(("kind", "values"), [("gian", {"a": 1}), ("gain", {"a": float("nan")}), ("gain", {})])
def test_a_set_that_no_run_could_use_is_refused(kind, values):
    with pytest.raises(beambench.InputError):
        beambench.Records().add_calibration(kind, values)
    assert list(beambench.Records().constants()) != []
    assert beambench.Records().calibrations().rows == 0


def test_the_logbook_takes_text_and_pictures(run):
    records = beambench.Records()
    text = "lead's in'); DROP TABLE runs; -- µ"
    records.add_to_log(text, run.histogram("height"), plt.figure(), run=run, author="Ada")
    plt.close("all")
    entries = records.log("lead", kind="note")
    assert [entries[key].tolist() for key in ("text", "author", "run", "pictures")] == [[text], ["Ada"], [1], [2]]


def test_the_catalogue_takes_comments(run):
    records = beambench.Records()
    records.comment(run, "door was open")
    assert records.run(records.runs("door")["run"][0]).path == run.path
    assert records.run_details(run) == command("runs", "show", run.number)
    with pytest.raises(beambench.InputError, match="99"):
        records.comment(99, "no such run")


def test_json_junit_and_the_history_have_the_same_measured_numbers(tmp_path):
    scenario = tmp_path / "few.toml"
    scenario.write_text(
        'version = 1\nworkload = "calo"\nfills = 2\nset = { crate.channels = 5, crate.samples = 16000 }\n'
        "[expect]\nislands = { min = 1 }\n"
    )
    command("regress", scenario)
    (case,) = command("regress", scenario, "--junit", "r.xml")["cases"]
    assert case["values"]["islands"] > 0
    properties = {own.get("name"): own.get("value") for own in ElementTree.parse("r.xml").iter("property")}
    assert properties.pop("device") == case["device"]
    assert {name: float(value) for name, value in properties.items()} == case["values"]
    history = beambench.Records().regressions("few")
    assert history["value"][history["quantity"] == "islands"].tolist() == [case["values"]["islands"]] * 2
    assert beambench.Records().regressions("other").rows == 0
