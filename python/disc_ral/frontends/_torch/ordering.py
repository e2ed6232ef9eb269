"""Ops that search, sort or scan along a dimension."""

import functools
from typing import Any

import torch

from . import primitives
from .rules import aten, rule


def _scan(x: Any, dim: int, how: str) -> Any:
    return primitives.scan(x, dim % x.ndim, how) if x.ndim else x.clone()


def positions(x: Any, dim: int) -> Any:
    """Each element's index along `dim`, in a shape that broadcasts."""
    if not x.ndim:
        return torch.zeros((), dtype=torch.int64)
    return torch.arange(x.shape[dim]).view(-1, *[1] * (x.ndim - 1 - dim % x.ndim))


def _is_best(x: Any, best: Any) -> Any:
    """A NaN is both the greatest and the least."""
    return (x == best) | (x != x) if x.is_floating_point() else x == best


def _extreme(op: Any, x: Any, dim: int, keepdim: bool = False) -> tuple[Any, Any]:
    if not x.ndim:
        return x.clone(), positions(x, dim)
    best = op(x, [dim], True)
    found = torch.where(_is_best(x, best), positions(x, dim), 1 << 62)
    return best if keepdim else best.squeeze(dim), found.amin(dim, keepdim)


def _find(op: Any, x: Any, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return _extreme(op, x.reshape(-1), 0)[1].reshape([1] * x.ndim * keepdim)
    return _extreme(op, x, dim, keepdim)[1]


def _running_extreme(how: str, x: Any, dim: int) -> tuple[Any, Any]:
    best = _scan(x, dim, how)
    found = torch.where(_is_best(x, best), positions(x, dim), 0)
    return best, _scan(found, dim, "amax")


for _name in ("max", "min"):
    _op = getattr(aten, f"a{_name}").default
    rule(getattr(aten, _name).dim)(functools.partial(_extreme, _op))
    rule(getattr(aten, f"arg{_name}").default)(functools.partial(_find, _op))
    rule(getattr(aten, f"cum{_name}").default)(
        functools.partial(_running_extreme, f"a{_name}")
    )


@rule(aten.logcumsumexp.default, aten._logcumsumexp.default)
def _logcumsumexp(x: Any, dim: int) -> Any:
    return _scan(x, dim, "logsumexp")


def _accumulate(how: str, x: Any, dim: int, *, dtype: Any = None) -> Any:
    dtype = dtype or (x.dtype if x.is_floating_point() else torch.int64)
    return _scan(x.to(dtype), dim, how)


rule(aten.cumsum.default)(functools.partial(_accumulate, "sum"))
rule(aten.cumprod.default)(functools.partial(_accumulate, "prod"))


def _sort_first(x: Any, dim: int, descending: bool, count: Any) -> tuple[Any, Any]:
    """The first `count` elements in order and their indices, or all if it is None."""
    if not x.ndim:
        return x.clone(), positions(x, dim)
    order = primitives.argsort(x.movedim(dim, -1), descending, count).movedim(-1, dim)
    return x.gather(dim, order), order


@rule(aten.sort.default, aten.sort.stable)
def _sort(
    x: Any, dim: int = -1, descending: bool = False, *, stable: Any = None
) -> tuple[Any, Any]:
    """torch-mlir's is quadratic, and stops at a NaN."""
    return _sort_first(x, dim, descending, None)


@rule(aten.topk.default)
def _topk(
    x: Any, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Any, Any]:
    return _sort_first(x, dim, largest, k)


@rule(aten.kthvalue.default)
def _kthvalue(x: Any, k: Any, dim: int = -1, keepdim: bool = False) -> tuple[Any, ...]:
    first = _sort_first(x, dim, False, k)
    both = [each.narrow(dim, k - 1, 1) if x.ndim else each for each in first]
    return tuple(each if keepdim else each.squeeze(dim) for each in both)


@rule(aten.median.dim)
def _median(x: Any, dim: int, keepdim: bool = False) -> Any:
    middle = _kthvalue(x, (x.shape[dim] + 1) // 2 if x.ndim else 1, dim, keepdim)
    if not x.is_floating_point():
        return middle
    value, index = x.max(dim, keepdim)
    return value.where(value.isnan(), middle[0]), index.where(value.isnan(), middle[1])


@rule(aten.median.default)
def _median_of_all(x: Any) -> Any:
    return _median(x.reshape(-1), 0)[0]


@rule(aten.searchsorted.Tensor)
def _searchsorted(
    bounds: Any,
    x: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Any = None,
) -> Any:
    """Counts the bounds before each element, so their order does not matter."""
    bounds = bounds.unsqueeze(-2) if bounds.ndim > 1 else bounds
    after = (
        bounds > x[..., None] if right or side == "right" else bounds >= x[..., None]
    )
    count = (~after & ((bounds == bounds) | (x != x)[..., None])).sum(-1)
    return count.int() if out_int32 else count


@rule(aten.bucketize.Tensor)
def _bucketize(x: Any, bounds: Any, **options: Any) -> Any:
    return _searchsorted(bounds, x, **options)


def _on_scalar(op: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    """PyTorch lets a scalar have a dimension 0, and torch-mlir does not."""
    return NotImplemented if x.ndim else op(x.reshape(1), *args, **kwargs).reshape(())


for _op in (
    aten._softmax.default,
    aten.amax.default,
    aten.amin.default,
    aten.flip.default,
    aten.index_select.default,
    aten.mean.dim,
    aten.prod.dim_int,
    aten.sum.dim_IntList,
):
    rule(_op)(functools.partial(_on_scalar, _op))


@rule(aten.index.Tensor)
def _index(x: Any, indices: Any) -> Any:
    masks = [
        i for i in indices if i is not None and i.dtype in (torch.bool, torch.uint8)
    ]
    if not masks or any(index is not None for index in indices[:-1]):
        return NotImplemented
    dim, mask = len(indices) - 1, masks[0]
    chosen = mask.flatten().nonzero().squeeze(1)
    return x.flatten(dim, dim + mask.ndim - 1).index_select(dim, chosen)


@rule(aten.gather.default)
def _gather(x: Any, dim: int, index: Any, **options: Any) -> Any:
    if x.ndim == index.ndim > 0:
        return NotImplemented
    if isinstance(index.numel(), int) and index.numel() == 0:
        return x.new_empty(index.shape)
    return x.reshape(-1).gather(0, index.reshape(-1)).reshape(index.shape)


def _any(op: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    if x.dtype == torch.bool and x.ndim:
        return NotImplemented
    found = op(x != 0, *args, **kwargs) if x.ndim else x != 0
    return found.to(torch.uint8) if x.dtype == torch.uint8 else found


for _op in (aten.any.default, aten.any.dim, aten.any.dims):
    rule(_op)(functools.partial(_any, _op))
