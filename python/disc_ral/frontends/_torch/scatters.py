"""Ops that write at indices. Each becomes one checked scatter into a vector."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from . import primitives
from .ordering import positions
from .rules import aten, rule


def _flatten(x: Any, coordinates: Sequence[Any], given: Sequence[int]) -> Any:
    """Where elements lie in `x`, or -1 if a coordinate among `given` is outside."""
    flat: Any = sum(c * math.prod(x.shape[i + 1 :]) for i, c in enumerate(coordinates))
    for dim in given:
        index = coordinates[dim]
        flat = torch.where((index >= 0) & (index < x.shape[dim]), flat, -1)
    return flat


def _write(x: Any, flat: Any, values: Any, how: str | None) -> Any:
    values = values.to(x.dtype).expand(flat.shape)
    vectors = [each.reshape(each.numel()) for each in (x, flat, values)]
    result = primitives.scatter(*vectors, how) if how else primitives.put(*vectors)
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
    others = [dim for dim in range(x.ndim) if dim not in given]
    before = given[0] if given[-1] - given[0] + 1 == len(given) else 0
    rank = max(indices[dim].ndim for dim in given)
    coordinates = []
    for dim, size in enumerate(x.shape):
        if dim in given:
            index, after = indices[dim].long(), len(others) - before
            index = torch.where(index < 0, index + size, index)
        else:
            index, after = torch.arange(size), len(others) - 1 - others.index(dim)
            after += rank * (others.index(dim) < before)
        coordinates.append(index.reshape((*index.shape, *[1] * after)))
    flat = _flatten(x, coordinates, given)
    values = values.reshape(values.shape[max(values.ndim - flat.ndim, 0) :])
    return _write(x, flat, values, "sum" if accumulate else None)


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
    return _write(x, _flatten(whole, coordinates, [dim]), values, how)


@rule(aten.scatter.src, aten.scatter.value)
@rule(aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter_over(x: Any, dim: int, index: Any, values: Any, reduce: str = "") -> Any:
    return _scatter(
        x, dim, index, values, {"add": "sum", "multiply": "prod"}.get(reduce)
    )


@rule(aten.scatter_add.default)
def _scatter_add(x: Any, dim: int, index: Any, values: Any) -> Any:
    return _scatter(x, dim, index, values, "sum")


@rule(aten.scatter_reduce.two)
def _scatter_reduce(
    x: Any, dim: int, index: Any, values: Any, reduce: str, *, include_self: bool = True
) -> Any:
    if not include_self:
        neutral = {"sum": 0, "mean": 0, "prod": 1}.get(reduce)
        x = _scatter(x, dim, index, values if neutral is None else neutral, None)
    if reduce != "mean":
        return _scatter(x, dim, index, values, reduce)
    count = torch.full(x.shape, int(include_self))
    count = _scatter(count, dim, index, 1, "sum").clamp(min=1)
    total = _scatter(x, dim, index, values, "sum")
    rounding = None if x.is_floating_point() else "floor"
    return torch.div(total, count, rounding_mode=rounding).to(x.dtype)


def _along(dim: int, index: Any, values: Any) -> tuple[int, Any, Any]:
    """The scatter's arguments for an op whose indices select whole slices."""
    values = torch.atleast_1d(values)
    index = index.reshape(-1, *[1] * (values.ndim - 1 - dim % values.ndim))
    return dim, index.expand(values.shape), values


@rule(aten.index_copy.default)
def _index_copy(x: Any, dim: int, index: Any, values: Any) -> Any:
    return _scatter(x, *_along(dim, index, values), None)


@rule(aten.index_add.default)
def _index_add(x: Any, dim: int, index: Any, values: Any, *, alpha: Any = 1) -> Any:
    return _scatter(x, *_along(dim, index, (values * alpha).to(x.dtype)), "sum")


@rule(aten.index_reduce.default)
def _index_reduce(
    x: Any, dim: int, index: Any, values: Any, reduce: str, **options: Any
) -> Any:
    return _scatter_reduce(x, *_along(dim, index, values), reduce, **options)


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
