"""Ops that write at indices. Each becomes one checked scatter along an axis."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import primitives
from .ordering import positions
from .rules import aten, rule


def _flatten(shape: Any, coordinates: Sequence[Any], given: Sequence[int]) -> Any:
    """Where elements lie in `shape`, or -1 if a coordinate among `given` is outside."""
    flat: Any = sum(c * math.prod(shape[i + 1 :]) for i, c in enumerate(coordinates))
    for dim in given:
        index = coordinates[dim]
        flat = torch.where((index >= 0) & (index < shape[dim]), flat, -1)
    return flat


def _write(x: Any, dim: int, index: Any, values: Any, how: str | None) -> Any:
    """Slice i of `values` along `dim` goes to slice `index[i]` of `x`."""
    whole, index = torch.atleast_1d(x), index.reshape(index.numel())
    dim %= whole.ndim
    if not isinstance(values, torch.Tensor):
        values = torch.scalar_tensor(values, dtype=x.dtype)
    shape = *whole.shape[:dim], index.shape[0], *whole.shape[dim + 1 :]
    operands = whole, index, values.to(x.dtype).expand(shape), dim
    result = primitives.scatter(*operands, how) if how else primitives.put(*operands)
    return result.view(x.shape)


@rule(aten.index_put.default, aten._unsafe_index_put.default)
def _index_put(
    x: Any, indices: Sequence[Any], values: Any, accumulate: bool = False
) -> Any:
    given = [dim for dim, index in enumerate(indices) if index is not None]
    if any(indices[dim].dtype in (torch.bool, torch.uint8) for dim in given):
        if len(given) > 1 or values.ndim:
            return NotImplemented
        mask = indices[given[0]].bool()
        mask = mask.view(*mask.shape, *[1] * (x.ndim - given[0] - mask.ndim))
        return torch.where(mask, x + values if accumulate else values, x)

    # The indices' own dimensions go in their place if they are adjacent, or first.
    start = given[0] if given[-1] - given[0] + 1 == len(given) else 0
    end = start + len(given)
    moved = x.movedim(given, [*range(start, end)])
    before, sizes, after = (
        moved.shape[:start],
        moved.shape[start:end],
        moved.shape[end:],
    )
    coordinates = [indices[dim].long() for dim in given]
    coordinates = [
        index.where(index >= 0, index + size)
        for index, size in zip(coordinates, sizes, strict=True)
    ]
    flat = _flatten(sizes, coordinates, range(len(given)))
    shape = *before, *flat.shape, *after
    values = values.reshape(values.shape[max(values.ndim - len(shape), 0) :])
    result = _write(
        moved.reshape(*before, math.prod(sizes), *after),
        start,
        flat,
        values.expand(shape).reshape(*before, flat.numel(), *after),
        "sum" if accumulate else None,
    )
    return result.view(moved.shape).movedim([*range(start, end)], given)


def _scatter(x: Any, dim: int, index: Any, values: Any, how: str | None) -> Any:
    if isinstance(index.numel(), int) and index.numel() == 0:
        return x.clone()
    whole, index = torch.atleast_1d(x), torch.atleast_1d(index).long()
    coordinates = [positions(index, axis) for axis in range(index.ndim)]
    coordinates[dim] = index
    if not isinstance(values, torch.Tensor):
        values = torch.scalar_tensor(values, dtype=x.dtype)
    for axis in range(values.ndim):
        values = values.narrow(axis, 0, index.shape[axis])
    flat = _flatten(whole.shape, coordinates, [dim])
    values = values.expand(flat.shape).reshape(flat.numel())
    return _write(x.reshape(x.numel()), 0, flat, values, how).view(x.shape)


@rule(aten.scatter.src, aten.scatter.value)
@rule(aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter_over(x: Any, dim: int, index: Any, values: Any, reduce: str = "") -> Any:
    return _scatter(
        x, dim, index, values, {"add": "sum", "multiply": "prod"}.get(reduce)
    )


@rule(aten.scatter_add.default)
def _scatter_add(x: Any, dim: int, index: Any, values: Any) -> Any:
    return _scatter(x, dim, index, values, "sum")


def _reduce(
    write: Callable[..., Any],
    x: Any,
    dim: int,
    index: Any,
    values: Any,
    reduce: str,
    *,
    include_self: bool = True,
) -> Any:
    if not include_self:
        neutral = {"sum": 0, "mean": 0, "prod": 1}.get(reduce)
        x = write(x, dim, index, values if neutral is None else neutral, None)
    if reduce != "mean":
        return write(x, dim, index, values, reduce)
    count = torch.full(x.shape, int(include_self))
    count = write(count, dim, index, 1, "sum").clamp(min=1)
    total = write(x, dim, index, values, "sum")
    rounding = None if x.is_floating_point() else "floor"
    return torch.div(total, count, rounding_mode=rounding).to(x.dtype)


reduce_slices = rule(aten.index_reduce.default)(functools.partial(_reduce, _write))
rule(aten.scatter_reduce.two)(functools.partial(_reduce, _scatter))


@rule(aten.index_copy.default)
def _index_copy(x: Any, dim: int, index: Any, values: Any) -> Any:
    return _write(x, dim, index, values, None)


@rule(aten.index_add.default)
def _index_add(x: Any, dim: int, index: Any, values: Any, *, alpha: Any = 1) -> Any:
    return _write(x, dim, index, values * alpha, "sum")


@rule(aten.diagonal_scatter.default)
def _diagonal_scatter(
    x: Any, values: Any, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Any:
    steps, moved = torch.arange(values.shape[-1]), x.movedim((dim1, dim2), (-2, -1))
    indices = [*[None] * (x.ndim - 2), steps + max(-offset, 0), steps + max(offset, 0)]
    return _index_put(moved, indices, values).movedim((-2, -1), (dim1, dim2))


@rule(aten.masked_scatter.default)
def _masked_scatter(x: Any, mask: Any, values: Any) -> Any:
    x, mask = torch.broadcast_tensors(x, mask)
    taken = mask.reshape(-1).cumsum(0).view(mask.shape) * mask
    source = torch.cat([values.new_zeros(1), values.reshape(-1)])
    return torch.where(mask, source[taken], x)


@rule(aten.put.default)
def _put(x: Any, index: Any, values: Any, accumulate: bool = False) -> Any:
    flat = _index_put(
        x.reshape(-1), [index.reshape(-1)], values.reshape(-1), accumulate
    )
    return flat.view(x.shape)


@rule(aten.nonzero.default)
def _nonzero(x: Any) -> Any:
    if not x.ndim or (isinstance(x.numel(), int) and x.numel() == 0):
        return NotImplemented
    flags, steps = (x != 0).reshape(x.numel()), torch.arange(x.numel())
    ranks = flags.cumsum(0)
    # The zeros go behind the others, so that no two updates meet.
    targets = (ranks - 1).where(flags, x.numel() - 1 - steps + ranks)
    places = _write(torch.zeros_like(steps), 0, targets, steps, "sum")
    places = primitives.start(places, flags.sum())
    coordinates = []
    for size in reversed(x.shape[1:]):
        coordinates.append(places % size)
        places = places // size
    return torch.stack([places, *reversed(coordinates)], 1)
