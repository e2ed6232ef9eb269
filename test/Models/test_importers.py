"""What both importers share: a process of their own, and the entry's signs."""

import os
import signal

import disc_ral
import numpy as np
import onnx
import pytest
import stand_in
import torch
from disc_ral.frontends._torch import linalg


class Largest(torch.nn.Module):
    def forward(self, x, y):
        return torch.maximum(x, y), y


class Waves(torch.nn.Module):
    def forward(self, x):
        x = x.sin()
        x = x.tanh()
        return x.cos()


def from_onnx(text, folder):
    header = '<ir_version: 8, opset_import: ["": 17]> model '
    onnx.save(onnx.parser.parse_model(header + text), folder / "model.onnx")
    return disc_ral.from_onnx(folder / "model.onnx")


@pytest.fixture(params=[signal.SIGSEGV, signal.SIGABRT])
def crash_on_tanh(request, monkeypatch):
    run = linalg.run

    def crash(module, pipeline):
        if "tanh" in module.get_asm().lower():
            os.kill(os.getpid(), request.param)
        run(module, pipeline)

    monkeypatch.setattr(linalg, "run", crash)
    return signal.strsignal(request.param)


def test_crash_names_the_op(crash_on_tanh):
    with pytest.raises(disc_ral.CompileError, match=f"tanh.*{crash_on_tanh}") as e:
        disc_ral.from_torch(Waves(), (torch.ones(3),))
    place = e.value.diagnostics[0]
    assert place.file == __file__
    assert place.line == Waves.forward.__code__.co_firstlineno + 2


def test_endless_lowering_is_ended(monkeypatch):
    def spin(module):
        while "tanh" in module.get_asm():
            pass

    monkeypatch.setattr(linalg, "lower", spin)
    monkeypatch.setattr(linalg, "_SECONDS", 0.1)
    with pytest.raises(disc_ral.CompileError, match="tanh.*does not finish"):
        disc_ral.from_torch(Waves(), (torch.ones(3),))


def test_crash_while_loading(monkeypatch, tmp_path):
    monkeypatch.setattr(onnx, "load", lambda *args, **kwargs: os.abort())
    with pytest.raises(disc_ral.CompileError, match="crashed: Abort"):
        from_onnx("(float[2] x) => (float[2] y) { y = Sin(x) }", tmp_path)


@pytest.mark.parametrize("own, other", [("uint8", "int8"), ("int8", "uint8")])
def test_integers_keep_their_signs(own, other, tmp_path):
    x, y = (np.array(values).astype(own) for values in ([40, 250], [200, 3]))
    program = disc_ral.from_torch(Largest(), (torch.tensor(x), torch.tensor(y)))
    copy = from_onnx(f"({own}[N] x) => ({own}[N] y) {{ y = Identity(x) }}", tmp_path)
    results = *program(x, y), copy(x), stand_in.run_again(program, tmp_path, x, y)
    largest = np.maximum(x, y)
    for result, expected in zip(results, (largest, y, x, largest), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)
    with pytest.raises(TypeError, match=f"got an array of {other}"):
        program(x.view(other), y)
    with pytest.raises(TypeError, match=f"got an array of {other}"):
        copy(x.view(other))
