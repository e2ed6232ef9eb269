"""Ops that write each element to another place, which host code does in order."""

import operator
from collections.abc import Callable

from ..code import F64, I64
from ..layout import checked_shape, each, find_axis, reshape
from ..loops import for_each, store
from ..scalars import Scalar, constant, maximum, minimum, product, require
from ..tensors import (
    Index,
    Tensor,
    conform,
    convert,
    full,
    replaced,
    widen,
)
from .indexing import from_either_end
from .registry import choose, op

_COMBINE: dict[str, Callable[[Scalar, Scalar], Scalar]] = {
    "none": lambda old, new: new,
    "add": lambda a, b: a + b if a.dtype.kind != "b" else a | b,
    "mul": lambda a, b: a * b if a.dtype.kind != "b" else a & b,
    "max": maximum,
    "min": minimum,
    "mean": operator.add,
}


def scatter(
    x: Tensor, updates: Tensor, place: Callable[[Index], Index], reduction: str = "none"
) -> Tensor:
    choose(reduction, *_COMBINE)

    def step(i: Index, values: Tensor, counts: Tensor | None = None) -> list[Tensor]:
        at = place(i)
        for position, size in zip(at, x.shape, strict=True):
            is_inside = (position >= 0) & (position < size)
            require(is_inside, "an index is out of the tensor's bounds")
        new = _COMBINE[reduction](values[at], updates[i].to(values.dtype))
        tally = [store(counts, at, counts[at] + 1)] if counts else []
        return [store(values, at, new), *tally]

    if reduction != "mean":
        start = x if reduction == "none" else widen(x)
        return convert(for_each(updates.shape, [start], step)[0], x.dtype)
    is_float = constant(0, x.dtype).is_float
    exact = F64 if is_float else x.dtype if x.dtype == "u8" else I64
    state = [convert(x, exact), full(x.shape, constant(1, exact))]
    divide = operator.truediv if is_float else operator.floordiv
    return convert(each(divide, *for_each(updates.shape, state, step)), x.dtype)


@op("ScatterElements", "Scatter")
def _scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: str = "none"
) -> Tensor:
    axis = find_axis(axis, x.rank)
    return scatter(
        x,
        conform(updates, indices.shape),
        lambda i: replaced(i, axis, from_either_end(indices[i], x.shape[axis])),
        reduction,
    )


@op("ScatterND")
def _scatter_nd(
    x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none"
) -> Tensor:
    outer, depth = indices.rank - 1, int(indices.shape[-1])

    def place(i: Index) -> Index:
        chosen = (indices[[*i[:outer], j]] for j in range(depth))
        return [*map(from_either_end, chosen, x.shape), *i[outer:]]

    updates = conform(updates, indices.shape[:-1] + x.shape[depth:])
    return scatter(x, updates, place, reduction)


@op("TensorScatter")
def _tensor_scatter(
    cache: Tensor, update: Tensor, starts: Tensor | None = None, *, axis: int, mode: str
) -> Tensor:
    choose(mode, "linear", "circular")
    axis = find_axis(axis, cache.rank)
    update = conform(update, replaced(cache.shape, axis, update.shape[axis]))
    starts = starts and conform(starts, cache.shape[:1])

    def place(i: Index) -> Index:
        position = i[axis] + (starts[i[:1]] if starts else 0)
        wraps = mode == "circular"
        return replaced(i, axis, position % cache.shape[axis] if wraps else position)

    return scatter(cache, update, place)


@op("MaxUnpool")
def _max_unpool(
    x: Tensor,
    indices: Tensor,
    output_shape: Tensor | None = None,
    *,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    rank = len(kernel_shape)
    pads, strides = pads or [0] * 2 * rank, strides or [1] * rank
    shape = x.shape[:2] + [
        (size - 1) * strides[i] + kernel_shape[i] - pads[i] - pads[rank + i]
        for i, size in enumerate(x.shape[2:])
    ]
    shape = checked_shape(output_shape.integers() if output_shape else shape)
    zeros = full([product(shape)], constant(0, x.dtype))
    indices = conform(indices, x.shape)
    return reshape(scatter(zeros, x, lambda i: [indices[i]]), shape)
