"""The same elements in another shape: views, padding, joins and broadcasts."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from .code import BOOL, F64, I64, Refusal, current
from .scalars import (
    HUGE,
    Number,
    Scalar,
    as_size,
    constant,
    either_size,
    product,
    require,
    scalar,
    select,
)
from .tensors import (
    MAX_LISTED,
    MISMATCH,
    Index,
    Shape,
    Tensor,
    compute,
    conform,
    empty,
    full,
    replaced,
    static,
    tensor_type,
    types,
)


def find_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"there is no axis {axis} in rank {rank}")
    return axis % rank


def spread(
    axes: Sequence[Number], values: Sequence[Number], others: Sequence[Number]
) -> list[Scalar]:
    """`others`, with `values` at `axes`, which may be known only at run time."""
    result, rank = [*map(scalar, others)], len(others)
    taken = [constant(False, BOOL)] * rank
    require(len(axes) == len(values), "the number of axes is wrong")
    for axis, value in zip(map(scalar, axes), values, strict=True):
        require((axis >= -rank) & (axis < rank), f"an axis is not within rank {rank}")
        for i in range(rank):
            is_here = axis.eq(i) | axis.eq(i - rank)
            require(~(is_here & taken[i]), "an axis is repeated")
            result[i], taken[i] = select(is_here, value, result[i]), taken[i] | is_here
    return result


def mark(axes: Sequence[Number], rank: int) -> list[Scalar]:
    """For each dimension, whether it is among `axes`."""
    return [flag.eq(1) for flag in spread(axes, [1] * len(axes), [0] * rank)]


def without(shape: Shape, marks: Sequence[Scalar], count: int) -> Shape:
    """The sizes that are left without the `count` marked ones."""
    left, place = [constant(1)] * (len(shape) - count), constant(0)
    for size, is_marked in zip(shape, marks, strict=True):
        left = [select(~is_marked & place.eq(i), size, n) for i, n in enumerate(left)]
        place += (~is_marked).to(I64)
    return left


def checked_shape(sizes: Sequence[Scalar]) -> Shape:
    """Sizes that may come from the model's data."""
    if not all(size.is_size for size in sizes):
        for size in sizes:
            require(size >= 0, "a size is negative")
        count = math.prod((size.to(F64) for size in sizes), start=constant(1, F64))
        require(count < HUGE, "a tensor is too large")
    return [*map(as_size, sizes)]


def reshape(x: Tensor, sizes: Sequence[Number]) -> Tensor:
    shape = [*map(scalar, sizes)]
    if shape == x.shape:
        return x
    require(product(shape).eq(product(x.shape)), "the sizes of a reshape do not match")
    if x.known is not None and (extents := static(shape)) is not None:
        return Tensor(x.dtype, shape, known=x.known.reshape(extents))
    if 0 in shape or 0 in x.shape:
        return empty(x.dtype, shape)
    listed = Tensor.listing(shape)
    op = f"tensor.reshape {x.name}({listed.name}) : ({types([x, listed])})"
    name = current.get().value(f"{op} -> {tensor_type(x.dtype, shape)}")
    return Tensor(x.dtype, shape, name)


def around(x: Tensor, axis: Number) -> Tensor:
    """`x` in three dimensions: all those before `axis`, that, and all those after."""
    parts, is_past = [constant(1)] * 3, constant(False, BOOL)
    for size, is_axis in zip(x.shape, mark([axis], x.rank), strict=True):
        places = ~is_past & ~is_axis, is_axis, is_past
        parts = [n * select(at, size, 1) for n, at in zip(parts, places, strict=True)]
        is_past |= is_axis
    return reshape(x, parts)


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    require(sorted(order) == [*range(x.rank)], f"{order} is no order of its axes")
    source = [order.index(axis) for axis in range(x.rank)]
    return compute([x.shape[i] for i in order], lambda i: x[[i[j] for j in source]])


def mixed(numbers: Sequence[Number]) -> str:
    """A list of offsets or sizes, as the ops on tensors take it."""
    texts = (n.index if n.value is None else str(n.value) for n in map(scalar, numbers))
    return f"[{', '.join(texts)}]"


def cut(
    x: Tensor, starts: Sequence[Number], shape: Shape, strides: Sequence[Number] = ()
) -> Tensor:
    """A slice, which the caller knows to be in bounds."""
    steps = [*map(scalar, strides or [1] * x.rank)]
    if shape == x.shape and all(step == 1 for step in steps):
        return x
    is_few = x.known is not None and math.prod(static(shape) or [HUGE]) <= MAX_LISTED
    if is_few or 0 in shape + x.shape or any((step > 0) != 1 for step in steps):
        walk = list(zip(starts, steps, strict=True))
        return compute(
            shape, lambda i: x[[a + j * b for j, (a, b) in zip(i, walk, strict=True)]]
        )
    # MLIR wants a constant offset in bounds even for a slice of nothing.
    starts = [
        0 if n == start else start for start, n in zip(starts, x.shape, strict=True)
    ]
    where = f"{x.name}{mixed(starts)}{mixed(shape)}{mixed(steps)}"
    op = f"tensor.extract_slice {where} : {x.type} to {tensor_type(x.dtype, shape)}"
    return Tensor(x.dtype, shape, current.get().value(op))


def narrow(x: Tensor, axis: int, start: Number, size: Number) -> Tensor:
    shape = replaced(x.shape, axis, scalar(size))
    return cut(x, replaced([0] * x.rank, axis, start), shape)


def pick(x: Tensor, axis: int, position: Number) -> Tensor:
    return reshape(narrow(x, axis, position, 1), replaced(x.shape, axis))


def put(x: Tensor, position: Number, part: Tensor) -> Tensor:
    """`x`, with `part` at this position of its first axis."""
    part = reshape(conform(part, x.shape[1:]), [1, *part.shape])
    where = mixed([position] + [0] * (x.rank - 1)) + mixed(part.shape)
    op = f"tensor.insert_slice {part.name} into {x.name}{where}{[1] * x.rank}"
    name = current.get().value(f"{op} : {part.type} into {x.type}")
    return Tensor(x.dtype, x.shape, name)


def pad(
    x: Tensor, lows: Sequence[Number], highs: Sequence[Number], value: Scalar
) -> Tensor:
    """The amounts are not negative."""
    shape = [n + a + b for n, a, b in zip(x.shape, lows, highs, strict=True)]
    if shape == x.shape:
        return x
    if 0 in shape + x.shape:
        return full(shape, value.to(x.dtype))
    code, value = current.get(), value.to(x.dtype)
    index = ", ".join(f"%{code.new_value()}: index" for _ in shape)
    op = (
        f"tensor.pad {x.name} low{mixed(lows)} high{mixed(highs)} {{\n"
        f"^bb0({index}): tensor.yield {value.name} : {value.type}\n"
        f"}} : {x.type} to {tensor_type(x.dtype, shape)}"
    )
    return Tensor(x.dtype, shape, code.value(op))


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    dtype, axis = parts[0].dtype, find_axis(axis, parts[0].rank)
    if any(part.rank != parts[0].rank for part in parts):
        raise Refusal("the inputs' ranks differ")
    columns = zip(*(part.shape for part in parts), strict=True)
    shape = [min(sizes, key=lambda size: size.value is None) for sizes in columns]
    parts = [conform(x, replaced(shape, axis, x.shape[axis])) for x in parts]
    shape[axis] = sum((part.shape[axis] for part in parts), constant(0))
    if 0 in shape:
        return full(shape, constant(0, dtype))
    parts = [part for part in parts if part.shape[axis] != 0]
    sizes = static(shape)
    if sizes and math.prod(sizes) <= MAX_LISTED:
        # A shape keeps its constant sizes, even beside one that a kernel computes.
        is_shape = dtype == I64 and len(sizes) == 1
        if (any if is_shape else all)(part.known is not None for part in parts):
            lists = [Tensor.listing(x.items(), static(x.shape), dtype) for x in parts]
            joined = np.concatenate([np.asarray(x.known, object) for x in lists], axis)
            items = Tensor(dtype, shape, known=joined).items()
            return Tensor.listing(items, sizes, dtype)
    if len(parts) == 1:
        return parts[0]
    names = ", ".join(part.name for part in parts)
    op = f"tensor.concat dim({axis}) {names} : ({types(parts)})"
    name = current.get().value(f"{op} -> {tensor_type(dtype, shape)}")
    return Tensor(dtype, shape, name)


def _may_stretch(size: Scalar, other: Scalar) -> bool:
    """Whether to allow for a dynamic size being 1 beside another, which costs a copy.

    A sum or a product of sizes does not stretch. Nor does an input's size beside a
    part of itself, or beside one that the model gives the same name.
    """
    own, beside = size.variable, other.variable
    if size == other or not own:
        return False
    return not (own.is_whole and beside and own.origins >= beside.origins)


def join_sizes(a: Scalar, b: Scalar) -> Scalar:
    if a == 1 or b == 1:
        return b if a == 1 else a
    if _may_stretch(a, b):
        return either_size(a, b) if _may_stretch(b, a) else b
    return a if b.value is None else b


def join_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    full_ranks = ([constant(1)] * (rank - len(shape)) + shape for shape in shapes)
    return [reduce(join_sizes, sizes) for sizes in zip(*full_ranks, strict=True)]


def broadcast(x: Tensor, shape: Shape) -> Callable[[Index], Scalar]:
    """Reads `x` at the indices of `shape`."""
    require(x.rank <= len(shape), MISMATCH)
    pairs = list(zip(x.shape, shape[len(shape) - x.rank :], strict=True))
    stretches = [_may_stretch(own, size) for own, size in pairs]
    kept = [n if n == 1 or s else m for (n, m), s in zip(pairs, stretches, strict=True)]
    source = x = conform(x, kept)

    def follow(index: Index, sizes: Shape) -> Index:
        return [select(n.eq(1), 0, i) for i, n in zip(index, sizes, strict=True)]

    if any(stretches):
        for own, size in pairs:
            require(own.eq(size) | own.eq(1), MISMATCH)
        sizes = [own if own == 1 else size for own, size in pairs]
        x = compute(sizes, lambda i: source[follow(i, source.shape)])
    return lambda index: x[
        [
            0 if size == 1 else i
            for i, size in zip(index[len(shape) - x.rank :], x.shape, strict=True)
        ]
    ]


def each(function: Callable[..., Scalar], *tensors: Tensor) -> Tensor:
    """Applies a function to the elements of tensors, which it broadcasts."""
    shape = join_shapes(*(x.shape for x in tensors))
    readers = [broadcast(x, shape) for x in tensors]
    return compute(shape, lambda i: function(*(read(i) for read in readers)))


def along(x: Tensor, axis: int, shape: Shape) -> Tensor:
    """A vector with an element for each position of an axis, ready to broadcast."""
    vector = conform(x, [shape[axis]])
    return reshape(vector, vector.shape + [constant(1)] * (len(shape) - axis - 1))
