"""Softmaxes and norms.

ONNX's functions for the norms take the square of the mean from the mean of the squares,
which cancels where the mean is large. These subtract the mean first.
"""

import operator
from functools import partial

from ..code import F32, F64, I64, DType
from ..layout import along, each, find_axis, mark, pad, reshape
from ..scalars import binary, constant, limits, product, select, unary
from ..tensors import Tensor, convert, replaced, total, widen
from .reductions import Marks, add_up, mean, power, reduce, scaled_norm
from .registry import op, to_dtype


@op("Softmax")
def softmax(x: Tensor, is_log: bool = False, *, axis: int, version: int = 13) -> Tensor:
    axis = find_axis(axis, x.rank)
    marks = mark([axis] if version >= 13 else range(axis, x.rank), x.rank)
    # A NaN reaches the whole row through the sum.
    most = reduce(x, marks, partial(binary, "arith.maxnumf"), limits(x.dtype)[0])
    shifted = each(operator.sub, x, most)
    powers = each(partial(unary, "math.exp"), shifted)
    if not is_log:
        return convert(each(operator.truediv, powers, add_up(powers, marks)), x.dtype)
    # The largest term is 1, beside which the others could vanish.
    ties = add_up(each(lambda v: v.eq(0).to(I64), shifted), marks)
    rest = add_up(each(lambda v, e: select(v.eq(0), 0, e), shifted, powers), marks)
    logs = each(lambda n, v: unary("math.log1p", (n - 1).to(v.dtype) + v), ties, rest)
    return convert(each(operator.sub, shifted, logs), x.dtype)


@op("LogSoftmax")
def _log_softmax(x: Tensor, *, axis: int, version: int) -> Tensor:
    return softmax(x, is_log=True, axis=axis, version=version)


def _moments(x: Tensor, marks: Marks) -> tuple[Tensor, Tensor, Tensor]:
    """The mean, the deviations from it, and the variance."""
    centre = mean(x, marks)
    deviations = each(operator.sub, x, centre)
    return centre, deviations, mean(each(lambda v: v * v, deviations), marks)


def inverse_root(variance: Tensor, epsilon: float) -> Tensor:
    return each(lambda v: 1 / unary("math.sqrt", v + epsilon), variance)


def _standardize(x: Tensor, marks: Marks, epsilon: float) -> tuple[Tensor, ...]:
    centre, deviations, variance = _moments(x, marks)
    factor = inverse_root(variance, epsilon)
    return each(operator.mul, deviations, factor), centre, factor


def _scale_and_shift(
    x: Tensor, scale: Tensor, bias: Tensor | None, dtype: DType
) -> Tensor:
    x = each(operator.mul, x, convert(scale, x.dtype))
    return convert(each(operator.add, x, convert(bias, x.dtype)) if bias else x, dtype)


def _stashed(x: Tensor, stash_type: int) -> Tensor:
    return convert(x, F64 if F64 in (x.dtype, to_dtype(stash_type)) else F32)


@op("LayerNormalization")
def _layer_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
) -> tuple[Tensor, ...]:
    marks = mark(range(find_axis(axis, x.rank), x.rank), x.rank)
    y, *statistics = _standardize(_stashed(x, stash_type), marks, epsilon)
    y = _scale_and_shift(y, scale, bias, x.dtype)
    return y, *(convert(value, to_dtype(stash_type)) for value in statistics)


@op("InstanceNormalization")
def _instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    y = _standardize(widen(x), mark(range(2, x.rank), x.rank), epsilon)[0]
    return _scale_and_shift(
        y, along(scale, 1, x.shape), along(bias, 1, x.shape), x.dtype
    )


@op("GroupNormalization")
def _group_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    *,
    epsilon: float,
    num_groups: int,
    stash_type: int = 1,
    version: int,
) -> Tensor:
    shape = replaced(x.shape, 1, constant(num_groups), x.shape[1] / num_groups)
    y = reshape(_stashed(x, stash_type), shape)
    y = _standardize(y, mark(range(2, y.rank), y.rank), epsilon)[0]
    # At first the op had a scale for each group, and not for each channel.
    y = reshape(y, x.shape) if version >= 21 else y
    scale, bias = along(scale, 1, y.shape), along(bias, 1, y.shape)
    return reshape(_scale_and_shift(y, scale, bias, x.dtype), x.shape)


@op("MeanVarianceNormalization")
def _mean_variance_norm(x: Tensor, *, axes: list[int], epsilon: float = 1e-9) -> Tensor:
    _, deviations, variance = _moments(x, mark(axes or range(x.rank), x.rank))
    spread = each(lambda v: unary("math.sqrt", v) + epsilon, variance)
    return convert(each(operator.truediv, deviations, spread), x.dtype)


@op("BatchNormalization")
def _batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    momentum: float,
    training_mode: int = 0,
    spatial: int = 1,
) -> tuple[Tensor, ...]:
    y = widen(reshape(x, [product(x.shape), 1]) if x.rank == 1 else x)

    def per_channel(values: Tensor) -> Tensor:
        return convert(along(values, 1, y.shape) if spatial else values, y.dtype)

    def update(old: Tensor, new: Tensor) -> Tensor:
        moved = each(
            lambda a, b: a * momentum + b * (1 - momentum), per_channel(old), new
        )
        return convert(reshape(moved, old.shape), old.dtype)

    running = []
    if training_mode:
        found, deviations, spread = _moments(y, mark([0, *range(2, y.rank)], y.rank))
        running = [update(centre, found), update(variance, spread)]
    else:
        deviations = each(operator.sub, y, per_channel(centre))
        spread = per_channel(variance)
    factor = each(operator.mul, inverse_root(spread, epsilon), per_channel(scale))
    result = _scale_and_shift(deviations, factor, per_channel(bias), x.dtype)
    return reshape(result, x.shape), *running


@op("LpNormalization")
def _lp_norm(x: Tensor, *, axis: int, p: int) -> Tensor:
    return each(
        lambda v, scale, norm: select(norm.eq(0), 0, v / scale / norm).to(x.dtype),
        x,
        *scaled_norm(x, mark([axis], x.rank), p),
    )


@op("LRN")
def _local_response_norm(
    x: Tensor, *, alpha: float, beta: float, bias: float, size: int
) -> Tensor:
    none = [0] * x.rank
    lows, highs = replaced(none, 1, (size - 1) // 2), replaced(none, 1, size // 2)
    squares = pad(each(lambda v: v * v, x), lows, highs, constant(0))
    sums = total(
        x.shape, [size], x.dtype, lambda i, j: squares[replaced(i, 1, i[1] + j[0])]
    )
    return each(
        lambda v, sum: (v / power(sum * (alpha / size) + bias, beta)).to(x.dtype),
        x,
        sums,
    )
