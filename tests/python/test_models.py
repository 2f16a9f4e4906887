"""Models with a free batch size, held against ONNX Runtime."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper, parser
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, neural_network, pipeline, preprocessing

import beambench

RANDOM = np.random.default_rng(1)


def noise(*shape):
    return RANDOM.normal(0, 0.6, shape).astype(np.float32)


def model_of(op, inputs, outputs=1, opset=18, **attributes):
    """One node. An input that is a tuple is data with that shape of a row, and any other is a constant."""
    names = ["" if given is None else f"in{i}" for i, given in enumerate(inputs)]
    data = {name: given for name, given in zip(names, inputs, strict=True) if isinstance(given, tuple)}
    results = [f"out{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, **attributes)],
        op,
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *row]) for name, row in data.items()],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [
            numpy_helper.from_array(np.asarray(given), name)
            for name, given in zip(names, inputs, strict=True)
            if name and name not in data
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    return model, {name: noise(7, *row) for name, row in data.items()}


def expect_as_runtime(model, inputs):
    with open("model.onnx", "wb") as file:
        file.write(model.SerializeToString())
    expected = onnxruntime.InferenceSession("model.onnx").run(None, inputs)
    for backend in ("reference", "cpu"):
        found = beambench.Model("model.onnx", backend=backend)(**inputs)
        for ours, theirs in zip(found.values() if isinstance(found, dict) else [found], expected, strict=True):
            theirs = np.array([list(row.values()) for row in theirs] if isinstance(theirs, list) else theirs, float)
            assert ours.size == theirs.size
            assert np.abs(ours.ravel() - theirs.ravel()).max() <= 2e-5 * np.abs(theirs).max()


NODES = [
    model_of("AveragePool", [(2, 7, 6)], kernel_shape=[3, 2], strides=[2, 3], pads=[1, 0, 1, 1], ceil_mode=1),
    model_of(
        "AveragePool", [(2, 8)], opset=19, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1
    ),
    model_of("MaxPool", [(3, 9)], kernel_shape=[2], dilations=[2], strides=[2]),
    model_of("MaxPool", [(3, 5, 5)], kernel_shape=[2, 2], strides=[2, 2], auto_pad="SAME_UPPER"),
    model_of("GlobalMaxPool", [(3, 4, 2)]),
    model_of("Pad", [(3, 4), [0, -1, 2, 0, 1, 3]], mode="reflect"),
    model_of("Pad", [(3, 4), [2, 3], None, [-1]], opset=19, mode="wrap"),
    model_of("Pad", [(3, 4)], opset=10, pads=[0, 1, 0, 0, 0, -2], value=2.5),
    model_of("Slice", [(6, 5), [-2, 1], [-100, 2**62], [1, 2], [-2, 3]]),
    model_of("Slice", [(6, 5)], opset=9, starts=[0, 1], ends=[2**40, -1]),
    model_of("Split", [(7, 2)], 3, axis=1, num_outputs=3),
    model_of("Split", [(7, 2)], 2, opset=11, axis=-2, split=[2, 5]),
    model_of("Squeeze", [(1, 3, 1)], opset=11, axes=[-1]),
    model_of("Unsqueeze", [(3,), [3, 1]]),
    model_of("Gather", [(4, 5), [[3, -1], [0, 0]]], axis=1),
    model_of("Expand", [(1, 3), [1, 4, 3]]),
    model_of("Tile", [(2, 3), [1, 2, 3]]),
    model_of("Trilu", [(4, 5), 1], upper=0),
    model_of("TopK", [(6, 3), [2]], 2, axis=1, largest=0),
    model_of("ArgMin", [(6, 3)], axis=1, keepdims=0),
    model_of("ReduceMean", [(6, 3), [1]], keepdims=0),
    model_of("ReduceLogSumExp", [(6, 3, 2), [1, 3]]),
    model_of("LogSoftmax", [(4, 3)], opset=11, axis=1),
    model_of("Clip", [(9,)], opset=10, min=-0.2),
    model_of("PRelu", [(3, 4), noise(3, 1)]),
    model_of("Gelu", [(9,)], opset=20),
    model_of("Gelu", [(9,)], opset=20, approximate="tanh"),
    model_of("Mish", [(9,)]),
    model_of("RMSNormalization", [(3, 4), noise(4)], opset=23),
    model_of("InstanceNormalization", [(3, 4), noise(3), noise(3)]),
    model_of("Einsum", [(3, 4), noise(4, 2, 5)], equation="abc,cde->abde"),
    model_of("Einsum", [(3, 2, 5), (4, 2, 5)], equation="...ecd, ...bcd -> ...cbe"),
    model_of("QuantizeLinear", [(3, 4), np.float32([0.1, 0.002, 1]), np.int8([0, 3, -9])]),
    model_of("Conv", [(2, 5, 19), noise(7, 2, 3, 3), noise(7)], pads=[1, 1, 1, 1]),
    model_of("Conv", [(4, 6, 16), noise(6, 2, 2, 1)], group=2, dilations=[2, 1]),
    model_of("Conv", [(3, 40, 9), noise(5, 3, 3, 3)], strides=[2, 2]),
    model_of("ConvTranspose", [(4, 3, 5), noise(4, 3, 3, 2), noise(6)], group=2, strides=[2, 3], pads=[1, 0, 0, 3]),
    model_of("ConvTranspose", [(2, 5), noise(2, 3, 3)], strides=[2], auto_pad="SAME_LOWER"),
    model_of("Resize", [(2, 3, 4), None, np.float32([1, 1, 2.5, 0.5])], mode="linear"),
    model_of("Resize", [(2, 3, 4), np.float32([1, 1, 2, 3])], opset=10),
    model_of("DepthToSpace", [(8, 2, 3)], blocksize=2, mode="CRD"),
    model_of("CumSum", [(3, 4), 1], reverse=1),
]


@pytest.mark.parametrize(("model", "inputs"), NODES, ids=[model.graph.name for model, _ in NODES])
def test_an_operator_keeps_rows_apart(model, inputs):
    expect_as_runtime(model, inputs)


@pytest.mark.parametrize(
    ("op", "gates", "attributes"),
    [
        ("RNN", 1, {}),
        ("GRU", 3, {}),
        ("GRU", 3, {"linear_before_reset": 1}),
        ("LSTM", 4, {}),
        ("LSTM", 4, {"clip": 0.5}),
    ],
)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_a_recurrent_layer_takes_sequences_of_several_lengths(op, gates, attributes, direction):
    ways = 2 if direction == "bidirectional" else 1
    weights = [noise(ways, gates * 4, 3), noise(ways, gates * 4, 4), noise(ways, gates * 8)]
    model, inputs = model_of(op, [(5, 3), *weights], hidden_size=4, direction=direction, **attributes)
    graph = model.graph
    layer = graph.node.pop()
    layer.input[0], layer.output[0] = "by_step", "states"
    layer.input.append("lengths")
    layer.output.append("last")
    graph.input.append(helper.make_tensor_value_info("lengths", TensorProto.INT32, ["rows"]))
    graph.output.append(helper.make_empty_tensor_value_info("out1"))
    graph.node.extend(
        [
            helper.make_node("Transpose", ["in0"], ["by_step"], perm=[1, 0, 2]),
            layer,
            helper.make_node("Transpose", ["states"], ["out0"], perm=[2, 0, 1, 3]),
            helper.make_node("Transpose", ["last"], ["out1"], perm=[1, 0, 2]),
        ]
    )
    expect_as_runtime(model, {**inputs, "lengths": np.int32([5, 1, 3, 5, 2, 4, 5])})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("learner", "classes"),
    [
        (ensemble.GradientBoostingClassifier(n_estimators=9), 2),
        (ensemble.GradientBoostingClassifier(n_estimators=9), 3),
        (ensemble.RandomForestClassifier(9, min_samples_leaf=5, random_state=1), 2),
        (ensemble.RandomForestClassifier(9, min_samples_leaf=5, random_state=1), 3),
        (ensemble.RandomForestRegressor(9, random_state=1), 9),
        (linear_model.LogisticRegression(), 2),
        (linear_model.LogisticRegression(), 3),
        (linear_model.Ridge(), 9),
        (neural_network.MLPClassifier([8], max_iter=20, random_state=1), 2),
        (neural_network.MLPClassifier([8], max_iter=20, random_state=1), 3),
    ],
    ids=lambda value: value if isinstance(value, int) else type(value).__name__,
)
def test_a_pipeline_of_scikit_learn_gives_its_classes_and_scores(learner, classes):
    rows, others = np.random.default_rng(2).normal(1, 2, (2, 300, 4)).astype(np.float32)
    labels = 11 + 2 * (np.abs(rows[:, 0] + rows[:, 1] * rows[:, 2] / 4).astype(int) % classes)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), preprocessing.Normalizer(), learner)
    expect_as_runtime(to_onnx(steps.fit(rows, labels), rows[:1]), {"X": others})


def test_named_arrays_reach_their_inputs():
    model, inputs = model_of("Sub", [(2,), (2,)])
    Path("model.onnx").write_bytes(model.SerializeToString())
    np.savez_compressed("named.npz", unused=["a"], in1=inputs["in1"], in0=np.asfortranarray(inputs["in0"]))
    np.savez("in_order.npz", inputs["in0"], inputs["in1"])
    for name in ("named.npz", "in_order.npz"):
        command = ["infer", "model.onnx", "--input", name, "--out", "y.npy", "--force"]
        subprocess.run([sys.executable, "-m", "beambench", *command], check=True)
        assert np.array_equal(np.load("y.npy"), inputs["in0"] - inputs["in1"])


def test_a_graph_network_gets_its_nodes_and_edges_whole():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        network (float[nodes, 3] x, int64[edges] senders, int64[edges, 3] receivers) => (float[nodes, 3] y) {
            y = ScatterElements <reduction = "add"> (x, receivers, messages)
            messages = Gather (x, senders)
        }""")
    edges = RANDOM.integers(0, 5, (2, 20))
    expect_as_runtime(model, {"x": noise(5, 3), "senders": edges[0], "receivers": np.repeat(edges[1, :, None], 3, 1)})


def test_rows_that_are_looked_up_through_the_whole_batch_still_stand_alone():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        network (float[rows, 4] x) => (float[rows] y) <int64 zero = {0}, int64 four = {4}, int64[1] flat = {-1}> {
            size = Size (x)
            starts = Range (zero, size, four)
            best = ArgMax <axis = 1, keepdims = 0> (x)
            places = Add (best, starts)
            all = Reshape (x, flat)
            y = Gather (all, places)
        }""")
    expect_as_runtime(model, {"x": noise(9, 4)})
    np.save("x.npy", noise(9, 4))
    command = [sys.executable, "-m", "beambench", "infer", "model.onnx", "--input", "x.npy", "--out", "y.npy", "--json"]
    assert json.loads(subprocess.check_output(command))["rows"] == 9


def test_a_loop_with_a_branch_is_written_out():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        network (double[1, 3] x) => (double[1, 3] y) <int64 turns = {4}, double limit = {2}> {
            y = Loop (turns, "", x) <body = turn (int64 i, bool go, double[1, 3] old) => (bool on, double[1, 3] new) {
                on = Identity (go)
                most = ReduceMax <keepdims = 0> (old)
                large = Greater (most, limit)
                new = If (large) <then_branch = halve () => (double[1, 3] half) { half = Div (old, limit) },
                                  else_branch = add () => (double[1, 3] sum) { sum = Add (old, x) }>
            }>
        }""")
    expect_as_runtime(model, {"x": np.array([[0.9, -1e9, 0.1]])})
    assert beambench.infer("model.onnx", [[0.9, 0, 0]]).dtype == np.float64


@pytest.mark.parametrize(
    ("mode", "levels"),
    [
        ("ROUND", [-4, -2, -2, 0, 2, 3]),
        ("floor", [-4, -3, -2, 0, 1, 3]),
        ("CEIL", [-4, -2, -1, 1, 2, 3]),
        ("DOWN", [-4, -2, -1, 0, 1, 3]),
        ("UP", [-4, -3, -2, 1, 2, 3]),
        ("HALF_UP", [-4, -3, -2, 0, 2, 3]),
        ("HALF_DOWN", [-4, -2, -1, 0, 1, 3]),
    ],
)
def test_qonnx_rounds_to_three_bits_as_asked(mode, levels):
    model, _ = model_of("Quant", [(6,), *np.float32([0.5, 0, 3])], signed=1, narrow=0, rounding_mode=mode)
    model.graph.node[0].domain = "qonnx.custom_op.general"
    Path("model.onnx").write_bytes(model.SerializeToString())
    assert (2 * beambench.infer("model.onnx", [[-9, -1.25, -0.75, 0.125, 0.75, 9]])).tolist() == [levels]


def test_trees_that_lead_in_a_circle_are_refused():
    rows = noise(50, 2)
    model = to_onnx(ensemble.RandomForestRegressor(1).fit(rows, rows[:, 0]), rows[:1])
    next(own for own in model.graph.node[0].attribute if own.name == "nodes_truenodeids").ints[0] = 0
    with open("circle.onnx", "wb") as file:
        file.write(model.SerializeToString())
    with pytest.raises(beambench.InputError, match="has a loop"):
        beambench.infer("circle.onnx", rows)
