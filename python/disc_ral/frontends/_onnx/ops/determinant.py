"""Determinants, by Gaussian elimination."""

from ..loops import for_each
from ..scalars import Scalar, constant, select
from ..tensors import Index, Tensor, compute, conform, convert, fold, full, widen
from .registry import op


@op("Det")
def _determinant(x: Tensor) -> Tensor:
    batch, size = x.shape[:-2], x.shape[-1]

    def eliminate(step: Index, a: Tensor, result: Tensor) -> list[Tensor]:
        (k,) = step

        def search(i: Index, j: Index, best: Scalar) -> list[Scalar]:
            wins = (j[0] > k) & (abs(a[[*i, *j, k]]) > abs(a[[*i, best, k]]))
            return [select(wins, j[0], best)]

        (pivots,) = fold(batch, [size], [k], search)

        def reduced(index: Index) -> Scalar:
            *i, row, column = index
            row, pivot = select(row.eq(pivots[i]), k, row), a[[*i, pivots[i], k]]
            factor = select(pivot.eq(0), 0, a[[*i, row, k]] / pivot)
            return a[[*i, row, column]] - factor * a[[*i, pivots[i], column]]

        def multiplied(i: Index) -> Scalar:
            pivot = a[[*i, pivots[i], k]]
            return result[i] * select(pivots[i].eq(k), pivot, -pivot)

        return [compute(a.shape, reduced), compute(batch, multiplied)]

    square = widen(conform(x, [*batch, size, size]))
    state = [square, full(batch, constant(1, square.dtype))]
    return convert(for_each([size], state, eliminate)[1], x.dtype)
