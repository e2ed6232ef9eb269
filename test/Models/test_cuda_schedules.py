"""The kernels that imported models get on a GPU, as the stand-in counts them."""

import json

import disc_ral
import numpy as np
import onnx
import pytest
import stand_in
import torch
from onnx.reference import ReferenceEvaluator

DYNAMIC = torch.export.Dim.DYNAMIC


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns a program's result, and its launches."""
    stand_in.require()
    counts = tmp_path / "counts"
    monkeypatch.setenv("DISC_RAL_STANDIN_COUNTS", str(counts))

    def run_program(program, *inputs):
        result = stand_in.run(program, tmp_path, *inputs)
        return result, [json.loads(line) for line in counts.read_text().splitlines()]

    return run_program


class Attention(torch.nn.Module):
    def forward(self, q, k, v, padding):
        new, length = q.shape[2], k.shape[2]
        seen = torch.arange(length) <= torch.arange(new)[:, None] + (length - new)
        mask = seen & padding[:, None, None]
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(q, k, v, mask, enable_gqa=True)


@pytest.mark.parametrize(
    ("queries", "keys", "kernels"),
    [(70, 70, ["attention"]), (1, 600, ["map", "attention", "attention"])],
)
def test_attention_of_halves_stores_no_scores(queries, keys, kernels, run):
    torch.manual_seed(0)
    q, k, v = (
        torch.randn(2, h, n, 32).half() for h, n in ((4, queries), (2, keys), (2, keys))
    )
    # In the second batch, a query at the first position sees no key.
    padding = torch.arange(keys) >= torch.tensor([[0], [1]])
    shapes = [
        {2: DYNAMIC} if queries > 1 else {},
        {2: DYNAMIC},
        {2: DYNAMIC},
        {1: DYNAMIC},
    ]
    inputs = q, k, v, padding
    program = disc_ral.from_torch(
        Attention(), inputs, dynamic_shapes=shapes, **stand_in.OPTIONS
    )
    result, launches = run(program, *(x.numpy() for x in inputs))
    expected = Attention()(q.double(), k.double(), v.double(), padding)
    np.testing.assert_allclose(result, expected, atol=3e-3)
    # The mask of a single query is stored, which takes linear memory.
    assert [each["kernel"].split("_")[0] for each in launches] == kernels
    assert any(each["tensor_ops"] for each in launches)


def test_attention_without_keys_or_with_dropout():
    class Plain(torch.nn.Module):
        dropout = 0.0

        def forward(self, q, k):
            attend = torch.nn.functional.scaled_dot_product_attention
            return attend(q, k, k, dropout_p=self.dropout)

    model, q, none = Plain(), torch.ones(1, 2, 3, 8), torch.ones(1, 2, 0, 8)
    result = disc_ral.from_torch(model, (q, none))(q.numpy(), none.numpy())
    np.testing.assert_array_equal(result, np.zeros(q.shape))
    model.dropout = 0.5
    with pytest.raises(disc_ral.CompileError, match="random"):
        disc_ral.from_torch(model, (q, q + 1))


def test_onnx_attention_stores_no_scores(run, tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 24]>
        g (float[1, 2, n, 16] x, bool[n, n] mask) => (float[1, 2, n, 16] y) {
            y = Attention(x, x, x, mask)
        }"""
    )
    onnx.save(model, path := tmp_path / "model.onnx")
    rng = np.random.default_rng(0)
    x, mask = rng.standard_normal((1, 2, 40, 16), "f4"), rng.random((40, 40)) < 0.5
    mask[3] = False
    (expected,) = ReferenceEvaluator(model).run(None, {"x": x, "mask": mask})
    result, launches = run(disc_ral.from_onnx(path, **stand_in.OPTIONS), x, mask)
    np.testing.assert_allclose(result, expected, atol=1e-5)
    kinds = {each["kernel"].split("_")[0] for each in launches}
    assert "attention" in kinds and "matmul" not in kinds


QUANTIZED = {
    "(uint8[5, 96] x, int8[96, 40] w, uint8 p, int8[40] q) => (int32[5, 40] y)"
    "{ y = MatMulInteger(x, w, p, q) }": [(5, 96), (96, 40), (), (40,)],
    "(uint8[1, 16, 6, 7] x, int8[24, 16, 3, 3] w) => (int32[1, 24, 3, 4] y)"
    "<uint8 p = {200}>"
    "{ y = ConvInteger<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w, p) }": [
        (1, 16, 6, 7),
        (24, 16, 3, 3),
    ],
}


@pytest.mark.parametrize("graph", QUANTIZED, ids=["matmul", "conv"])
def test_zero_points_leave_bytes_to_tensor_cores(graph, run, tmp_path):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 18]> g {graph}'
    )
    onnx.save(model, path := tmp_path / "model.onnx")
    rng = np.random.default_rng(0)
    inputs = [
        np.asarray(rng.integers(-128, 128, shape)).astype("ui"[i % 2] + "1")
        for i, shape in enumerate(QUANTIZED[graph])
    ]
    feeds = dict(zip("xwpq", inputs, strict=False))
    # With AVX2, ONNX Runtime saturates the sums of such bytes.
    (expected,) = ReferenceEvaluator(model).run(None, feeds)
    result, launches = run(disc_ral.from_onnx(path, **stand_in.OPTIONS), *inputs)
    np.testing.assert_array_equal(result, expected)
    assert any(launch["tensor_ops"] for launch in launches)
