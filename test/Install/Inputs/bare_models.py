"""Runs one small network from the source that the argument names."""

import sys

import disc_ral
import numpy as np

random = np.random.default_rng(0)
x = random.standard_normal((5, 16), np.float32)
w = random.standard_normal((16, 8), np.float32)


def from_onnx() -> disc_ral.Program:
    import onnx

    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 20]>
        net (float[N, 16] x) => (float[N, 8] y) { p = MatMul(x, w) y = Tanh(p) }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
    onnx.save(model, "net.onnx")
    program = disc_ral.from_onnx("net.onnx")
    program.save("net")
    return program


def from_torch() -> disc_ral.Program:
    import torch

    layer = torch.nn.Linear(16, 8, bias=False)
    layer.weight.data = torch.tensor(w.T.copy())
    network = torch.nn.Sequential(layer, torch.nn.Tanh()).eval()
    return disc_ral.from_torch(network, (torch.tensor(x),))


sources = {
    "onnx": from_onnx,
    "torch": from_torch,
    "saved": lambda: disc_ral.load("net"),
}
np.testing.assert_allclose(sources[sys.argv[1]]()(x), np.tanh(x @ w), atol=1e-5)
print(f"{sys.argv[1]}: the results are right")
