"""Ops that read each element from another place."""

from ..code import I64
from ..layout import checked_shape, cut, find_axis, pad, spread
from ..scalars import (
    HUGE,
    Scalar,
    as_size,
    clamp,
    constant,
    maximum,
    require,
    select,
)
from ..tensors import Index, Tensor, compute, conform, replaced
from .registry import choose, op


def from_either_end(position: Scalar, size: Scalar) -> Scalar:
    position = position.to(I64)
    return select(position < 0, position + size, position)


def mirror(position: Scalar, size: Scalar, repeats_edge: bool) -> Scalar:
    """The place that a position outside of an axis is the reflection of."""
    period = maximum(2 * (size - (not repeats_edge)), 1)
    position %= period
    return select(position < size, position, period - position - repeats_edge)


@op("Slice")
def _slice(
    x: Tensor,
    starts: Tensor,
    ends: Tensor,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    count = len(starts.items())
    where = axes.integers() if axes else range(count)
    strides = spread(where, steps.integers() if steps else [1] * count, [1] * x.rank)
    offsets, shape = [], []
    for axis, (size, start, end) in enumerate(
        zip(
            x.shape,
            spread(where, starts.integers(), [0] * x.rank),
            spread(where, ends.integers(), x.shape),
            strict=True,
        )
    ):
        require(~strides[axis].eq(0), "a step is zero")
        step = strides[axis] = clamp(strides[axis], -HUGE, HUGE)
        back = (step < 0).to(I64)
        start = clamp(from_either_end(start, size), 0, size - back)
        end = clamp(from_either_end(maximum(end, -HUGE), size), -back, size - back)
        span = as_size(select(step < 0, start - end, end - start))
        offsets.append(start)
        shape.append(as_size((span + abs(step) - 1) / abs(step)))
    return cut(x, offsets, shape, strides)


@op("Pad")
def _pad(
    x: Tensor,
    pads: Tensor,
    value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: str,
) -> Tensor:
    choose(mode, "constant", "reflect", "edge", "wrap")
    where = axes.integers() if axes else range(x.rank)
    amounts = conform(pads, [*pads.shape[:-1], 2 * len(where)]).integers()
    lows = spread(where, amounts[: len(where)], [0] * x.rank)
    highs = spread(where, amounts[len(where) :], [0] * x.rank)
    sides = list(zip(x.shape, lows, highs, strict=True))
    shape = checked_shape([size + low + high for size, low, high in sides])
    # A negative amount cuts.
    kept = [as_size(size - as_size(-low) - as_size(-high)) for size, low, high in sides]
    x = cut(x, [clamp(-low, 0, size) for size, low, _ in sides], kept)
    lows = [clamp(low, 0, size) for low, size in zip(lows, shape, strict=True)]
    if mode == "constant":
        highs = [as_size(n - a - b) for n, a, b in zip(shape, lows, kept, strict=True)]
        filler = value.item() if value and 0 not in value.shape else constant(0)
        return conform(pad(x, lows, highs, filler), shape)

    def find(i: Scalar, low: Scalar, size: Scalar, padded: Scalar) -> Scalar:
        if size == padded:
            return i
        if mode == "reflect":
            return mirror(i - low, size, repeats_edge=False)
        return clamp(i - low, 0, size - 1) if mode == "edge" else (i - low) % size

    return compute(shape, lambda i: x[[*map(find, i, lows, kept, shape)]])


@op("Gather")
def _gather(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = find_axis(axis, x.rank)
    end = axis + indices.rank

    def element(i: Index) -> Scalar:
        position = from_either_end(indices[i[axis:end]], x.shape[axis])
        return x[[*i[:axis], position, *i[end:]]]

    return compute(replaced(x.shape, axis, *indices.shape), element)


@op("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = find_axis(axis, x.rank)
    size = x.shape[axis]
    return compute(
        indices.shape, lambda i: x[replaced(i, axis, from_either_end(indices[i], size))]
    )


@op("GatherND")
def _gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    outer, depth = indices.rank - 1, int(indices.shape[-1])
    indices = conform(indices, x.shape[:batch_dims] + indices.shape[batch_dims:])

    def element(i: Index) -> Scalar:
        chosen = [
            from_either_end(indices[[*i[:outer], j]], x.shape[batch_dims + j])
            for j in range(depth)
        ]
        return x[i[:batch_dims] + chosen + i[outer:]]

    return compute(indices.shape[:-1] + x.shape[batch_dims + depth :], element)


@op("Trilu")
def _trilu(x: Tensor, k: Tensor | None = None, *, upper: int) -> Tensor:
    diagonal = k.item() if k else 0

    def element(i: Index) -> Scalar:
        is_kept = i[-1] - i[-2] >= diagonal if upper else i[-1] - i[-2] <= diagonal
        return select(is_kept, x[i], constant(0, x.dtype))

    return compute(x.shape, element)


@op("ReverseSequence")
def _reverse_sequence(
    x: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int
) -> Tensor:
    require({batch_axis, time_axis} == {0, 1}, "its axes must be 0 and 1")
    lengths = conform(lengths, [x.shape[batch_axis]])

    def element(i: Index) -> Scalar:
        time, length = i[time_axis], lengths[[i[batch_axis]]]
        require(length >= 0, "a length is negative")
        return x[replaced(i, time_axis, select(time < length, length - 1 - time, time))]

    return compute(x.shape, element)
