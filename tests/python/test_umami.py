"""The plug-ins, called by MadGraph7's own loader."""

import madspace as ms
import numpy as np
import pytest
from conftest import SAMPLES, outside

import beambench

PROCESSES = ["gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"]


def loaded(process, tmp_path, inputs, outputs, width=1.4915):
    """A context keeps the first card that it gets for a library, so each call makes its own."""
    card = tmp_path / "param_card.dat"
    card.write_text(f"Block mass\n    6 1.730000e+02 # MT\nDECAY   6 {width:e} # WT\n")
    context = ms.Context(2)
    plugin = context.load_matrix_element(str(beambench.umami_plugin(process)), str(card))
    return ms.FunctionRuntime(ms.MatrixElement(plugin, inputs, outputs).function(), context)


def expect_values_of(path, process, tmp_path, width=1.4915):
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    evaluate = loaded(process, tmp_path, ["momenta_in", "alpha_s_in"], ["matrix_element_out"], width)
    momenta = rows[:, :-2].reshape(len(rows), -1, 4).copy()
    assert evaluate(momenta, rows[:, -2].copy()) == pytest.approx(rows[:, -1], rel=1e-10, abs=0)


@pytest.mark.parametrize("process", PROCESSES)
def test_madspace_gets_madgraphs_values(process, tmp_path):
    expect_values_of(SAMPLES / f"madgraph/{process}.csv", process, tmp_path)


@pytest.mark.parametrize("process", PROCESSES)
def test_madspace_gets_all_of_madgraphs_rows_with_and_without_a_width(process, tmp_path):
    expect_values_of(outside(f"matrix-elements/{process}.csv"), process, tmp_path)
    expect_values_of(outside(f"matrix-elements/{process}_width0.csv"), process, tmp_path, width=0)


def test_madspace_draws_helicities_and_colours_with_madgraphs_shares(tmp_path):
    events = 20_000
    event = np.loadtxt(SAMPLES / "madgraph/gg_ttg.csv", delimiter=",", skiprows=1)[0, :-2].reshape(-1, 4)
    inputs = ["momenta_in", "random_helicity_in", "random_color_in"]
    choose = loaded("gg_ttg", tmp_path, inputs, ["helicity_index_out", "color_index_out"])
    evenly = (np.arange(events) + 0.5) / events
    chosen = choose(np.tile(event, (events, 1, 1)), evenly, 1 - evenly)
    for indices, line in zip(chosen, (SAMPLES / "madgraph/shares.txt").read_text().splitlines()[:2], strict=True):
        shares = np.array(line.split()[2:], float)
        assert np.bincount(indices, minlength=len(shares)) == pytest.approx(events * shares, abs=1)


def test_madspace_is_told_that_there_are_no_diagrams(tmp_path):
    with pytest.raises(RuntimeError, match=r"(?i)unsupported|not support"):
        loaded("gg_tt", tmp_path, ["momenta_in"], ["diagram_amp2_out"])(beambench.phase_space(4, process="gg_tt")[0])


def test_a_process_without_a_plugin_is_refused():
    with pytest.raises(beambench.InputError, match="gg_tt, gg_ttg, gg_ttgg, gg_ttggg"):
        beambench.umami_plugin("gg_ttgggg")
