"""Spectrograms: Fourier transforms of frames, as plain sums, and the mel filters."""

import math

from ..code import F64, I64
from ..layout import checked_shape, reshape
from ..scalars import Scalar, constant, require, select, unary
from ..tensors import Index, Tensor, compute, conform, convert, total
from .registry import op, to_dtype


@op("STFT")
def _stft(
    x: Tensor,
    step: Tensor,
    window: Tensor | None = None,
    length: Tensor | None = None,
    *,
    onesided: int,
) -> Tensor:
    x = reshape(x, [*x.shape, 1]) if x.rank == 2 else x
    batch, size, parts = x.shape
    require(parts.value in (1, 2), "its last size must be 1 or 2")
    given = length.item().to(I64) if length else window.shape[0] if window else size
    period, hop = checked_shape([given, step.item().to(I64)])
    require((hop > 0) & (period <= size), "its frames do not fit its signal")
    weights = window and conform(window, [period])

    def turn(i: Index) -> Scalar:
        angle = i[0].to(F64) / period.to(F64) * (-2 * math.pi)
        return select(i[1].eq(0), unary("math.cos", angle), unary("math.sin", angle))

    circle = compute([period, 2], turn)

    def term(i: Index, j: Index) -> Scalar:
        angle, time = (i[2] * j[0]).remainder(period), i[1] * hop + j[0]
        value = x[[i[0], time, 0]].to(F64) * circle[[angle, i[3]]]
        if parts == 2:
            crossed = x[[i[0], time, 1]].to(F64) * circle[[angle, 1 - i[3]]]
            value += select(i[3].eq(0), -crossed, crossed)
        return value * weights[j].to(F64) if weights else value

    frames, bins = (size - period) / hop + 1, period / 2 + 1 if onesided else period
    shape = checked_shape([batch, frames, bins, constant(2)])
    return convert(total(shape, [period], F64, term), x.dtype)


@op("MelWeightMatrix")
def _mel_weights(*inputs: Tensor, output_datatype: int) -> Tensor:
    bins, length, rate, *edges = (x.item().to(F64) for x in inputs)
    low, high = (unary("math.log1p", hertz / 700) for hertz in edges)

    def corner(i: Index) -> Scalar:
        hertz = 700 * unary(
            "math.expm1", low + (high - low) / (bins + 2) * i[0].to(F64)
        )
        return unary("math.floor", (length + 1) * hertz / rate)

    shape = checked_shape([length.to(I64) / 2 + 1, bins.to(I64)])
    corners = compute([shape[1] + 2], corner)

    def weight(i: Index) -> Scalar:
        x, (left, top, right) = i[0].to(F64), (corners[[i[1] + n]] for n in range(3))
        slope = select(x < top, (x - left) / (top - left), (right - x) / (right - top))
        triangle = select(x.eq(top), 1, select((x > left) & (x < right), slope, 0))
        return triangle.to(to_dtype(output_datatype))

    return compute(shape, weight)
