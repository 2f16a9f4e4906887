import json

import numpy as np
import pytest
from conftest import SOURCE, pulses

import beambench


@pytest.fixture
def torch():
    try:
        beambench.find_islands(pulses(), backend="cuda")
    except beambench.BackendUnavailable as absent:
        pytest.skip(str(absent))
    return pytest.importorskip("torch", reason="the GPU's tests need PyTorch")


class OnlyInterface:
    """A tensor without DLPack."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.__cuda_array_interface__ = tensor.__cuda_array_interface__


def bytes_to_host(torch, work):
    """What the work gives, and how many bytes it has copied from the GPU to the host."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = work()
    profile.export_chrome_trace("trace.json")
    with open("trace.json") as file:
        events = json.load(file)["traceEvents"]
    assert any(event.get("cat") == "kernel" for event in events)
    return result, sum(event["args"]["bytes"] for event in events if "DtoH" in event.get("name", ""))


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, OnlyInterface], ids=["dlpack", "interface"])
def test_matrix_elements_stay_on_the_gpu(torch, wrap):
    momenta, _ = beambench.phase_space(100_000)
    found = beambench.matrix_elements(wrap(torch.from_numpy(momenta).cuda()))
    expected = beambench.matrix_elements(momenta, backend="cpu")
    for tensor in (torch.from_dlpack(found), torch.as_tensor(OnlyInterface(found), device="cuda")):
        assert tensor.data_ptr() == found.__cuda_array_interface__["data"][0]
        assert np.allclose(tensor.cpu().numpy(), expected, rtol=1e-9, atol=0)


def test_nothing_large_is_copied_to_the_host(torch):
    momenta = torch.from_numpy(beambench.phase_space(100_000)[0]).cuda()
    rows = torch.rand(100_000, 2, device="cuda")
    model = beambench.Model(SOURCE / "examples/inference/model.onnx")
    model(rows)
    assert bytes_to_host(torch, lambda: (beambench.matrix_elements(momenta), model(rows)))[1] < 1000
    assert bytes_to_host(torch, lambda: (beambench.matrix_elements(momenta), momenta.cpu()))[1] >= momenta.nbytes


def test_a_tensor_outlives_the_result_that_it_came_from(torch):
    momenta, _ = beambench.phase_space(1000)
    tensor = torch.from_dlpack(beambench.matrix_elements(torch.from_numpy(momenta).cuda()))
    beambench.matrix_elements(torch.from_numpy(momenta).cuda(), 0.2)
    assert np.allclose(tensor.cpu().numpy(), beambench.matrix_elements(momenta), rtol=1e-9, atol=0)


def test_work_on_another_stream_is_waited_for(torch):
    momenta = torch.from_numpy(beambench.phase_space(10_000)[0]).cuda()
    late, out, alpha_s = torch.zeros_like(momenta), momenta.new_zeros(10_000), momenta.new_full((10_000,), 0.118)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(momenta)
    assert beambench.matrix_elements(OnlyInterface(late), alpha_s, out=out) is out
    assert torch.equal(out, torch.from_dlpack(beambench.matrix_elements(momenta)))


def test_islands_are_found_on_the_gpu(torch):
    array = pulses(12, 3, 4000) + np.random.default_rng(1).integers(-3, 4, (12, 3, 4000), np.int16)
    expected = beambench.find_islands(array, backend="cpu")
    tensor = torch.from_numpy(array).cuda()
    for found in (beambench.find_islands(tensor, polarity="positive"), beambench.find_islands(array, backend="cuda")):
        assert found.backend == "cuda"
        assert np.array_equal(found.q_sum, expected.q_sum)
        assert np.array_equal(found.islands["first_sample"], expected.islands["first_sample"])


def test_a_model_runs_on_tensors_and_on_arrays(torch):
    path = SOURCE / "examples/inference/model.onnx"
    rows = np.random.default_rng(1).random((1_500_000, 2), np.float32)
    expected = beambench.infer(path, rows, backend="cpu")
    model = beambench.Model(path)
    assert np.allclose(model(rows), expected, atol=1e-5)
    assert np.allclose(torch.from_dlpack(model(torch.from_numpy(rows).cuda())).cpu().numpy(), expected, atol=1e-5)


def test_vertices_are_found_on_the_gpu(torch):
    directions = np.random.default_rng(1).normal(size=(60, 3))
    lines = torch.tensor(np.hstack([np.add([0.1, -0.2, 12.5], directions), directions]), dtype=torch.float32).cuda()
    times = torch.tensor([0.0] * 30 + [500.0] * 30, dtype=torch.float64).cuda()
    found = beambench.find_vertices(lines, t=times, t_err=torch.ones_like(times), beam=(0, 0))
    assert (found["z"], found["t"]) == (pytest.approx([12.5, 12.5], abs=1e-4), pytest.approx([0, 500]))


def test_what_would_need_a_copy_is_refused(torch):
    momenta = torch.from_numpy(beambench.phase_space(10)[0]).cuda()
    samples = torch.from_numpy(pulses(samples=1001)).cuda()
    for work, cause in [
        (lambda: beambench.matrix_elements(momenta.float()), "float64"),
        (lambda: beambench.matrix_elements(momenta[::2]), "contiguous"),
        (lambda: beambench.matrix_elements(OnlyInterface(momenta[::2])), "contiguous"),
        (lambda: beambench.matrix_elements(momenta, np.full(10, 0.118)), "same GPU"),
        (lambda: beambench.matrix_elements(momenta, backend="cpu"), "cannot read"),
        (lambda: beambench.find_islands(samples), "polarity"),
        (lambda: beambench.find_islands(samples, polarity="positive"), "aligned"),
    ]:
        with pytest.raises(beambench.InputError, match=cause):
            work()


def test_a_view_that_starts_anywhere_does_no_harm(torch):
    momenta = beambench.phase_space(100)[0]
    flat = torch.zeros(momenta.size + 1, dtype=torch.float64, device="cuda")
    shifted = flat[1:].view(momenta.shape).copy_(torch.from_numpy(momenta))
    found = torch.from_dlpack(beambench.matrix_elements(shifted)).cpu().numpy()
    assert np.allclose(found, beambench.matrix_elements(momenta, backend="cpu"), rtol=1e-9, atol=0)
    assert beambench.matrix_elements(shifted[:0]).shape == (0,)
