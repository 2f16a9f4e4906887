import multiprocessing
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from conftest import SAMPLES, SMALL, SOURCE, as_options, command, outside, pulses, read_csv

import beambench

MODEL = SOURCE / "examples/inference/model.onnx"


def madgraph(process):
    rows = np.loadtxt(SAMPLES / f"madgraph/{process}.csv", delimiter=",", skiprows=1)
    return rows[:, :-2].reshape(len(rows), -1, 4), rows[:, -2], rows[:, -1]


def test_a_square_pulse_gives_its_island():
    found = beambench.find_islands(pulses()[0])
    assert found.pedestals.tolist() == [100, 100]
    assert (found.islands["first_sample"].tolist(), found.islands["length"].tolist()) == ([292], [29])
    assert found.q_sum.tolist() == [1000 if at == 9 else 0 for at in range(32)]


def test_settings_go_by_their_short_or_whole_names():
    assert beambench.find_islands(pulses()[0], threshold=200).islands.rows == 0
    assert beambench.find_islands(pulses()[0], **{"calo.presamples": 0}).islands["first_sample"].tolist() == [300]
    with pytest.raises(beambench.InputError, match=r"the nearest is calo\.threshold"):
        beambench.find_islands(pulses(), treshold=3)


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(">i2"),
        lambda a: a.astype(np.uint16),
        lambda a: a.astype(np.uint16) + 40000,
        lambda a: a.astype(np.int64),
        lambda a: a.astype(np.float32),
        lambda a: a * 0.001,
        lambda a: -a,
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
        lambda a: np.frombuffer(b"\0" + a.tobytes(), np.int16, offset=1).reshape(a.shape),
        lambda a: a[..., 270:],
    ],
)
def test_any_array_gives_what_process_finds_in_its_file(convert):
    noise = np.random.default_rng(1).integers(-3, 4, (12, 2, 1000), np.int16)
    array = convert(pulses(12) + noise)
    np.save("a.npy", array)
    with beambench.Bench() as bench:
        run = bench.process("a.npy")
    found = beambench.find_islands(array)
    assert found.islands.rows == 12
    for column in found.islands:
        assert np.array_equal(found.islands[column], run.table("islands")[column])
    assert found.pedestals.ravel() == pytest.approx(run.table("pedestals")["pedestal"])
    assert found.q_sum.ravel() == pytest.approx(run.table("qsum")["value"])


def test_a_large_array_gets_the_polarity_of_each_channel():
    array = pulses(2, 5, 1_000_000)
    array[1, 3, 900_000:900_005] -= 200
    found = beambench.find_islands(array)
    assert found.negative_channels == [3]
    assert found.islands["first_sample"].tolist() == [292, 292, 899_992]


def test_emulated_fills_agree_with_the_reference():
    command("simulate", "--fills", 3, "--out", "a.npy", *as_options(SMALL))
    fills = np.load("a.npy", mmap_mode="r")
    fast, plain = (beambench.find_islands(fills, backend=name) for name in ("auto", "reference"))
    assert fast.islands.rows == command("process", "a.npy")["islands"] > 0
    assert np.array_equal(fast.islands["length"], plain.islands["length"])
    assert np.array_equal(fast.q_sum, plain.q_sum)


@pytest.mark.parametrize("process", ["gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"])
def test_matrix_elements_agree_with_madgraph(process):
    momenta, alpha_s, expected = madgraph(process)
    assert beambench.matrix_elements(momenta, alpha_s) == pytest.approx(expected, rel=1e-9)
    assert beambench.matrix_elements(momenta, alpha_s=0.118, precision="f32") == pytest.approx(expected, rel=1e-4)
    assert beambench.matrix_elements(momenta.tolist(), 0.236) == pytest.approx(expected * 2 ** (momenta.shape[1] - 2))


def test_results_can_be_written_in_place():
    momenta, _, expected = madgraph("gg_ttg")
    out = np.zeros(len(momenta))
    assert beambench.matrix_elements(momenta, out=out) is out
    assert out == pytest.approx(expected)
    out.flags.writeable = False
    for bad in (out, np.zeros(3), np.zeros(len(momenta), np.float32), np.zeros(2 * len(momenta))[::2], [0.0]):
        with pytest.raises(beambench.InputError, match="out"):
            beambench.matrix_elements(momenta, out=bad)


def test_an_event_off_shell_gives_nan_and_a_warning():
    momenta, _, _ = madgraph("gg_ttg")
    momenta[1, 2, 0] += 30
    with pytest.warns(beambench.DataWarning, match="1 of") as caught:
        assert np.isnan(beambench.matrix_elements(momenta)).nonzero()[0].tolist() == [1]
    assert caught[0].filename == __file__


def test_an_lhe_file_agrees_with_madgraph():
    events = beambench.read(outside("lhe/mg_gg_ttg_first1000.lhe.gz"))
    command("me", events.path, "--out", "me.csv")
    assert beambench.matrix_elements(events) == pytest.approx(read_csv("me.csv")["me2"], rel=1e-12)
    expected = read_csv(outside("lhe/mg_gg_ttg_first1000.me2.csv"))["me2"]
    assert beambench.matrix_elements(events.momenta(), events.alpha_s()) == pytest.approx(expected, rel=1e-5)


def test_a_file_of_several_processes_keeps_its_order():
    events = beambench.read(outside("lhe/mg_gg_tt01g_first300.lhe"))
    whole = beambench.matrix_elements(events)
    assert len(whole) == 300
    for process in events.processes:
        own = beambench.matrix_elements(events.momenta(process), events.alpha_s(process))
        assert whole[events.numbers(process)] == pytest.approx(own, rel=1e-5)
    with pytest.raises(beambench.InputError, match="gg_tt, gg_ttg"):
        events.momenta()


def test_a_model_takes_any_type_that_keeps_its_meaning():
    model = beambench.Model(MODEL)
    (name,) = model.inputs
    for rows in ([[10, 20]], np.array([[10, 20]], np.float16), np.array([10.0, 20.0])):
        assert model(rows).tolist() == model(**{name: rows}).tolist() == [[47]]
    with pytest.raises(beambench.InputError, match="subtract an offset"):
        model(1.7e9 + np.arange(20.0).reshape(10, 2))
    assert model(np.zeros((0, 2))).shape == (0, 1)


@pytest.mark.parametrize("name", ["mu2e_trkqual", "rootbench_conv2d", "rootbench_higgs_dense"])
def test_public_models_agree_with_onnx_runtime(name):
    rows, expected = (np.load(outside(f"onnx/{name}.{part}.npy")) for part in ("input", "expected"))
    found = beambench.infer(outside(f"onnx/{name}.onnx"), rows)
    assert np.abs(found.ravel() - expected.ravel()).max() <= 2e-5 * np.abs(expected).max()


def test_more_rows_than_a_block_all_get_their_result():
    rows = np.random.default_rng(1).random((1_500_000, 2), np.float32)
    model = beambench.Model(MODEL)
    assert np.array_equal(model(rows)[-1000:], model(rows[-1000:]))


def test_lines_meet_at_their_vertex():
    directions = np.random.default_rng(1).normal(size=(30, 3))
    lines = np.hstack([np.add([0.1, -0.2, 12.5], directions), directions])
    found = beambench.find_vertices(lines, beam=(0, 0))
    assert [found[key][0] for key in ("x", "y", "z", "n_lines")] == pytest.approx([0.1, -0.2, 12.5, 30], abs=1e-4)
    both = beambench.find_vertices(np.vstack([lines, lines]), event=["b"] * 30 + ["a"] * 30, beam=(0, 0))
    assert (both["event"].tolist(), both["n_lines"].tolist()) == (["a", "b"], [30, 30])
    assert both.vertex_of_line.tolist() == [1] * 30 + [0] * 30


def test_a_data_frame_of_lines_gives_what_the_command_finds():
    path = outside("vertices/acts_mu20/lines.csv")
    command("vertex", path, "--out", "found.csv")
    expected = pandas.read_csv("found.csv")
    for given in (path, pandas.read_csv(path)):
        found = beambench.find_vertices(given)
        assert list(found) == list(expected)
        assert np.allclose(found.to_pandas(), expected, rtol=1e-5)


def engines():
    return beambench.find_islands, beambench.matrix_elements, beambench.Model(MODEL), beambench.find_vertices


@pytest.mark.parametrize(
    "bad",
    [None, {}, [[1, 2], [3]], np.zeros((2, 4, 4), complex), np.zeros((2, 2, 2, 2, 2)), np.array(["a"]), 3.0, object()],
    ids=lambda own: type(own).__name__,
)
def test_what_is_no_fitting_array_is_refused(bad):
    for engine in engines():
        with pytest.raises(beambench.InputError):
            engine(bad)


@pytest.mark.filterwarnings("ignore::beambench.DataWarning")
def test_random_arrays_never_crash():
    random = np.random.default_rng(1)
    accepted = 0
    for engine in engines():
        for _ in range(300):
            shape = random.choice([0, 1, 2, 4, 5, 6, 150], random.integers(0, 4))
            dtype = np.dtype(random.choice(["?", "i1", "u2", "i2", "i8", "u8", "f2", "f4", "f8", ">f8"]))
            array = np.frombuffer(random.bytes(int(shape.prod()) * dtype.itemsize), dtype).reshape(shape)
            try:
                with np.errstate(invalid="ignore"):
                    engine(array.T if random.random() < 0.2 else array)
                accepted += 1
            except beambench.InputError:
                pass
    assert accepted > 20


def test_memory_that_only_claims_to_be_on_a_gpu_is_refused():
    class Liar:
        @property
        def __cuda_array_interface__(self):
            return {"shape": (2, 5, 4), "typestr": "<f8", "data": (64, False), "version": 3}

    for engine in engines():
        with pytest.raises(beambench.InputError):
            engine(Liar())


def test_arrays_of_the_engines_own_types_are_not_copied():
    momenta, _ = beambench.phase_space(50_000)
    for engine, array in ((beambench.find_islands, pulses(4, 5, 200_000)), (beambench.matrix_elements, momenta)):
        tracemalloc.start()
        engine(array)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < array.nbytes / 10


def test_other_threads_run_while_an_engine_works():
    momenta, _ = beambench.phase_space(20_000, process="gg_ttgg")
    out = np.zeros(len(momenta))
    worker = threading.Thread(target=lambda: beambench.matrix_elements(momenta, out=out, threads=1))
    worker.start()
    saw_half_done = False
    while worker.is_alive():
        saw_half_done = saw_half_done or (out[0] != 0 and out[-1] == 0)
    assert saw_half_done


def test_threads_can_share_the_engines():
    model = beambench.Model(MODEL)

    def work(at):
        return beambench.find_islands(pulses(at=at)).islands["first_sample"][0], model([[at, at]] * at)[-1, 0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(200, 300))) == list(map(work, range(200, 300)))


def test_a_forked_process_can_compute():
    momenta, _, expected = madgraph("gg_ttg")
    beambench.matrix_elements(momenta)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.allclose(beambench.matrix_elements(momenta, backend="cpu"), expected, atol=0))
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
