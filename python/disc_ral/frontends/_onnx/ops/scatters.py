"""Ops that write each element to another place."""

import operator
from collections.abc import Callable

from ..code import BOOL, FLOATS, I64
from ..layout import checked_shape, each, find_axis, reshape
from ..ordered import scatter_slices
from ..scalars import Scalar, constant, product, select, wide
from ..tensors import Index, Tensor, compute, conform, convert, full, replaced, widen
from .indexing import from_either_end
from .registry import choose, op


def scatter(
    x: Tensor,
    updates: Tensor,
    place: Callable[[Index], Index],
    reduction: str = "none",
    whole: int = 0,
) -> Tensor:
    """The last `whole` axes move as they are. `place` maps indices of the others."""
    choose(reduction, "none", "add", "mul", "max", "min", "mean")
    sizes, rest = x.shape[: x.rank - whole], x.shape[x.rank - whole :]

    def flatten(i: Index) -> Scalar:
        """-1 is out of bounds, as each position that is outside its axis must be."""
        flat, is_inside = constant(0), constant(True, BOOL)
        for position, size in zip(place(i), sizes, strict=True):
            flat = flat * size + position
            is_inside &= (position >= 0) & (position < size)
        return select(is_inside, flat, -1)

    indices = compute(updates.shape[: updates.rank - whole], flatten)
    indices = reshape(indices, [product(indices.shape)])

    def write(old: Tensor, new: Tensor, combiner: str) -> Tensor:
        old = reshape(old, [product(sizes), *rest])
        new = reshape(convert(new, old.dtype), indices.shape + rest)
        return reshape(scatter_slices(old, indices, new, combiner), x.shape)

    if reduction == "none":
        return write(x, updates, "")
    if reduction != "mean":
        return convert(write(widen(x), updates, reduction), x.dtype)
    exact = wide(x.dtype) if x.dtype in FLOATS or x.dtype == "u8" else I64
    sums = write(convert(x, exact), updates, "add")
    own, others = (full(shape, constant(1)) for shape in (x.shape, updates.shape))
    counts = convert(write(own, others, "add"), exact)
    divide = operator.truediv if x.dtype in FLOATS else operator.floordiv
    return convert(each(divide, sums, counts), x.dtype)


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
    depth = int(indices.shape[-1])

    def place(i: Index) -> Index:
        chosen = (indices[[*i, j]] for j in range(depth))
        return [*map(from_either_end, chosen, x.shape)]

    updates = conform(updates, indices.shape[:-1] + x.shape[depth:])
    return scatter(x, updates, place, reduction, whole=x.rank - depth)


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

    return scatter(cache, update, place, whole=cache.rank - 1 - axis)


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
    return reshape(scatter(zeros, x, lambda i: [indices[i].to(I64)]), shape)
