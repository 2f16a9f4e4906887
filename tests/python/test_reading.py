import shutil

import numpy as np
import pandas
import pytest
from conftest import SAMPLES, SMALL, as_options, command, outside, pulses, read_csv

import beambench


@pytest.mark.filterwarnings("ignore:.*is not whole")
@pytest.mark.parametrize(
    ("name", "shape", "total"),
    [
        ("toward_sipm_single_wave0.dat", (293, 1, 406), 6_552_916),
        ("toward_sipm_coinc_wave0.dat", (41, 1, 6006), 25_465_611),
        ("toward_hpge_wave0.dat", (8, 1, 10000), 32_904_353),
        ("pydrs4_test.dat", (1000, 1, 1024), 33_488_862_804),
    ],
)
def test_public_recordings_have_their_known_sums(name, shape, total):
    recording = beambench.read(outside(f"waveforms/{name}"))
    samples = np.asarray(recording)
    assert (len(recording), samples.shape, samples.sum(dtype=np.int64)) == (shape[0], shape, total)


def test_floats_keep_their_values():
    samples = np.asarray(beambench.read(outside("waveforms/mule_three_channels_WD2.bin")))
    assert samples.shape == (82, 3, 1000)
    assert samples[..., :32].mean(axis=(0, 2)) == pytest.approx([0.1935, -0.3807, 0.1154], abs=1e-4)


@pytest.mark.parametrize(
    "name", ["clipped_compass.BIN", "clipped_x742.dat", "drs4_uneven_cells.dat", "sequence.trc", "waveforms.lh5"]
)
def test_every_format_has_the_sum_that_inspect_finds(name):
    recording = beambench.read(SAMPLES / "binary" / name)
    found = command("inspect", recording.path)
    assert sum(samples.sum(dtype=float) for samples in recording) == pytest.approx(found["sample_sum"], rel=1e-12)
    assert len(recording) == recording.event_table().rows == found["fills"]


@pytest.mark.parametrize("dtype", ["<i2", ">i2", "u2", "f4", "i8"])
def test_indexing_gives_the_events_of_a_numpy_file(dtype):
    array = np.arange(5 * 2 * 300).reshape(5, 2, 300).astype(dtype)
    np.save("a.npy", array)
    recording = beambench.read("a.npy")
    for index in (0, 3, -1, slice(1, 4), slice(None, None, -2)):
        assert np.array_equal(recording[index], array[index])
    with pytest.raises(IndexError):
        recording[5]


def test_a_capture_of_the_link_has_the_samples_of_the_same_seed():
    for name in ("a.npy", "a.amc13"):
        command("simulate", "--fills", 2, "--out", name, *as_options(SMALL))
    assert np.array_equal(np.asarray(beambench.read("a.amc13")), np.load("a.npy"))


def test_a_half_written_last_record_gives_a_warning():
    whole = (SAMPLES / "binary/negative_pulses.dat").read_bytes()
    with open("cut.dat", "wb") as file:
        file.write(whole[:-10])
    with pytest.warns(beambench.DataWarning, match="is not whole"):
        assert len(list(beambench.read("cut.dat"))) == len(beambench.read(SAMPLES / "binary/negative_pulses.dat")) - 1


def test_a_bad_file_gives_the_message_of_the_command(tmp_path):
    path = tmp_path / "noise.bin"
    path.write_bytes(np.random.default_rng(1).bytes(5000))
    for file in (path, tmp_path / "absent"):
        with pytest.raises(beambench.InputError) as raised:
            list(beambench.read(file))
        assert str(raised.value) == command("process", file, status=2)["error"]


def test_a_name_need_not_be_utf8(tmp_path):
    np.save("a.npy", pulses())
    odd = shutil.copy("a.npy", "caf\udce9.npy")
    assert len(beambench.read(odd)) == 1
    with pytest.raises(beambench.InputError, match="caf"):
        beambench.read("caf\udce9.absent")


def test_another_experiments_banks_are_all_there():
    events = list(beambench.read(outside("midas/mpmt_run00407sub0000.mid.lz4")).banks())
    assert (len(events), sum(map(len, events))) == (8225, 8511)


@pytest.mark.parametrize("name", ["islands", "qsum", "pedestals", "fills"])
def test_a_run_of_the_first_release_has_the_tables_that_it_exported(name):
    table = beambench.read(SAMPLES / "v1/run00001_00000.mid.lz4").table(name)
    expected = read_csv(SAMPLES / f"v1/{name}.csv")
    for column in set(expected.dtype.names) - {"damage"}:
        assert table[column] == pytest.approx(expected[column], rel=1e-6)


@pytest.mark.parametrize("name", ["peaks", "pulses", "positrons", "samples", "pileup", "missing"])
def test_a_table_equals_the_commands(run, name):
    table = run.table(name)
    assert table.rows == command("export", run.path, "--table", name, "--out", "table.csv")["rows"]
    expected = pandas.read_csv("table.csv")
    assert list(table) == list(expected)
    for column in table:
        assert np.allclose(table[column], expected[column].astype(float), rtol=1e-6, equal_nan=True)


def test_pieces_add_up_to_the_table(run):
    pieces = list(run.pieces("qsum", rows=600))
    assert [piece.rows for piece in pieces] == [1000, 1000, 1000]
    assert np.array_equal(np.concatenate([piece["value"] for piece in pieces]), run.table("qsum")["value"])


def test_a_run_gives_the_fills_that_kept_their_raw_data(run):
    fills = list(beambench.read(run.number))
    assert [fill.shape for fill in fills] == [(5, 16000)] * 3
    raw = run.table("raw")
    assert np.array_equal(fills[1].ravel(), raw["value"][raw["fill"] == 2])


def test_a_wrong_name_lists_the_right_ones(run):
    with pytest.raises(beambench.InputError, match="the nearest is peaks"):
        run.table("peeks")
    with pytest.raises(KeyError, match="first_sample"):
        run.table("islands")["start"]


def test_a_table_goes_into_pandas_with_its_units(run):
    frame = run.table("islands").to_pandas()
    assert (len(frame), frame.attrs["units"]["length"]) == (run.report["islands"], "samples")


def test_scaled_samples_make_columns_of_doubles():
    np.save("volts.npy", pulses(3) * 0.001)
    with beambench.Bench() as bench:
        sums = bench.process("volts.npy").table("qsum")["value"]
    assert sums.dtype == np.float64
    assert sums.sum() == pytest.approx(3 * 5 * 0.2, rel=1e-4)


def test_a_notebook_gets_users_text_as_text(tmp_path):
    with beambench.Bench(SMALL, out=tmp_path / "<b>") as bench:
        run = bench.run(fills=1)
    assert "&lt;b&gt;" in run._repr_html_()
    assert "<td>fills_written</td><td>1</td>" in run._repr_html_()
    assert "<th>length (samples)</th>" in run.table("islands")._repr_html_()
