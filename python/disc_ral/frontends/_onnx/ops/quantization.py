"""Ops on integers that stand for scaled numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..code import F64, FLOATS, I32, DType, element_type
from ..layout import along, each, find_axis, mark, reshape
from ..scalars import Scalar, constant, require, saturate, unary, wide
from ..tensors import Index, Tensor, compute, conform, convert, replaced
from .elementwise import decode
from .products import add_bias, conv, multiply
from .reductions import add_up
from .registry import op, to_dtype
from .windows import pad_image, plan


def _is_single(x: Tensor) -> bool:
    return all(size == 1 for size in x.shape)


def _parameter(
    values: Tensor | None, x: Tensor, axis: int, block: int
) -> Callable[[Index], Scalar]:
    """Reads a scale or a zero point at the indices of `x`."""
    if not values:
        return lambda _: constant(0)
    table = decode(values)
    if _is_single(table):
        return lambda _: table.item()
    axis = find_axis(axis, x.rank)
    if not block:
        table = conform(table, [x.shape[axis]])
        return lambda i: table[[i[axis]]]
    blocks = (x.shape[axis] + block - 1) / block
    table = conform(table, replaced(x.shape, axis, blocks))
    return lambda i: table[replaced(i, axis, i[axis] / block)]


def _round(x: Scalar, zero: Scalar, dtype: DType) -> Scalar:
    rounded = unary("math.roundeven", x)
    return saturate(rounded + zero.to(rounded.dtype), dtype)


@op("QuantizeLinear")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    dtype = (
        zero.dtype
        if zero
        else to_dtype(output_dtype)
        if output_dtype
        else np.dtype("u1")
    )
    element_type(dtype)
    exact = to_dtype(precision) if precision else scale.dtype
    exact = exact if exact in FLOATS else F64
    scales, zeros = (_parameter(p, x, axis, block_size) for p in (scale, zero))
    return compute(
        x.shape,
        lambda i: _round(
            (x[i].to(exact) / scales(i).to(exact)).to(exact), zeros(i), dtype
        ),
    )


@op("DequantizeLinear")
def dequantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Tensor:
    dtype, x = to_dtype(output_dtype) if output_dtype else scale.dtype, decode(x)
    scales, zeros = (_parameter(p, x, axis, block_size) for p in (scale, zero))
    exact = wide(dtype)
    return compute(
        x.shape,
        lambda i: ((x[i].to(exact) - zeros(i).to(exact)) * scales(i).to(exact)).to(
            dtype
        ),
    )


def _unless_zero(zero: Tensor | None) -> Tensor | None:
    return (
        None if zero and zero.constant is not None and not zero.constant.any() else zero
    )


def _centred(x: Tensor, zero: Tensor | None) -> Tensor:
    x = convert(x, I32)
    return each(lambda v, z: v - z.to(I32), x, zero) if zero else x


def _correct(sum: Scalar, zero: Scalar, others: Scalar) -> Scalar:
    return sum - zero.to(I32) * others


def _per_row(values: Tensor | None) -> Any:
    return (
        reshape(values, [*values.shape, 1]) if values and values.rank == 1 else values
    )


def _per_channel(values: Tensor | None, axis: int, x: Tensor) -> Any:
    return along(values, axis, x.shape) if values and not _is_single(values) else values


@op("MatMulInteger")
def _matmul_integer(
    a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    """Multiplies the bytes as they are, which tensor cores can, and then corrects."""
    a_zero, b_zero = _unless_zero(a_zero), _unless_zero(b_zero)
    a_zero = _per_row(a_zero) if a.rank > 1 else a_zero
    if min(a.rank, b.rank) < 2:
        return multiply(_centred(a, a_zero), _centred(b, b_zero))
    left, right = convert(a, I32), convert(b, I32)
    sums = multiply(left, right)
    for zero, terms, axis in ((b_zero, left, -1), (a_zero, _centred(b, b_zero), -2)):
        if zero:
            sums = each(_correct, sums, zero, add_up(terms, mark([axis], terms.rank)))
    return sums


def _requantize(sums: Tensor, *parameters: Tensor) -> Tensor:
    def element(sum: Scalar, a: Scalar, b: Scalar, y: Scalar, zero: Scalar) -> Scalar:
        return _round(sum.to(F64) * (a * b / y).to(F64), zero, zero.dtype)

    return each(
        element, sums, *(reshape(p, []) if _is_single(p) else p for p in parameters)
    )


@op("QLinearMatMul")
def _quantized_matmul(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
) -> Tensor:
    sums = _matmul_integer(a, b, a_zero, b_zero)
    return _requantize(
        sums, _per_row(a_scale), b_scale, _per_row(y_scale), _per_row(y_zero)
    )


@op("ConvInteger", like=conv)
def _conv_integer(
    x: Tensor,
    w: Tensor,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    **window: Any,
) -> Tensor:
    require(not x_zero or _is_single(x_zero), "its input has more than one zero point")
    x_zero = _unless_zero(x_zero)
    w = _centred(w, _per_channel(_unless_zero(w_zero), 0, w))
    if not x_zero or x_zero.constant is None:
        return conv(_centred(x, x_zero), w, **window)
    # Padding with the zero point lets the sums take the bytes as they are.
    zero = constant(x_zero.constant.item(), x.dtype)
    pads, strides, gaps = (window.get(n) for n in ("pads", "strides", "dilations"))
    axes = plan(x.shape[2:], w.shape[2:], window["auto_pad"], pads, strides, gaps)
    padded = convert(pad_image(x, axes, zero), I32)
    window.update(auto_pad="VALID", pads=None)
    sums = conv(padded, w, **window)
    weights = reshape(add_up(w, mark(range(1, w.rank), w.rank)), w.shape[:1])
    return each(lambda v, t: _correct(v, zero, t), sums, along(weights, 1, sums.shape))


@op("QLinearConv", like=conv)
def _quantized_conv(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
    bias: Tensor | None = None,
    **window: Any,
) -> Tensor:
    sums = add_bias(_conv_integer(x, w, x_zero, w_zero, **window), bias)
    return _requantize(sums, x_scale, _per_channel(w_scale, 1, sums), y_scale, y_zero)
