import os
import subprocess
import sys

import hist
import matplotlib.pyplot as plt
import mplhep
import numpy as np
import pytest
import uproot
from conftest import PROGRAM, SMALL, command
from uhi.typing.plottable import PlottableHistogram

import beambench


def test_counts_equal_numpys(run):
    heights = run.table("peaks")["height"]
    found = run.histogram("height", (20, 100.5, 600.5))
    assert np.array_equal(found.values(), np.histogram(heights, found.axes[0].edges)[0])
    assert found.values(flow=True)[[0, -1]].tolist() == [(heights < 100.5).sum(), (heights > 600.5).sum()]
    assert (found.entries, found.mean) == (len(heights), pytest.approx(heights.mean()))


def test_a_fit_equals_the_commands(run):
    found = run.histogram("width_ns", fit="gauss", cut="channel < 4")
    expected = command("histogram", run.path, "--x", "width_ns", "--fit", "gauss", "--cut", "channel < 4")
    assert found.fit == expected["fit"]
    centers, counts = found.fitted_curve()
    assert centers[np.argmax(counts)] == pytest.approx(found.fit["mean"], abs=np.diff(found.axes[0].edges)[0])


def test_several_runs_are_added_up(run):
    with beambench.Bench({**SMALL, "beam.seed": 4}) as bench:
        other = bench.run(fills=2)
    assert beambench.histogram([run, other], "height").entries == run.report["peaks"] + other.report["peaks"]


def test_each_channel_can_have_its_own(run):
    channels = run.table("peaks")["channel"]
    assert [own.entries for own in run.histograms("height").values()] == np.bincount(channels, minlength=5).tolist()


def test_a_bad_expression_is_refused(run):
    with pytest.raises(beambench.InputError, match="heigth"):
        run.histogram("heigth")


def test_hist_and_mplhep_take_both_dimensions(run):
    line = run.histogram("height", (20, 100, 600))
    plane = run.histogram("channel", (5, 0, 5), y="height", y_bins=(7, 0, 2100))
    for own in (line, plane):
        assert isinstance(own, PlottableHistogram)
        converted = hist.Hist(own)
        assert np.array_equal(converted.values(flow=True), own.values(flow=True))
        assert converted.axes[-1].label == own.axes[-1].label
    assert np.array_equal(mplhep.histplot(line)[0].stairs.get_data().values, line.values())
    assert np.array_equal(mplhep.hist2dplot(plane).pcolormesh.get_array().reshape(7, 5), plane.values().T)
    plt.close("all")
    assert line._repr_svg_().startswith("<svg")


def test_a_root_file_has_the_tables_and_the_histograms():
    settings = {**SMALL, "histogram.map": {"x": "channel", "bins": [5, 0, 5], "y": "height", "y_bins": [7, 0, 2100]}}
    with beambench.Bench({**settings, "histogram.heights": {"x": "height", "bins": [20, 100, 600]}}) as bench:
        run = bench.run(fills=4)
    assert run.to_root("a:b.root")["tables_left_out"] == ["samples", "raw"]
    with open("a:b.root", "rb") as stream, uproot.open(stream) as file:
        for name in ("islands", "peaks", "qsum", "fills", "channels", "missing"):
            assert file[name].classname == "TTree"
            for column, values in run.table(name).items():
                np.testing.assert_array_equal(file[name][column].array(library="np").astype(values.dtype), values)
        for name, own in run.histograms().items():
            stored = file[f"histograms/{name}"]
            assert stored.classname == f"TH{len(own.axes)}D"
            assert np.array_equal(stored.values(flow=True), own.values(flow=True))
            assert stored.member("fEntries") == own.entries


def test_a_long_table_is_written_in_pieces():
    with beambench.Bench({**SMALL, "calo.sum_decimation": 1}) as bench:
        run = bench.run(fills=40)
    run.to_root("long.root", "qsum")
    tree = uproot.open("long.root")["qsum"]
    assert (tree.num_entries, tree["value"].num_baskets) == (40 * 16000, 3)


def test_a_root_file_replaces_no_other_unless_forced(run):
    run.to_root("a.root", "islands")
    with pytest.raises(beambench.InputError, match="exists"):
        run.to_root("a.root")
    run.to_root("a.root", "fills", force=True)
    assert uproot.open("a.root").keys(cycle=False) == ["header", "fills"]


def test_the_command_writes_root_files_through_the_package_beside_it(run):
    without_package = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    with open("uproot.py", "w") as trap:
        trap.write("raise SystemExit('imported from the present folder')")
    report = command("export", run.number, "--out", "a.root", env=without_package)
    assert uproot.open("a.root")["islands"].num_entries == report["rows"]["islands"] == run.report["islands"]
    found = command("histogram", run.number, "--x", "height", "--out", "b.root", env=without_package)
    assert uproot.open("b.root")["histograms/histogram"].values().tolist() == found["counts"]


def test_without_the_packages_the_command_says_what_to_install(run, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    for path in (tmp_path / "bare/bin", tmp_path):
        environment = {**os.environ, "PATH": str(path)}
        assert "pip install '.[root]'" in command("export", 1, "--out", "a.root", status=2, env=environment)["error"]
    assert not os.path.exists("a.root")


def test_the_package_has_the_commands_too():
    own = subprocess.run([sys.executable, "-m", "beambench", "--version"], capture_output=True, text=True).stdout
    assert own == subprocess.run([PROGRAM, "--version"], capture_output=True, text=True).stdout
    assert own.strip() == beambench.__version__
