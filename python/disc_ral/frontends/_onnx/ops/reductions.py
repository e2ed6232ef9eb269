"""Sums, products and extremes along axes. Those of halves are computed in f32."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial

from ..code import F64, FLOATS, I64
from ..layout import around, each, mark, reshape, without
from ..ordered import scan
from ..scalars import (
    Number,
    Scalar,
    binary,
    constant,
    limits,
    maximum,
    minimum,
    product,
    select,
    unary,
    wide,
)
from ..tensors import Index, Tensor, compute, convert, fold, widen
from .registry import op

Marks = Sequence[Scalar]
"""For each dimension, whether it is reduced. It stays in the result, with size 1."""


def reduce(
    x: Tensor, marks: Marks, combine: Callable[[Scalar, Scalar], Scalar], start: Scalar
) -> Tensor:
    pairs = list(zip(marks, x.shape, strict=True))
    inner = [axis for axis, is_marked in enumerate(marks) if is_marked != 0]

    def step(i: Index, j: Index, state: Scalar) -> list[Scalar]:
        index = list(i)
        for axis, position in zip(inner, j, strict=True):
            index[axis] = select(marks[axis], position, i[axis])
        return [combine(state, x[index].to(state.dtype))]

    shape = [select(is_marked, 1, size) for is_marked, size in pairs]
    window = [select(*pairs[axis], 1) for axis in inner]
    return fold(shape, window, [start], step)[0]


def add_up(x: Tensor, marks: Marks) -> Tensor:
    return reduce(x, marks, operator.add, constant(0, wide(x.dtype)))


def largest(x: Tensor, marks: Marks) -> Tensor:
    return reduce(x, marks, maximum, limits(x.dtype)[0])


def mean(x: Tensor, marks: Marks) -> Tensor:
    count = product(map(select, marks, x.shape, [1] * x.rank))
    exact = wide(x.dtype) if x.dtype in FLOATS or x.dtype.itemsize == 8 else I64
    sums = reduce(x, marks, operator.add, constant(0, exact))
    return each(lambda total: total / count.to(exact), sums)


def _real(x: Tensor) -> Tensor:
    return widen(x) if x.dtype in FLOATS else convert(x, F64)


def _finite_or(other: Number, x: Scalar) -> Scalar:
    return select(abs(x) < math.inf, x, other)


def _log_sum_exp(x: Tensor, marks: Marks) -> Tensor:
    x = _real(x)
    shift = each(partial(_finite_or, 0), largest(x, marks))
    sums = add_up(each(lambda v, by: unary("math.exp", v - by), x, shift), marks)
    return each(lambda total, by: unary("math.log", total) + by, sums, shift)


def scaled_norm(x: Tensor, marks: Marks, p: float) -> tuple[Tensor, Tensor]:
    """Two factors of the p-norm, neither of which overflows."""
    sizes = each(abs, _real(x))
    scale = each(lambda v: select(v > 0, _finite_or(1, v), 1), largest(sizes, marks))
    sums = add_up(each(lambda v, by: power(v / by, p), sizes, scale), marks)
    return scale, each(lambda total: power(total, 1 / p), sums)


def power(x: Scalar, p: float) -> Scalar:
    """`x` is not negative."""
    if p == 0.5:
        return unary("math.sqrt", x)
    return x if p == 1 else x * x if p == 2 else binary("math.powf", x, p)


def _sum_of_squares(x: Tensor, marks: Marks) -> Tensor:
    return add_up(each(lambda v: v * v, x), marks)


def _then(name: str, first: Callable[[Tensor, Marks], Tensor]) -> Callable[..., Tensor]:
    return lambda x, marks: each(partial(unary, name), first(_real(x), marks))


_REDUCTIONS: dict[str, Callable[[Tensor, Marks], Tensor]] = {
    "L1": lambda x, marks: add_up(each(abs, x), marks),
    "L2": _then("math.sqrt", _sum_of_squares),
    "LogSum": _then("math.log", add_up),
    "LogSumExp": _log_sum_exp,
    "Max": largest,
    "Mean": mean,
    "Min": lambda x, marks: reduce(x, marks, minimum, limits(x.dtype)[1]),
    "Prod": lambda x, marks: reduce(x, marks, operator.mul, constant(1, wide(x.dtype))),
    "Sum": add_up,
    "SumSquare": _sum_of_squares,
}


def _reduce_axes(
    kind: str,
    x: Tensor,
    axes: Tensor | None = None,
    *,
    keepdims: int,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    chosen: Sequence[Number] = axes.integers() if axes else []
    if not chosen and not noop_with_empty_axes:
        chosen = range(x.rank)
    marks = mark(chosen, x.rank)
    result = convert(_REDUCTIONS[kind](x, marks), x.dtype)
    return result if keepdims else reshape(result, without(x.shape, marks, len(chosen)))


for _kind in _REDUCTIONS:
    op(f"Reduce{_kind}")(partial(_reduce_axes, _kind))


def _accumulate(
    combiner: str, x: Tensor, axis: Tensor, *, exclusive: int, reverse: int
) -> Tensor:
    source = around(x, axis.item().to(I64))
    last, neutral = source.shape[1] - 1, constant(combiner == "mul", x.dtype)

    def turn(y: Tensor) -> Tensor:
        if not reverse:
            return y
        return compute(y.shape, lambda i: y[[i[0], last - i[1], i[2]]])

    totals = scan(combiner, turn(source), 1)

    def before(i: Index) -> Scalar:
        return select(i[1] > 0, totals[[i[0], maximum(i[1] - 1, 0), i[2]]], neutral)

    return reshape(
        turn(compute(source.shape, before) if exclusive else totals), x.shape
    )


op("CumSum")(partial(_accumulate, "add"))
op("CumProd")(partial(_accumulate, "mul"))
