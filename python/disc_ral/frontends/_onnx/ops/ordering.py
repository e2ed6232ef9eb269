"""Ops that find elements by their values. A NaN counts as the largest."""

from functools import partial

from ..code import BOOL, I64
from ..layout import around, checked_shape, find_axis, narrow, permute, put, reshape
from ..loops import for_each, store
from ..scalars import Scalar, as_size, constant, maximum, product, require, select, wide
from ..tensors import Index, Tensor, compute, empty, fold, full, replaced
from .indexing import gather_elements
from .registry import op


def _exceeds(a: Scalar, b: Scalar) -> Scalar:
    return a.exceeds_or_is_nan(b) & ~b.is_nan()


def _find_extreme(
    is_max: bool, x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0
) -> Tensor:
    axis = find_axis(axis, x.rank)
    require(x.shape[axis] > 0, "its axis is empty")

    def beats(a: Scalar, b: Scalar) -> Scalar:
        """A NaN wins a search for the least too, as in NumPy."""
        return _exceeds(a, b) if is_max else b.exceeds_or_is_nan(a) & ~b.is_nan()

    def step(i: Index, j: Index, best: Scalar, place: Scalar) -> list[Scalar]:
        value = x[replaced(i, axis, j[0])].to(best.dtype)
        wins = ~beats(best, value) if select_last_index else beats(value, best)
        wins |= j[0].eq(0)
        return [select(wins, value, best), select(wins, j[0], place)]

    start = [constant(0, wide(x.dtype)), constant(0)]
    _, places = fold(replaced(x.shape, axis, 1), [x.shape[axis]], start, step)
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
    """Each round finds, in every line, the best element after the last round's."""
    axis, lines = find_axis(axis, x.rank), around(x, axis)
    outer, size, inner = lines.shape
    (count,) = checked_shape([k.item()])
    require(count <= size, "k is larger than the axis")

    def beats(i: Index, p: Scalar, q: Scalar) -> Scalar:
        a, b = (lines[[i[0], maximum(at, 0), i[1]]] for at in (p, q))
        a, b = (a, b) if largest else (b, a)
        return _exceeds(a, b) | ~_exceeds(b, a) & (p < q)

    def run_round(n: Index, found: Tensor, last: Tensor) -> list[Tensor]:
        def step(i: Index, j: Index, best: Scalar) -> list[Scalar]:
            is_left = (last[i] < 0) | beats(i, last[i], j[0])
            return [select(is_left & ((best < 0) | beats(i, j[0], best)), j[0], best)]

        (new,) = fold([outer, inner], [size], [constant(-1)], step)
        return [put(found, n[0], new), new]

    state = [empty(I64, [count, outer, inner]), full([outer, inner], constant(-1))]
    places = permute(for_each([count], state, run_round)[0], [1, 0, 2])
    places = reshape(places, replaced(x.shape, axis, count))
    return gather_elements(x, places, axis=axis), places


def find_true(mask: Tensor) -> Tensor:
    """The positions of the elements of a vector that are not zero."""

    def step(i: Index, places: Tensor, count: Scalar) -> tuple[Tensor, Scalar]:
        return store(places, [count], i[0]), count + mask[i].to(BOOL).to(I64)

    places, count = for_each(mask.shape, [empty(I64, mask.shape), constant(0)], step)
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
