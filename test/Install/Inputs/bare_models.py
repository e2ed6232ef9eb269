"""Runs one small network by the route that the argument names."""

import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import disc_ral
import numpy as np

random = np.random.default_rng(0)
x = random.standard_normal((5, 16), np.float32)
w = random.standard_normal((16, 8), np.float32)


def from_onnx() -> np.ndarray:
    import onnx

    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 20]>
        net (float[N, 16] x) => (float[N, 8] y) { p = MatMul(x, w) y = Tanh(p) }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
    onnx.save(model, "net.onnx")
    program = disc_ral.from_onnx("net.onnx")
    program.save("net")
    return program(x)


def make_module() -> Any:
    import torch

    layer = torch.nn.Linear(16, 8, bias=False)
    layer.weight.data = torch.tensor(w.T.copy())
    return torch.nn.Sequential(layer, torch.nn.Tanh()).eval()


def from_torch() -> np.ndarray:
    import torch

    return disc_ral.from_torch(make_module(), (torch.tensor(x),))(x)


def torch_compile() -> np.ndarray:
    import torch

    warnings.simplefilter("error", disc_ral.CompileWarning)
    compiled = torch.compile(make_module(), backend="disc_ral", fullgraph=True)
    with torch.no_grad():
        return compiled(torch.tensor(x)).numpy()


def disc_run() -> np.ndarray:
    np.savez_compressed("in.npz", x=x)
    (bundle,) = Path("net").glob("*.so")
    command = ["disc-run", bundle, "--input=in.npz", "--output=out.npz"]
    subprocess.run(command, check=True)
    return np.load("out.npz")["y"]


routes = {
    "onnx": from_onnx,
    "torch": from_torch,
    "torch.compile": torch_compile,
    "saved": lambda: disc_ral.load("net")(x),
    "npz": disc_run,
}
np.testing.assert_allclose(routes[sys.argv[1]](), np.tanh(x @ w), atol=1e-5)
print(f"{sys.argv[1]}: the results are right")
