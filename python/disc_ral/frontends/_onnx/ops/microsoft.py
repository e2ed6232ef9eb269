"""Ops of ONNX Runtime's own, which its quantizer and its model builder write."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ..code import F32, I64
from ..layout import concatenate, each, mark, narrow, pad, permute, reshape
from ..scalars import Number, Scalar, as_size, clamp, constant, require, select, unary
from ..tensors import Index, Tensor, compute, conform, convert, replaced, widen
from .elementwise import sigmoid
from .normalization import inverse_root, softmax
from .pooling import average_pool, global_average_pool
from .products import gemm, multiply, swap_last
from .quantization import dequantize, quantize
from .reductions import mean
from .registry import op

ADOPTED = {
    "DequantizeLinear": 21,
    "GatherND": 11,
    "Gelu": 20,
    "GridSample": 16,
    "Pad": 11,
    "QLinearConv": 10,
    "QuantizeLinear": 21,
    "Range": 11,
    "Trilu": 14,
}
"""The opset in which ONNX has an op of the same name and meaning."""


@op("com.microsoft.FusedMatMul", like=gemm)
def _fused_matmul(
    a: Tensor, b: Tensor, *, transBatchA: int = 0, transBatchB: int = 0, **options: Any
) -> Tensor:
    require(not (transBatchA or transBatchB), "transposing a batch is not supported")
    return gemm(a, b, **options)


def _quantized(
    function: Callable[..., Tensor], operands: Any, scale: Any, zero: Any = None
) -> Tensor:
    """Each operand is three inputs: its integers, its scale and its zero point."""
    reals = [dequantize(*operands[i : i + 3]) for i in range(0, len(operands), 3)]
    zero = zero or Tensor.listing([constant(0)], [], operands[0].dtype)
    return quantize(function(*reals), scale, zero)


def _elementwise(function: Callable[..., Scalar], count: int, *inputs: Any) -> Tensor:
    return _quantized(
        partial(each, function), inputs[: 3 * count], *inputs[3 * count :]
    )


op("com.microsoft.QLinearAdd")(partial(_elementwise, operator.add, 2))
op("com.microsoft.QLinearMul")(partial(_elementwise, operator.mul, 2))
op("com.microsoft.QLinearSigmoid")(partial(_elementwise, sigmoid, 1))


@op("com.microsoft.QLinearLeakyRelu")
def _leaky_relu(*inputs: Any, alpha: float = 0.01) -> Tensor:
    return _elementwise(lambda x: select(x < 0, x * alpha, x), 1, *inputs)


@op("com.microsoft.QLinearConcat")
def _concat(scale: Tensor, zero: Tensor, *operands: Tensor, axis: int) -> Tensor:
    return _quantized(lambda *xs: concatenate(xs, axis), operands, scale, zero)


def _pool(
    function: Callable[[Tensor], Tensor], inputs: Any, channels_last: int
) -> Tensor:
    require(not channels_last, "its attribute 'channels_last' is not supported")
    return _quantized(function, inputs[:3], *inputs[3:])


@op("com.microsoft.QLinearAveragePool", like=average_pool)
def _average_pool(*inputs: Any, channels_last: int = 0, **window: Any) -> Tensor:
    return _pool(partial(average_pool, **window), inputs, channels_last)


@op("com.microsoft.QLinearGlobalAveragePool")
def _global_average_pool(*inputs: Any, channels_last: int = 0) -> Tensor:
    return _pool(global_average_pool, inputs, channels_last)


@op("SimplifiedLayerNormalization", "com.microsoft.SimplifiedLayerNormalization")
def _rms_norm(
    x: Tensor,
    scale: Tensor,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Tensor:
    marks = mark(range(axis, 0 if axis < 0 else x.rank), x.rank)
    factor = inverse_root(mean(each(lambda v: v * v, x), marks), epsilon)
    return each(
        lambda v, f, s: (v * f * s.to(f.dtype)).to(scale.dtype), x, factor, scale
    )


@op("com.microsoft.SkipSimplifiedLayerNormalization")
def _skip_rms_norm(
    x: Tensor,
    skip: Tensor,
    scale: Tensor,
    bias: Any = None,
    *,
    epsilon: float = 1e-12,
    stash_type: int = 1,
) -> tuple[Tensor | None, ...]:
    sums = each(operator.add, x, skip)
    sums = each(operator.add, sums, bias) if bias else sums
    return _rms_norm(sums, scale, epsilon=epsilon), None, None, convert(sums, x.dtype)


def _split_heads(x: Tensor, heads: Scalar | int) -> Tensor:
    batch, length, width = x.shape
    return permute(reshape(x, [batch, length, heads, width / heads]), [0, 2, 1, 3])


def _join_heads(x: Tensor) -> Tensor:
    batch, heads, length, width = x.shape
    return reshape(permute(x, [0, 2, 1, 3]), [batch, length, heads * width])


def _rotate(
    x: Tensor, position: Callable[[Index], Scalar], cos: Tensor, sin: Tensor, pairs: int
) -> Tensor:
    """Turns the first features of each head, as neighbours if `pairs`."""
    half = cos.shape[1]
    require(half * 2 <= x.shape[3], "its tables are wider than a head")

    def element(i: Index) -> Scalar:
        j = clamp(i[3], 0, half * 2 - 1)
        is_first = j.remainder(2).eq(0) if pairs else j < half
        angle = [position(i), j / 2 if pairs else j.remainder(half)]
        gap = 1 if pairs else half
        other = x[[*i[:3], select(is_first, j + gap, j - gap)]] * sin[angle]
        turned = x[i] * cos[angle] + select(is_first, -other, other)
        return select(i[3].eq(j), turned.to(x.dtype), x[i])

    return compute(x.shape, element)


@op("com.microsoft.RotaryEmbedding")
def _rotary_embedding(
    x: Tensor,
    positions: Tensor,
    cos: Tensor,
    sin: Tensor,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1,
    is_packed_batching: int = 0,
) -> Tensor:
    require(scale == 1 and not is_packed_batching, "scales and packs are not supported")
    if rotary_embedding_dim:
        require(cos.shape[1] >= rotary_embedding_dim // 2, "its tables are too narrow")
        cos, sin = (narrow(t, 1, 0, rotary_embedding_dim // 2) for t in (cos, sin))
    y = (
        x
        if x.rank == 4
        else _split_heads(x, num_heads or x.shape[2] / cos.shape[1] / 2)
    )
    if positions.rank < 2:
        start = positions.item()
        y = _rotate(y, lambda i: start + i[2], cos, sin, interleaved)
    else:
        table = conform(positions, [y.shape[0], y.shape[2]])
        y = _rotate(y, lambda i: table[[i[0], i[2]]], cos, sin, interleaved)
    return y if x.rank == 4 else _join_heads(y)


@op("com.microsoft.GroupQueryAttention")
def _group_query_attention(
    query: Tensor,
    key: Any,
    value: Any,
    past_key: Tensor | None,
    past_value: Tensor | None,
    last_positions: Tensor,
    total_length: Tensor,
    cos: Any = None,
    sin: Any = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    scale: float = 0,
    softcap: float = 0,
    local_window_size: int = -1,
    do_rotary: int = 0,
    rotary_interleaved: int = 0,
    smooth_softmax: int = -1,
    causal: int = 1,
    qk_output: int = 0,
    qk_norm_epsilon: float = 1e-6,
    sliding_window_cache: int = 0,
    k_quant_type: str = "NONE",
    v_quant_type: str = "NONE",
) -> tuple[Tensor, ...]:
    """A model that ONNX Runtime has saved lists even the attributes that are off."""
    for name, is_off in {
        "smooth_softmax": smooth_softmax <= 0,
        "causal": causal == 1,
        "qk_output": not qk_output,
        "sliding_window_cache": not sliding_window_cache,
        "k_quant_type": k_quant_type == "NONE",
        "v_quant_type": v_quant_type == "NONE",
    }.items():
        require(is_off, f"this value of its attribute '{name}' is not supported")
    q = _split_heads(query, num_heads + (0 if key else 2 * kv_num_heads))
    if key:
        k, v = (_split_heads(x, kv_num_heads) for x in (key, value))
    else:
        k, v = (
            narrow(q, 1, num_heads + kv_num_heads * i, kv_num_heads) for i in (0, 1)
        )
        q = narrow(q, 1, 0, num_heads)
    batch, _, length, width = q.shape
    last, total = reshape(last_positions, [batch]), total_length.item().to(I64)
    # A first prompt may be padded at its end.
    starts = compute(
        [batch], lambda i: select(total.eq(length), 0, last[i].to(I64) + 1 - length)
    )

    def position(i: Index) -> Scalar:
        return starts[i[:1]] + i[2]

    def remember(past: Tensor | None, new: Tensor) -> Tensor:
        new = conform(new, [batch, kv_num_heads, length, width])
        old = past or narrow(new, 2, 0, 0)
        old = conform(old, replaced(new.shape, 2, old.shape[2]))
        zero, room = constant(0, new.dtype), as_size(total - old.shape[2])
        cache = pad(old, [0] * 4, [0, 0, room, 0], zero)

        def element(i: Index) -> Scalar:
            start = starts[i[:1]]
            fits = (start >= 0) & (start + length <= cache.shape[2])
            require(fits, "an index is out of the tensor's bounds")
            step = i[2] - start
            fresh = new[replaced(i, 2, clamp(step, 0, length - 1))]
            return select(step < 0, cache[i], select(step < length, fresh, zero))

        return compute(cache.shape, element)

    if do_rotary:
        q, k = (_rotate(x, position, cos, sin, rotary_interleaved) for x in (q, k))
    k, v = remember(past_key, k), remember(past_value, v)
    grouped: list[Number] = [
        batch,
        kv_num_heads,
        num_heads // kv_num_heads,
        length,
        width,
    ]
    keys, values = (
        reshape(conform(widen(x), k.shape), [*k.shape[:2], 1, *k.shape[2:]])
        for x in (k, v)
    )
    scores = multiply(reshape(widen(q), grouped), swap_last(keys))

    def masked(i: Index) -> Scalar:
        score = scores[i] * (scale or 1 / unary("math.sqrt", width.to(F32)))
        score = unary("math.tanh", score / softcap) * softcap if softcap else score
        age = starts[i[:1]] + i[3] - i[4]
        is_seen = (age >= 0) & ((age < local_window_size) | (local_window_size < 0))
        return select(is_seen, score, -math.inf)

    y = multiply(softmax(compute(scores.shape, masked), axis=-1), values)
    return convert(_join_heads(reshape(y, q.shape)), query.dtype), k, v
