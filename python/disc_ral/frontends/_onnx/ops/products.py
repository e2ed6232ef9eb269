"""Sums of products: matmuls and convolutions."""

import operator
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import reduce

import numpy as np

from ..code import BOOL, F64, FLOATS
from ..layout import (
    along,
    broadcast,
    checked_shape,
    each,
    join_sizes,
    permute,
    reshape,
)
from ..loops import branch
from ..scalars import Scalar, clamp, constant, maximum, require, select
from ..tensors import Index, Tensor, compute, conform, convert, fold, replaced, total
from .registry import choose, op
from .windows import Axis, pad_image, plan, slide

Labels = Sequence[Hashable]


def contract(operands: Sequence[tuple[Tensor, Labels]], kept: Labels) -> Tensor:
    """Multiplies tensors whose axes have labels, and sums over those not kept."""
    sizes: dict[Hashable, Scalar] = {}
    for x, labels in operands:
        require(len(labels) == x.rank, f"an input does not have rank {len(labels)}")
        for label, size in zip(labels, x.shape, strict=True):
            sizes[label] = join_sizes(sizes.get(label, size), size)
    summed = [label for label in sizes if label not in kept]
    readers = [(broadcast(x, [sizes[n] for n in own]), own) for x, own in operands]

    def term(i: Index, j: Index) -> Scalar:
        at = dict(zip([*kept, *summed], i + j, strict=True))
        return reduce(
            operator.mul, [read([at[n] for n in own]) for read, own in readers]
        )

    shape, window = [sizes[n] for n in kept], [sizes[n] for n in summed]
    return total(shape, window, operands[0][0].dtype, term)


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """NumPy's matmul, which leaves the result of halves in f32."""
    require(min(a.rank, b.rank) > 0, "an input is a scalar")
    b = conform(b, replaced(b.shape, max(b.rank - 2, 0), a.shape[-1]))
    rows, columns = ["m"] * (a.rank > 1), ["n"] * (b.rank > 1)
    left = [*range(2 - a.rank, 0), *rows, "k"]
    right = [*range(2 - b.rank, 0), "k", *columns]
    kept = [*range(2 - max(a.rank, b.rank), 0), *rows, *columns]
    return contract([(a, left), (b, right)], kept)


def swap_last(x: Tensor) -> Tensor:
    order = [*range(x.rank)]
    return permute(x, order[:-2] + order[-2:][::-1])


@op("MatMul")
def _matmul(a: Tensor, b: Tensor) -> Tensor:
    return convert(multiply(a, b), a.dtype)


@op("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    y = multiply(swap_last(a) if transA else a, swap_last(b) if transB else b)
    if y.dtype not in FLOATS and (alpha % 1 or beta % 1):
        y = convert(y, F64)
    if alpha != 1:
        y = each(lambda v: v * alpha, y)
    if c and beta:
        sums, read = y, broadcast(c, y.shape)
        y = compute(y.shape, lambda i: sums[i] + read(i).to(sums.dtype) * beta)
    return convert(y, a.dtype)


def _read_labels(text: str, rank: int) -> list[Hashable]:
    """The axes of an ellipsis are numbered from its end."""
    require(bool(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", text)), "bad equation")
    before, dots, after = text.partition("...")
    return [*before, *range(len(before + after) - rank, 0)[: len(dots) * rank], *after]


@op("Einsum")
def _einsum(*inputs: Tensor, equation: str) -> Tensor:
    left, arrow, right = equation.replace(" ", "").partition("->")
    pairs = zip(inputs, left.split(","), strict=True)
    operands = [(x, _read_labels(text, x.rank)) for x, text in pairs]
    counts = Counter(label for _, labels in operands for label in labels)
    if not arrow:
        once = (n for n, count in counts.items() if isinstance(n, str) and count == 1)
        right = "..." + "".join(sorted(once))
    hidden = sum(isinstance(label, int) for label in counts)
    result = _read_labels(right, len(right.replace("...", "")) + hidden)
    require(len({*result} & {*counts}) == len(result), "bad equation")
    while len(operands) > 2:
        first, rest = operands[:2], operands[2:]
        needed = {*result, *(label for _, labels in rest for label in labels)}
        kept = [*dict.fromkeys(n for _, own in first for n in own if n in needed)]
        operands = [(contract(first, kept), kept), *rest]
    return convert(contract(operands, result), inputs[0].dtype)


def convolve(x: Tensor, w: Tensor, axes: Sequence[Axis], group: int) -> Tensor:
    """Writes each kind as linalg's named op is, which is how the compiler knows it."""
    (batch, _, *pixels), (filters, depth, *taps) = x.shape, w.shape
    require(group > 0 and filters.remainder(group).eq(0), "its groups are not equal")
    x = pad_image(conform(x, [batch, depth * group, *pixels]), axes, constant(0))
    counts = [axis.count for axis in axes]
    shape = [batch, filters, *counts]
    if group == 1:
        return total(
            shape,
            [depth, *taps],
            x.dtype,
            lambda i, j: x[[i[0], j[0], *slide(axes, i[2:], j[1:])]] * w[[i[1], *j]],
        )
    if depth == 1 and filters == group:
        w = reshape(w, [filters, *taps])
        return total(
            shape,
            taps,
            x.dtype,
            lambda i, j: x[i[:2] + slide(axes, i[2:], j)] * w[[i[1], *j]],
        )
    x = reshape(x, replaced(x.shape, 1, group, depth))
    w = reshape(w, [group, filters / group, depth, *taps])
    sums = total(
        [batch, *w.shape[:2], *counts],
        [depth, *taps],
        x.dtype,
        lambda i, j: x[[*i[:2], j[0], *slide(axes, i[3:], j[1:])]] * w[i[1:3] + j],
    )
    return reshape(sums, shape)


def add_bias(y: Tensor, bias: Tensor | None) -> Tensor:
    return each(operator.add, y, along(bias, 1, y.shape)) if bias else y


@op("Conv")
def conv(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
) -> Tensor:
    w = conform(w, [*w.shape[:2], *(kernel_shape or w.shape[2:])])
    axes = plan(x.shape[2:], w.shape[2:], auto_pad, pads, strides, dilations)
    return convert(add_bias(convolve(x, w, axes, group), bias), x.dtype)


def _turn_filters(w: Tensor, group: int) -> Tensor:
    """Swaps each group's inputs and outputs, and mirrors the taps."""
    inputs, outputs, *taps = w.shape
    w = reshape(w, [group, inputs / group, outputs, *taps])
    if w.constant is not None:
        turned = Tensor.of(np.flip(w.constant.swapaxes(1, 2), tuple(range(3, w.rank))))
    else:
        turned = compute(
            [group, outputs, inputs / group, *taps],
            lambda i: w[
                [
                    i[0],
                    i[2],
                    i[1],
                    *(n - 1 - j for n, j in zip(taps, i[3:], strict=True)),
                ]
            ],
        )
    return reshape(turned, [outputs * group, inputs / group, *taps])


def _is_finite(x: Tensor) -> Scalar:
    if x.constant is not None:
        return constant(np.isfinite(x.constant).all(), BOOL)
    true = constant(True, BOOL)
    (found,) = fold([], x.shape, [true], lambda _, j, so: [so & (x[j] - x[j]).eq(0)])
    return found.item()


@op("ConvTranspose")
def _conv_transpose(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
) -> Tensor:
    """A plain convolution of the input, with zeros between and around its pixels.

    A weight that is not finite would make NaNs of them, so a slower sum skips them.
    """
    choose(auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    w = conform(w, [*w.shape[:2], *(kernel_shape or w.shape[2:])])
    rank, sizes, shifts = x.rank - 2, [], []
    pads = pads if pads and auto_pad == "NOTSET" else [0] * 2 * rank
    steps, dilations = strides or [1] * rank, dilations or [1] * rank
    require(min(steps) > 0, "a stride is not positive")
    for i, size in enumerate(x.shape[2:]):
        reach = (w.shape[2 + i] - 1) * dilations[i]
        whole = (size - 1) * steps[i] + reach + 1 + (output_padding or [0] * rank)[i]
        low, count = constant(pads[i]), whole - pads[i] - pads[rank + i]
        if output_shape or auto_pad.startswith("SAME"):
            count = (
                constant(output_shape[i - rank]) if output_shape else size * steps[i]
            )
            low = (maximum(whole - count, 0) + (auto_pad != "SAME_UPPER")) / 2
        sizes.append(checked_shape([count])[0] + reach)
        shifts.append(reach - low)

    def find(i: Index) -> tuple[Scalar, Scalar]:
        """Whether a place among the zeros has a pixel, and its value if so."""
        index, is_pixel = i[:2], constant(True, BOOL)
        for j, shift, step, size in zip(i[2:], shifts, steps, x.shape[2:], strict=True):
            index.append(clamp((j - shift) / step, 0, size - 1))
            is_pixel &= (index[-1] * step).eq(j - shift)
        return is_pixel, x[index]

    def term(i: Index, j: Index) -> Scalar:
        channel = i[1] / w.shape[1] * turned.shape[1] + j[0]
        is_pixel, value = find([i[0], channel, *slide(axes, i[2:], j[1:])])
        return select(is_pixel, value * turned[[i[1], *j]], 0)

    def with_zeros() -> list[Tensor]:
        zero = constant(0, x.dtype)
        spaced = compute(x.shape[:2] + sizes, lambda i: select(*find(i), zero))
        return [conform(convolve(spaced, turned, axes, group), shape)]

    x = conform(x, replaced(x.shape, 1, w.shape[0]))
    axes, turned = (
        plan(sizes, w.shape[2:], dilations=dilations),
        _turn_filters(w, group),
    )
    shape = [x.shape[0], turned.shape[0], *(axis.count for axis in axes)]
    (y,) = branch(
        _is_finite(w),
        with_zeros,
        lambda: [total(shape, turned.shape[1:], x.dtype, term)],
    )
    return convert(add_bias(y, bias), x.dtype)
