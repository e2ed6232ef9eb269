"""Ops that read or change a tensor's shape, and keep its elements."""

from typing import Any

from ..code import I64
from ..layout import (
    broadcast,
    checked_shape,
    concatenate,
    find_axis,
    join_shapes,
    mark,
    narrow,
    permute,
    reshape,
    without,
)
from ..scalars import Scalar, clamp, constant, maximum, product, require, select
from ..tensors import Tensor, compute, conform
from .registry import choose, op


@op("Identity")
def _identity(x: Any = None) -> Any:
    return x


@op("Shape")
def _shape(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return Tensor.listing(x.shape[start:end])


@op("Size")
def _size(x: Tensor) -> Tensor:
    return Tensor.listing([product(x.shape)], [])


def _listed(x: Tensor, declared: int | None, rank: int = 0) -> list[Scalar]:
    """A list of dynamic length has an item for each axis from `rank` to `declared`."""
    if declared is not None and x.rank == 1 and x.shape[0].value is None:
        x = conform(x, [abs(declared - rank)])
    return x.integers()


@op("Reshape")
def _reshape(
    x: Tensor, shape: Tensor, *, allowzero: int = 0, declared: int | None
) -> Tensor:
    sizes = _listed(shape, declared)
    for axis, (size, own) in enumerate(zip(sizes, x.shape, strict=False)):
        if allowzero or size == own:
            continue
        if size.is_size and size.value is None:
            # A select would hide which of the later sizes are equal.
            problem = "a computed size of zero would stand for the input's"
            require(~size.eq(0) | own.eq(0), problem)
        else:
            sizes[axis] = select(size.eq(0), own, size)
    is_open = [size.eq(-1) for size in sizes]
    count = sum((test.to(I64) for test in is_open), constant(0))
    require(count <= 1, "more than one size is -1")
    given = checked_shape([*map(select, is_open, [1] * len(sizes), sizes)])
    rest = product(given)
    if count != 0:
        # A reshape of nothing must not divide by zero.
        exact = product(x.shape).divide_exactly(rest)
        rest = product(x.shape) / maximum(rest, 1) if exact is None else exact
    return reshape(x, [*map(select, is_open, [rest] * len(sizes), given)])


@op("Flatten")
def _flatten(x: Tensor, *, axis: int) -> Tensor:
    axis = axis if axis == x.rank else find_axis(axis, x.rank)
    return reshape(x, [product(x.shape[:axis]), product(x.shape[axis:])])


@op("Squeeze")
def _squeeze(x: Tensor, axes: Tensor | None = None, *, declared: int | None) -> Tensor:
    chosen = _listed(axes, declared, x.rank) if axes else []
    if not chosen:
        for size in x.shape:
            if size.value is None:
                require(~size.eq(1), "without axes, a dynamic size cannot be 1")
        return reshape(x, [size for size in x.shape if size != 1])
    marks = mark(chosen, x.rank)
    for size, is_marked in zip(x.shape, marks, strict=True):
        require(~is_marked | size.eq(1), "a size that it removes is not 1")
    return reshape(x, without(x.shape, marks, len(chosen)))


@op("Unsqueeze")
def _unsqueeze(x: Tensor, axes: Tensor, *, declared: int | None) -> Tensor:
    shape, place, chosen = [], constant(0), _listed(axes, declared, x.rank)
    for is_new in mark(chosen, x.rank + len(chosen)):
        size = constant(1)
        for axis, own in enumerate(x.shape):
            size = select(~is_new & place.eq(axis), own, size)
        shape.append(size)
        place += (~is_new).to(I64)
    return reshape(x, shape)


@op("Transpose")
def _transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return permute(x, [*reversed(range(x.rank))] if perm is None else perm)


@op("Expand")
def _expand(x: Tensor, shape: Tensor) -> Tensor:
    asked = checked_shape(shape.integers())
    sizes = join_shapes(x.shape, asked)
    for wanted, size in zip(reversed(asked), reversed(sizes), strict=False):
        require(wanted.eq(size) | wanted.eq(1), "the sizes cannot be broadcast")
    return x if sizes == x.shape else compute(sizes, broadcast(x, sizes))


@op("Tile")
def _tile(x: Tensor, repeats: Tensor) -> Tensor:
    pairs = list(zip(checked_shape(repeats.integers()), x.shape, strict=True))
    both = checked_shape([size for pair in pairs for size in pair])
    return reshape(compute(both, lambda i: x[i[1::2]]), [a * b for a, b in pairs])


@op("Concat")
def _concat(*parts: Tensor, axis: int) -> Tensor:
    return concatenate(parts, axis)


def split_into(x: Tensor, axis: int, sizes: list[Scalar]) -> list[Tensor]:
    parts, start, sizes = [], constant(0), checked_shape(sizes)
    require(sum(sizes, start).eq(x.shape[axis]), "the parts do not add up to the input")
    for size in sizes:
        parts.append(narrow(x, axis, start, size))
        start += size
    return parts


@op("Split")
def _split(
    x: Tensor,
    split: Tensor | None = None,
    *,
    axis: int,
    num_outputs: int = 0,
    outputs: int,
) -> tuple[Tensor, ...]:
    axis = find_axis(axis, x.rank)
    if split:
        sizes = split.integers()
    elif num_outputs:
        whole = x.shape[axis]
        most = whole.divide_exactly(num_outputs)
        if most is None:
            most = (whole + num_outputs - 1) / num_outputs
        sizes = [clamp(whole - most * i, 0, most) for i in range(num_outputs)]
    else:
        sizes = [x.shape[axis] / outputs] * outputs
    require(len(sizes) == outputs, f"it makes {len(sizes)} parts, not {outputs}")
    return tuple(split_into(x, axis, sizes))


@op("DepthToSpace")
def _depth_to_space(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    choose(mode, "DCR", "CRD")
    (n, channels, h, w), b = x.shape, blocksize
    c = channels / (b * b)
    if mode == "DCR":
        x = permute(reshape(x, [n, b, b, c, h, w]), [0, 3, 4, 1, 5, 2])
    else:
        x = permute(reshape(x, [n, c, b, b, h, w]), [0, 1, 4, 2, 5, 3])
    return reshape(x, [n, c, h * b, w * b])


@op("SpaceToDepth")
def _space_to_depth(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    choose(mode, "DCR", "CRD")
    (n, c, h, w), b = x.shape, blocksize
    order = [0, 3, 5, 1, 2, 4] if mode == "DCR" else [0, 1, 3, 5, 2, 4]
    x = permute(reshape(x, [n, c, h / b, b, w / b, b]), order)
    return reshape(x, [n, c * b * b, h / b, w / b])
