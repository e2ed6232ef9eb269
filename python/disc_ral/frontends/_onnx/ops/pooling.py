"""Poolings, over windows or over whole images."""

import operator
from collections.abc import Callable, Sequence

from ..layout import each, mark
from ..scalars import (
    Scalar,
    clamp,
    constant,
    limits,
    maximum,
    product,
    require,
    select,
    wide,
)
from ..tensors import Index, Tensor, compute, convert, fold
from .reductions import largest, mean, power, scaled_norm
from .registry import op
from .windows import Axis, pad_image, plan, slide


def _pool(
    x: Tensor,
    axes: Sequence[Axis],
    start: Sequence[Scalar],
    step: Callable[..., list[Scalar]],
) -> list[Tensor]:
    """Folds each window, where `step` takes an element, its index and the state."""
    padded = pad_image(x, axes, start[0])

    def visit(i: Index, j: Index, *state: Scalar) -> list[Scalar]:
        index = i[:2] + slide(axes, i[2:], j)
        return step(padded[index], index, *state)

    shape = x.shape[:2] + [axis.count for axis in axes]
    return fold(shape, [axis.taps for axis in axes], start, visit)


def _sum(x: Tensor, axes: Sequence[Axis]) -> Tensor:
    zero = constant(0, wide(x.dtype))
    return _pool(x, axes, [zero], lambda value, _, total: [total + value])[0]


@op("MaxPool")
def _max_pool(
    x: Tensor,
    *,
    kernel_shape: list[int],
    auto_pad: str,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
    ceil_mode: int = 0,
    storage_order: int = 0,
    outputs: int,
) -> tuple[Tensor, ...]:
    axes = plan(
        x.shape[2:], kernel_shape, auto_pad, pads, strides, dilations, ceil_mode
    )
    least = limits(x.dtype)[0]
    (most,) = _pool(x, axes, [least], lambda value, _, best: [maximum(best, value)])
    if outputs == 1:
        return (convert(most, x.dtype),)

    def locate(value: Scalar, i: Index, best: Scalar, place: Scalar) -> list[Scalar]:
        wins = value.exceeds_or_is_nan(best) & ~best.is_nan() | (place < 0)
        flat = i[0] * x.shape[1] + i[1]
        for axis, j in list(zip(axes, i[2:], strict=True))[
            :: -1 if storage_order else 1
        ]:
            wins &= (j >= axis.low) & (j < axis.low + axis.size)
            flat = flat * axis.size + j - axis.low
        return [select(wins, value, best), select(wins, flat, place)]

    return convert(most, x.dtype), _pool(x, axes, [least, constant(-1)], locate)[1]


@op("AveragePool")
def average_pool(
    x: Tensor,
    *,
    kernel_shape: list[int],
    auto_pad: str = "NOTSET",
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
    ceil_mode: int = 0,
    count_include_pad: int = 0,
) -> Tensor:
    axes = plan(
        x.shape[2:], kernel_shape, auto_pad, pads, strides, dilations, ceil_mode
    )
    for axis in axes:
        if count_include_pad and axis.rounds_up and axis.dilation > 1:
            # ONNX's tests count the taps there, and ONNX Runtime does not.
            end = (axis.count - 1) * axis.stride + axis.span
            problem = "counting a dilated window past the padding is not supported"
            require(end <= axis.low + axis.size + axis.high, problem)

    def count_taps(axis: Axis, pixel: Scalar) -> Scalar:
        """What `ceil_mode` adds beyond the padding never counts."""
        if not axis.rounds_up and (count_include_pad or axis.low == axis.high == 0):
            return axis.taps
        first, end = axis.low, axis.low + axis.size
        if count_include_pad:
            first, end = constant(0), end + axis.high

        def before(place: Scalar) -> Scalar:
            ahead = place - pixel * axis.stride + axis.dilation - 1
            return clamp(ahead / axis.dilation, 0, axis.taps)

        return before(end) - before(first)

    sums = _sum(x, axes)
    counts = compute(
        sums.shape[2:], lambda i: product(map(count_taps, axes, i)).to(sums.dtype)
    )
    return convert(each(operator.truediv, sums, counts), x.dtype)


@op("LpPool")
def _lp_pool(
    x: Tensor,
    *,
    kernel_shape: list[int],
    auto_pad: str,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
    ceil_mode: int = 0,
    p: int,
) -> Tensor:
    axes = plan(
        x.shape[2:], kernel_shape, auto_pad, pads, strides, dilations, ceil_mode
    )
    sums = _sum(each(lambda v: power(abs(v), p), x), axes)
    return each(lambda total: power(total, 1 / p).to(x.dtype), sums)


def _pixels(x: Tensor) -> list[Scalar]:
    return mark(range(2, x.rank), x.rank)


@op("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return convert(mean(x, _pixels(x)), x.dtype)


@op("GlobalMaxPool")
def _global_max_pool(x: Tensor) -> Tensor:
    return convert(largest(x, _pixels(x)), x.dtype)


@op("GlobalLpPool")
def _global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return convert(each(operator.mul, *scaled_norm(x, _pixels(x), p)), x.dtype)
