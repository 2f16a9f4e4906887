#!/usr/bin/env python3
"""The peers of `beambench speed infer --peer`: ONNX Runtime on one CPU thread, or PyTorch at its best on a GPU.

It takes MODEL ROWS PRECISION BACKEND, once or several times, and prints the seconds of a call for each.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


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
    return median_seconds(lambda: session.run_with_iobinding(binding), 1)


class InPyTorch:
    """A graph as the fastest calls of PyTorch that we know. It has the operators that the suite uses.

    `padded` fills dense layers up to a multiple of 16, `turned` transposes their weights and puts an image's channels
    last, and `fused` takes the calls that include Relu or attention. Padding and turning the input are not timed.
    """

    def __init__(self, graph: Any, rows: int, half: bool, padded: bool, turned: bool, fused: bool) -> None:
        import onnx
        import torch

        self.nodes, self.padded, self.turned, self.fused = list(graph.node), padded, turned, fused
        self.options = [{a.name: onnx.helper.get_attribute_value(a) for a in node.attribute} for node in self.nodes]
        self.prepared: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self.width = 0
        kind = torch.half if half else torch.float
        self.given: dict[str, Any] = {}
        for each in graph.initializer:
            numbers = onnx.numpy_helper.to_array(each)
            is_list = numbers.dtype.kind == "i" or numbers.ndim == 0
            self.given[each.name] = numbers.tolist() if is_list else torch.tensor(numbers, device="cuda", dtype=kind)
        shape = [axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim[1:]]
        if padded and self.nodes[0].op_type == "Gemm":
            shape[0] += -shape[0] % 16
        batch = torch.rand((rows, *shape), device="cuda", dtype=kind)
        self.given[graph.input[0].name] = self.laid_out(batch) if self.nodes[0].op_type == "Conv" else batch

    def laid_out(self, image: Any) -> Any:
        """A waveform becomes an image of one line, as it does inside PyTorch."""
        import torch

        image = image.unsqueeze(2) if image.dim() == 3 else image
        return image.contiguous(memory_format=torch.channels_last) if self.turned else image

    def follows(self, place: int, *kinds: str) -> bool:
        return tuple(node.op_type for node in self.nodes[place + 1 : place + 1 + len(kinds)]) == kinds

    def dense(self, place: int, x: Any, weights: Any, biases: Any) -> tuple[Any, int]:
        import torch

        self.width = weights.shape[1]
        if place not in self.prepared:
            more = -self.width % 16 if self.padded else 0
            weights = torch.nn.functional.pad(weights, (0, more, 0, x.shape[-1] - weights.shape[0]))
            weights = weights.T.contiguous().T if self.turned else weights
            self.prepared[place] = weights, torch.nn.functional.pad(biases, (0, more))
        weights, biases = self.prepared[place]
        if self.follows(place, "Relu"):
            return torch._addmm_activation(biases, x, weights), 1
        return torch.nn.functional.linear(x, weights.T, biases), 0

    def convolution(self, place: int, x: Any, weights: Any, biases: Any) -> tuple[Any, int]:
        import torch

        if place not in self.prepared:
            self.prepared[place] = self.laid_out(weights), biases
        pads = self.options[place]["pads"]
        pads = [0, *pads[: len(pads) // 2]][-2:]
        if self.fused and self.follows(place, "Relu"):
            return torch.cudnn_convolution_relu(x, *self.prepared[place], [1, 1], pads, [1, 1], 1), 1
        return torch.nn.functional.conv2d(x, *self.prepared[place], padding=pads), 0

    def step(self, place: int, seen: dict[str, Any]) -> tuple[Any, int]:
        """Gives a node's result, and the number of further nodes that it includes."""
        import torch

        functional = torch.nn.functional
        kind, options = self.nodes[place].op_type, self.options[place]
        x, *more = (seen[name] for name in self.nodes[place].input)
        if kind == "Gemm" and not options:
            return self.dense(place, x, *more)
        if kind == "Conv" and set(options) == {"pads"}:
            return self.convolution(place, x, *more)
        if kind == "MatMul" and self.follows(place, "Add"):
            return self.dense(place, x, more[0], seen[self.nodes[place + 1].input[1]])[0], 1
        if kind == "MatMul" and self.fused and self.follows(place, "Mul", "Softmax", "MatMul"):
            scale, values = (seen[self.nodes[place + n].input[1]] for n in (1, 3))
            return functional.scaled_dot_product_attention(x, more[0].mT, values, scale=scale), 3
        plain: dict[str, Callable[[], Any]] = {
            "Add": lambda: x + more[0],
            "Flatten": lambda: x.flatten(1),
            "Gelu": lambda: functional.gelu(x),
            "LayerNormalization": lambda: functional.layer_norm(x, x.shape[-1:], *more),
            "MatMul": lambda: x @ more[0],
            "MaxPool": lambda: functional.max_pool2d(x, [1, *options["kernel_shape"]][-2:]),
            "Mul": lambda: x * more[0],
            "ReduceMean": lambda: x.mean(more[0]),
            "Relu": lambda: x.relu_(),
            "Reshape": lambda: x.reshape(more[0]),
            "Sigmoid": lambda: x.sigmoid_(),
            "Slice": lambda: x.narrow(more[2][0], more[0][0], more[1][0] - more[0][0]),
            "Softmax": lambda: (x[:, : self.width] if x.dim() == 2 else x).softmax(-1),
            "Tanh": lambda: x.tanh_(),
            "Transpose": lambda: x.permute(options["perm"]),
        }
        if kind not in plain:
            sys.exit(f"on a GPU this peer cannot run the node '{self.nodes[place].name}' ({kind})")
        return plain[kind](), 0

    def call(self) -> None:
        seen = dict(self.given)
        place = 0
        while place < len(self.nodes):
            result, included = self.step(place, seen)
            place += included + 1
            seen[self.nodes[place - 1].output[0]] = result

    def seconds(self) -> float:
        """Times calls in a CUDA graph, as beambench does."""
        import torch

        calls = 20
        self.call()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(calls):
                self.call()

        def turn() -> None:
            graph.replay()
            torch.cuda.synchronize()

        return median_seconds(turn, 0.1) / calls


def time_pytorch(model: Path, rows: int, half: bool) -> float:
    """FP32 means true FP32 here: TF32 would miss the tolerance."""
    import onnx
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    graph = onnx.load(model).graph
    is_dense = graph.node[0].op_type == "Gemm"
    ways = itertools.product((False, True), repeat=2)
    return min(InPyTorch(graph, rows, half, is_dense and one, turned, one).seconds() for one, turned in ways)


def main() -> None:
    given = sys.argv[1:]
    if not given or len(given) % 4 != 0:
        sys.exit(__doc__)
    for model, rows, precision, backend in zip(*(given[i::4] for i in range(4)), strict=True):
        if backend == "cuda":
            print(time_pytorch(Path(model), int(rows), precision == "f16"))
        else:
            print(time_onnx_runtime(Path(model), int(rows)))


if __name__ == "__main__":
    main()
