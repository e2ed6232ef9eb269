import contextlib
import os
import pty
import subprocess
import sys

import disc_ral
import numpy as np
import onnx
import onnxruntime
import pytest
import stand_in
from onnx import parser

COMMAND = [sys.executable, "-m", "disc_ral.frontends"]
rng = np.random.default_rng(0)

CNN = """
<ir_version: 8, opset_import: ["": 13]>
cnn (float[N, 3, 9, 9] x) => (float[N, 5] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, filter, bias)
  b = Relu(a)
  c = MaxPool<kernel_shape = [3, 3], strides = [2, 2]>(b)
  d = Flatten(c)
  e = Gemm<transB = 1>(d, dense)
  y = Softmax(e)
}
"""


def save(text, path, **shapes):
    model = parser.parse_model(text)
    for name, shape in shapes.items():
        values = rng.normal(0, 0.2, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, path, save_as_external_data=True)
    return path


def run_peer(path, *inputs):
    session = onnxruntime.InferenceSession(path)
    names = [value.name for value in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))[0]


@pytest.fixture(scope="module")
def compiled_on_terminal(minilm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("minilm")
    reader, writer = pty.openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, minilm, "-o", folder], stderr=writer) as process:
        os.close(writer)
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert process.returncode == 0, shown
    return folder, shown


def test_command_makes_a_bundle(tmp_path, assert_close):
    shapes = {"filter": (8, 3, 3, 3), "bias": (8,), "dense": (5, 128)}
    path = save(CNN, tmp_path / "small.onnx", **shapes)
    flags = ["-o", tmp_path / "out", "--target-cpu", "generic"]
    done = subprocess.run([*COMMAND, path, *flags], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
    assert {"libsmall.so", "small.h", "small.o"} <= {*os.listdir(tmp_path / "out")}
    program = disc_ral.load(tmp_path / "out")
    assert program.target.cpu == "generic"
    x = rng.normal(size=(3, 3, 9, 9)).astype(np.float32)
    assert_close(program(x), run_peer(path, x))
    assert_close(
        stand_in.run_again(disc_ral.from_onnx(path), tmp_path, x), run_peer(path, x)
    )


def test_reshape_joins_dynamic_dimensions(tmp_path, assert_close):
    text = """
    <ir_version: 8, opset_import: ["": 18]>
    join (float[A, B, 4] x) => (float[C, 3] y) <int64[2] shape = {-1, 4}> {
      rows = Reshape(x, shape)
      y = MatMul(rows, dense)
    }
    """
    path = save(text, tmp_path / "join.onnx", dense=(4, 3))
    x = rng.normal(size=(2, 5, 4)).astype(np.float32)
    program = disc_ral.from_onnx(path)
    assert_close(program(x), run_peer(path, x))
    assert_close(stand_in.run_again(program, tmp_path, x), run_peer(path, x))


def test_minilm_takes_any_batch_and_length(minilm, compiled_on_terminal, assert_close):
    program = disc_ral.load(compiled_on_terminal[0])
    for shape in ((1, 1), (1, 128), (3, 45), (2, 512)):
        mask = np.ones(shape, np.int64)
        mask[-1, 1 + shape[1] // 2 :] = 0
        inputs = rng.integers(30522, size=shape), mask, rng.integers(2, size=shape)
        assert_close(program(*inputs), run_peer(minilm, *inputs))

    ones = np.ones((1, 4), np.int64)
    with pytest.raises(disc_ral.ExecutionError, match="out of the tensor's bounds"):
        program(ones * 40000, ones, ones)
    with pytest.raises(disc_ral.ExecutionError, match="size"):
        program(ones, np.ones((1, 5), np.int64), ones)


def test_terminal_shows_progress(compiled_on_terminal):
    _, shown = compiled_on_terminal
    assert b"\rmodel.onnx: compiling (" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_unsupported_op_is_named(tmp_path):
    text = """
    <ir_version: 8, opset_import: ["": 17, "acme": 1]>
    odd (float[2] x) => (float[2] y) { [third] y = acme.Frobnicate(x) }
    """
    with pytest.raises(disc_ral.CompileError, match="Frobnicate.*third"):
        disc_ral.from_onnx(save(text, tmp_path / "odd.onnx"))


@pytest.mark.parametrize("content", [b"", b"not a model", None])
def test_command_refuses_a_bad_file(content, tmp_path):
    path = tmp_path / "bad.onnx"
    if content is not None:
        path.write_bytes(content)
    command = [*COMMAND, path, "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("disc-compile-onnx: error: ")
    assert "bad.onnx" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--deps-file", "./m.onnx"], "is the same file as"),
        (["--diagnostics-file=m.data"], "is the same file as"),
        (["--deps-file", "m.h"], "is the same file as"),
        (["-o", "other"], "given more than once"),
        ([], "a file that is no bundle's"),
    ],
)
def test_command_loses_no_file(flags, message, tmp_path):
    model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    m (float[2] x) => (float[2] y) { y = Add(x, w) }
    """)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, "f"), "w"))
    external = {"save_as_external_data": True, "size_threshold": 0}
    onnx.save(model, tmp_path / "m.onnx", location="m.data", **external)
    (tmp_path / "m.h").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command = [*COMMAND, "m.onnx", "-o", ".", *flags]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
