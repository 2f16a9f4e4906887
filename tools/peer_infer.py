#!/usr/bin/env python3
"""The peers of `beambench speed infer --peer`: ONNX Runtime on one CPU thread, or PyTorch at its best on a GPU.

It prints the seconds of a call.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]


def median_seconds(turn: Callable[[], object], seconds: float) -> float:
    turn()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        turn()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_onnx_runtime(model: Path, rows: int) -> float:
    """ONNX Runtime with bound buffers, in FP32, which is its fastest precision on a CPU."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    random = np.random.default_rng(1)
    inputs = {port.name: random.random((rows, *port.shape[1:]), np.float32) for port in session.get_inputs()}
    outputs = session.run(None, inputs)
    binding = session.io_binding()
    for name, numbers in inputs.items():
        binding.bind_cpu_input(name, numbers)
    for port, numbers in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_ortvalue_output(port.name, onnxruntime.OrtValue.ortvalue_from_numpy(numbers))
    return median_seconds(lambda: session.run_with_iobinding(binding), 2)


def dense_layers(model: Path) -> list[Layer]:
    import onnx

    graph = onnx.load(model).graph
    kinds = [node.op_type for node in graph.node]
    if kinds != ["Gemm", "Relu"] * (len(kinds) // 2) + ["Gemm"] or any(node.attribute for node in graph.node):
        sys.exit(f"{model}: on a GPU this peer takes only plain Gemm nodes with Relu between them")
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    return [(weights[node.input[1]], weights[node.input[2]]) for node in graph.node[::2]]


def time_one_way(layers: list[Layer], rows: int, half: bool, padded: bool, transposed: bool) -> float:
    """PyTorch with ReLU fused into the GEMM, in a CUDA graph. Padding the rows is not timed."""
    import torch

    def on_gpu(numbers: NDArray[np.float32], multiples: tuple[int, ...]) -> torch.Tensor:
        padding = [(0, -size % step if padded else 0) for size, step in zip(numbers.shape, multiples, strict=True)]
        return torch.tensor(np.pad(numbers, padding), device="cuda", dtype=torch.half if half else torch.float)

    batch = on_gpu(np.random.default_rng(1).random((rows, len(layers[0][0])), np.float32), (1, 16))
    steps = [16] * len(layers) + [8]
    dense = [(on_gpu(w, (steps[i], steps[i + 1])), on_gpu(b, (steps[i + 1],))) for i, (w, b) in enumerate(layers)]
    if transposed:
        dense = [(weights.T.contiguous().T, biases) for weights, biases in dense]

    def call() -> None:
        seen = batch
        for weights, biases in dense[:-1]:
            seen = torch._addmm_activation(biases, seen, weights)
        torch.addmm(dense[-1][1], seen, dense[-1][0])

    calls = 20
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()

    def turn() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return median_seconds(turn, 0.2) / calls


def time_pytorch(model: Path, rows: int, half: bool) -> float:
    """FP32 means true FP32 here, which is PyTorch's default: TF32 would miss the tolerance."""
    layers = dense_layers(model)
    return min(time_one_way(layers, rows, half, *way) for way in itertools.product((False, True), repeat=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("precision", choices=["f16", "f32"])
    parser.add_argument("backend")
    given = parser.parse_args()
    if given.backend == "cuda":
        print(time_pytorch(given.model, given.rows, given.precision == "f16"))
    else:
        print(time_onnx_runtime(given.model, given.rows))


if __name__ == "__main__":
    main()
