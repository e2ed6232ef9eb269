"""Ops that find elements by their values. A NaN counts as the largest."""

import operator
from functools import partial

from ..code import BOOL, I64
from ..layout import checked_shape, find_axis, mark, narrow, permute, reshape
from ..ordered import argsort, scan, scatter_slices
from ..scalars import (
    HUGE,
    Scalar,
    as_size,
    constant,
    limits,
    maximum,
    minimum,
    product,
    require,
    select,
    wide,
)
from ..tensors import Index, Tensor, compute, fold, full, replaced
from .indexing import gather_elements
from .reductions import reduce
from .registry import op

# One thread searches so short an axis faster than several could.
_MAX_SHORT = 32


def _search_alone(is_max: bool, x: Tensor, axis: int, wants_last: int) -> Tensor:
    def beats(a: Scalar, b: Scalar) -> Scalar:
        high, low = (a, b) if is_max else (b, a)
        return high.exceeds_or_is_nan(low) & ~b.is_nan()

    def step(i: Index, j: Index, best: Scalar, place: Scalar) -> list[Scalar]:
        value = x[replaced(i, axis, j[0])].to(best.dtype)
        wins = ~beats(best, value) if wants_last else beats(value, best)
        wins |= j[0].eq(0)
        return [select(wins, value, best), select(wins, j[0], place)]

    start = [constant(0, wide(x.dtype)), constant(0)]
    return fold(replaced(x.shape, axis, 1), [x.shape[axis]], start, step)[1]


def _search_together(is_max: bool, x: Tensor, axis: int, wants_last: int) -> Tensor:
    """Finds the value and then its place, since threads can share each reduction."""
    start = limits(x.dtype)[not is_max]
    best = reduce(x, mark([axis], x.rank), maximum if is_max else minimum, start)
    keep, nowhere = (maximum, -1) if wants_last else (minimum, HUGE)

    def step(i: Index, j: Index, place: Scalar) -> list[Scalar]:
        value = x[replaced(i, axis, j[0])]
        return [keep(place, select(value.eq(best[i]) | value.is_nan(), j[0], nowhere))]

    return fold(best.shape, [x.shape[axis]], [constant(nowhere)], step)[0]


def _find_extreme(
    is_max: bool, x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0
) -> Tensor:
    """A NaN wins a search for the least too, as in NumPy."""
    axis = find_axis(axis, x.rank)
    require(x.shape[axis] > 0, "its axis is empty")
    is_short = (x.shape[axis].value or HUGE) <= _MAX_SHORT
    search = _search_alone if is_short else _search_together
    places = search(is_max, x, axis, select_last_index)
    return places if keepdims else reshape(places, replaced(x.shape, axis))


op("ArgMax")(partial(_find_extreme, True))
op("ArgMin")(partial(_find_extreme, False))


@op("Hardmax")
def _hardmax(x: Tensor, *, axis: int, version: int) -> Tensor:
    axis, y = find_axis(axis, x.rank), x
    if version < 13:
        y = reshape(x, [*x.shape[:axis], product(x.shape[axis:])])
    places = _find_extreme(True, y, axis=axis, keepdims=0)
    ones = compute(y.shape, lambda i: places[replaced(i, axis)].eq(i[axis]).to(x.dtype))
    return reshape(ones, x.shape)


@op("TopK")
def top_k(
    x: Tensor, k: Tensor, *, axis: int, largest: int = 1, sorted: int = 1
) -> tuple[Tensor, Tensor]:
    axis = find_axis(axis, x.rank)
    (count,) = checked_shape([k.item()])
    require(count <= x.shape[axis], "k is larger than the axis")
    order = [*replaced(range(x.rank), axis), axis]
    places = argsort(permute(x, order), count, descending=bool(largest))
    places = permute(places, [*map(order.index, range(x.rank))])
    return gather_elements(x, places, axis=axis), places


def find_true(mask: Tensor) -> Tensor:
    """The positions of the elements of a vector that are not zero."""
    (size,) = mask.shape
    flags = compute([size], lambda i: mask[i].to(BOOL).to(I64))
    ranks = scan("add", flags, 0)
    # The others go behind them, so that no two updates meet.
    targets = compute(
        [size],
        lambda i: select(flags[i].eq(1), ranks[i] - 1, size - 1 - i[0] + ranks[i]),
    )
    zeros, positions = full([size], constant(0)), compute([size], lambda i: i[0])
    places = scatter_slices(zeros, targets, positions, "add")
    count = reduce(flags, mark([0], 1), operator.add, constant(0)).item()
    return narrow(places, 0, 0, as_size(count))


@op("NonZero")
def _non_zero(x: Tensor) -> Tensor:
    places = find_true(reshape(x, [product(x.shape)]))

    def coordinate(i: Index) -> Scalar:
        found = constant(0)
        for axis, size in enumerate(x.shape):
            stride = maximum(product(x.shape[axis + 1 :]), 1)
            position = (places[i[1:]] / stride).remainder(maximum(size, 1))
            found = select(i[0].eq(axis), position, found)
        return found

    return compute([x.rank, *places.shape], coordinate)


@op("Compress")
def _compress(x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    source = reshape(x, [product(x.shape)]) if axis is None else x
    at, places = find_axis(axis or 0, source.rank), find_true(condition)
    return compute(
        replaced(source.shape, at, *places.shape),
        lambda i: source[replaced(i, at, places[[i[at]]])],
    )
