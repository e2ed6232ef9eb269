"""An ONNX model's inputs and outputs by their names, against ONNX Runtime."""

import subprocess

import disc_ral
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from stand_in import RUNNER

ODD = '/a "b"}\n%c/é:0'
FEED = {ODD: np.float32([1, 2]), "input.1": np.float32([10, 40])}


def make(inputs=tuple(FEED), outputs=("1st", ODD, "class", "1st")):
    """One output is an input, and another is listed twice."""
    nodes = [
        helper.make_node("Sub", inputs, ["1st"]),
        helper.make_node("Mul", ["1st", "w"], ["class"]),
    ]
    weight = onnx.numpy_helper.from_array(np.float32([2, 3]), "w")
    inputs, outputs = (
        [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [2]) for n in names]
        for names in (["w", *inputs], outputs)
    )
    graph = helper.make_graph(nodes, "g", inputs, outputs, [weight])
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets)


@pytest.fixture(scope="module")
def program():
    return disc_ral.from_onnx(make())


@pytest.fixture(scope="module")
def expected():
    session = onnxruntime.InferenceSession(make().SerializeToString())
    names = ["1st", ODD, "class"]
    return dict(zip(names, session.run(names, FEED), strict=True))


def test_python_takes_and_gives_names(program, expected):
    mine = np.zeros(2, np.float32)
    found = program.main.by_name(**dict(reversed(FEED.items())), out={"class": mine})
    np.testing.assert_equal(found, {**expected, 3: expected["1st"]})
    assert found["class"] is mine


def test_disc_run_takes_and_gives_names(program, expected, tmp_path):
    np.savez(tmp_path / "in.npz", **dict(reversed(FEED.items())))
    command = [RUNNER, program.save(tmp_path), "--input=in.npz", "--output=out.npz"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with np.load(tmp_path / "out.npz") as archive:
        np.testing.assert_equal(dict(archive), {**expected, "arr_3": expected["1st"]})


def test_names_that_an_entry_cannot_have():
    program = disc_ral.from_onnx(make(["a\0b", "c"], ["1st"]))
    assert program(*FEED.values()).tolist() == [-9, -38]
    serialized = make(["zzzz", "c"], ["1st"]).SerializeToString()
    model = onnx.ModelProto.FromString(serialized.replace(b"zzzz", b"z\xff\xfez"))
    assert disc_ral.from_onnx(model)(*FEED.values()).tolist() == [-9, -38]
    with pytest.raises(disc_ral.CompileError, match="2 inputs called 'c'"):
        disc_ral.from_onnx(make(["c", "c"], ["1st"]))
