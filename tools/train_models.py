#!/usr/bin/env python3
"""Trains the bench's two networks on the truth of its generators. It needs numpy and onnx.

tools/train_models.py build/bin/beambench resources/models [pileup|tpc]
"""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[np.float32]
# The loss's slope at each output, from the outputs and their truth.
Slope = Callable[[Array, Array], Array]

BATCH = 256
# Tests and documents use seeds below this one.
FIRST_SEED = 1000


def generate(program: Path, study: str, cases: list[list[str]]) -> tuple[Array, Array]:
    features, truth = [], []
    for seed, case in enumerate(cases, FIRST_SEED):
        with tempfile.TemporaryDirectory() as folder:
            where = ["--out", folder, "--db", f"{folder}/bench.sqlite"]
            command = [str(program), "study", study, "--seed", str(seed), *where, *case]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            features.append(np.load(f"{folder}/features.npy"))
            truth.append(np.load(f"{folder}/truth.npy"))
    return np.concatenate(features), np.concatenate(truth)


def gradients(parameters: list[Array], rows: Array, truth: Array, slope: Slope) -> list[Array]:
    """Runs dense layers with ReLU between them. The parameters are weights and biases in turn."""
    seen = [rows]
    for weights, biases in zip(parameters[:-2:2], parameters[1:-2:2], strict=True):
        seen.append(np.maximum(seen[-1] @ weights + biases, 0))
    back = slope(seen[-1] @ parameters[-2] + parameters[-1], truth) / len(rows)
    found: list[Array] = []
    for layer in reversed(range(len(seen))):
        found = [(seen[layer].T @ back).astype(np.float32, copy=False), back.sum(0), *found]
        if layer > 0:
            back = (back @ parameters[2 * layer].T) * (seen[layer] > 0)
    return found


def train(rows: Array, truth: Array, hidden: list[int], slope: Slope, epochs: int) -> list[Array]:
    """Adam, with a learning rate that falls to 0. The inputs' scaling ends up in the first layer."""
    random = np.random.default_rng(1)
    centre, spread = rows.mean(0), np.maximum(rows.std(0), 0.1)
    parameters: list[Array] = []
    for width, height in itertools.pairwise([rows.shape[1], *hidden, truth.shape[1]]):
        parameters += [random.normal(0, width**-0.5, (width, height)).astype(np.float32), np.zeros(height, np.float32)]
    means = [np.zeros_like(each) for each in parameters]
    squares = [np.zeros_like(each) for each in parameters]
    steps = epochs * len(rows) // BATCH
    for step in range(steps):
        chosen = random.integers(len(rows), size=BATCH)
        rate = 2e-3 * min(step / 1000, 1 - step / steps)
        found = gradients(parameters, (rows[chosen] - centre) / spread, truth[chosen], slope)
        for parameter, mean, square, gradient in zip(parameters, means, squares, found, strict=True):
            # The tiny term keeps a dead unit's averages out of the denormal range, which is slow.
            mean += 0.1 * (gradient + 1e-15 - mean)
            square += 0.002 * (gradient * gradient + 1e-16 - square)
            parameter -= rate * (mean / np.sqrt(square) + 0.02 * parameter)
    parameters[0] /= spread[:, None]
    parameters[1] -= centre @ parameters[0]
    return parameters


def save(parameters: list[Array], last: str | None, path: Path) -> None:
    steps = [("Gemm", [f"p{i}", f"p{i + 1}"]) for i in range(0, len(parameters), 2)]
    steps = [step for dense in steps for step in (("Relu", []), dense)][1:] + ([(last, [])] if last else [])
    names = ["features", *(f"t{i}" for i in range(1, len(steps))), "results"]
    nodes = [helper.make_node(kind, [names[i], *more], [names[i + 1]]) for i, (kind, more) in enumerate(steps)]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", size])]
        for name, size in (("features", len(parameters[0])), ("results", len(parameters[-1])))
    )
    weights = [numpy_helper.from_array(each, f"p{i}") for i, each in enumerate(parameters)]
    graph = helper.make_graph(nodes, path.stem, inputs, outputs, weights)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)


def train_pileup(program: Path, folder: Path) -> None:
    def slope(logits: Array, truth: Array) -> Array:
        scores: Array = (1 + np.tanh(logits / 2)) / 2
        return scores - truth

    # Short, crowded fills have far more pile-up for their samples. Each seed is another detector.
    crowded = ["--fills", "30", "--set", "crate.samples=80000", "--set", "beam.positrons_per_fill=1500"]
    cases = [[*crowded, "--set", f"calo.islands={form}"] for form in ("whole", "whole", "truncated")] * 16
    rows, truth = generate(program, "pileup", cases)
    save(train(rows, truth, [64, 32], slope, epochs=30), "Sigmoid", folder / "pileup.onnx")


def train_tpc(program: Path, folder: Path) -> None:
    def slope(outputs: Array, truth: Array) -> Array:
        clipped: Array = np.clip(outputs - truth, -0.1, 0.1)
        return clipped

    rows, truth = generate(program, "tpc", [["--clusters", "200000"]] * 4)
    centre, spread = truth.mean(0), truth.std(0)
    parameters = train(rows, (truth - centre) / spread, [128, 128], slope, epochs=25)
    parameters[-2:] = parameters[-2] * spread, parameters[-1] * spread + centre
    save(parameters, None, folder / "tpc.onnx")


def main() -> None:
    trainers = {"pileup": train_pileup, "tpc": train_tpc}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="beambench")
    parser.add_argument("folder", type=Path, help="for the ONNX files")
    parser.add_argument("network", nargs="?", choices=trainers, help="both by default")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in [arguments.network] if arguments.network else trainers:
        trainers[name](arguments.program.resolve(), arguments.folder)


if __name__ == "__main__":
    main()
