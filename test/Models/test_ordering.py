"""Scans, sorts and scatters, alone and in models that must run as one CUDA graph."""

import os
import subprocess
import sys

import disc_ral
import numpy as np
import ordering_cases
import stand_in
import torch
from test_onnx_ops import Model, normal
from torch import nn

DYNAMIC = torch.export.Dim.DYNAMIC


def test_ops_on_each_device_and_in_each_order(tmp_path):
    stand_in.require()
    options = stand_in.OPTIONS | {"device": "cpu,cuda"}
    library = disc_ral.compile(ordering_cases.source(), **options).save(tmp_path)

    def run(device, order="forward"):
        driver = {"DISC_RAL_CUDA_DRIVER": "standin", "DISC_RAL_STANDIN_ORDER": order}
        command = [sys.executable, ordering_cases.__file__, library, device]
        return subprocess.check_output(command, env=os.environ | driver)

    run("cpu")
    assert run("cuda") == run("cuda", "reverse")


class Step(nn.Module):
    """What a decoder does around its layers."""

    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(11, 8), nn.Embedding(40, 8)
        self.norm, self.head = nn.LayerNorm(8), nn.Linear(8, 4000)

    def forward(self, ids, mask, keys, values, slots):
        length = ids.shape[1]
        torch._assert_async((ids != 10).all(), "a token is reserved")
        x = self.norm(self.tokens(ids) + self.positions(mask.cumsum(1) * mask))
        keys = keys.index_copy(1, slots, x * length**-0.5)
        values = values.slice_scatter(x, 1, 2, 2 + length)
        odds, best = self.head(x[:, -1] + keys.var(1)).softmax(-1).topk(5)
        counts = x.new_zeros(11, 8).index_add(0, ids.flatten(), x.flatten(0, 1))
        ramp = torch.arange(length, dtype=torch.float32) / length
        return best, odds.cumsum(1), keys, values, counts, x.sort(1)[0], ramp


def test_a_decoding_step_is_one_graph(assert_close, tmp_path):
    def draw(batch, length):
        ids, mask = (torch.randint(high, (batch, length)) for high in (10, 2))
        keys, values = torch.randn(2, batch, 32, 8).unbind()
        return ids, mask, keys.clone(), values.clone(), torch.randperm(32)[:length]

    torch.manual_seed(0)
    model = Step().requires_grad_(False)
    batch, length = torch.export.Dim("batch"), torch.export.Dim("length", max=29)
    shapes = ({0: batch, 1: length},) * 2 + ({0: batch},) * 2 + ({0: length},)
    program = disc_ral.from_torch(model, draw(2, 5), dynamic_shapes=shapes)
    inputs = draw(3, 19)
    for results in program(*inputs), stand_in.replay_again(program, tmp_path, *inputs):
        for result, wanted in zip(results, model(*inputs), strict=True):
            assert_close(result, wanted)


def test_an_onnx_decoding_step_is_one_graph(tmp_path):
    inputs = (
        "float[1, 3, 32] x, float[1, 1, P, 16] past, int64[1, T] mask, int32[1] last"
    )
    nodes = """
        _lengths = Shape<start = 1>(mask)  _total = Cast<to = 6>(_lengths)
        _k = MatMul(x, w)
        _y, keys, _values = com.microsoft.GroupQueryAttention<num_heads = 2,
            kv_num_heads = 1>(x, _k, _k, past, past, last, _total)
        top, places = TopK<axis = 1>(_y, two)
        most = ArgMax<axis = 2, select_last_index = 1>(_y)
        before = CumSum<exclusive = 1, reverse = 1>(mask, one)
        sums = ScatterElements<axis = 2, reduction = "add">(x, places, top)
        _scalar = Squeeze(_total)  _end = Cast<to = 1>(_scalar)
        steps = Range(half, _end, half)
        larger = Resize<mode = "linear">(past, , scales)
    """
    weights = {
        "w": normal(32, 16) / 8,
        "one": 1,
        "two": [2],
        "half": np.float32(0.5),
        "scales": np.float32([1, 1, 1.5, 1]),
    }
    model = Model(tmp_path / "model.onnx", inputs, nodes, **weights)
    data = normal(1, 3, 32), normal(1, 1, 4, 16), np.ones((1, 7), "i8"), np.int32([6])
    model.check(*data)
    results = stand_in.replay_again(model.program, tmp_path, *data)
    for result, wanted in zip(results, model(*data), strict=True):
        np.testing.assert_allclose(result, wanted, 1e-4, 1e-5)
