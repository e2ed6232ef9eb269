"""Poolings. torch-mlir is left the plain ones, on batches of floats."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .rules import aten, rule


def per_axis(values: Sequence[int], rank: int) -> list[int]:
    return list(values) * (rank // len(values))


def _count_windows(size: Any, span: int, step: int, pad: int, ceil_mode: bool) -> Any:
    reach = size + 2 * pad - span
    if ceil_mode:
        reach = torch.sym_min(reach + step - 1, size + pad - 1)
    return reach // step + 1


def _average_pool(
    op: Any,
    rank: int,
    x: Any,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    """torch-mlir is left only whole windows, since it miscounts the others."""
    is_plain = not (any(padding) or ceil_mode or divisor_override)
    if is_plain and x.is_floating_point():
        return NotImplemented if x.ndim == rank + 2 else op(x[None], kernel, stride)[0]
    exact = torch.float32 if x.is_floating_point() else torch.float64
    windows = [per_axis(values, rank) for values in (kernel, stride or kernel, padding)]
    pads: list[Any] = []
    volume, divisor = 1, torch.ones((), dtype=torch.int64)
    for size, length, step, pad in zip(x.shape[-rank:], *windows, strict=True):
        count = _count_windows(size, length, step, pad, ceil_mode)
        pads[:0] = pad, torch.sym_max((count - 1) * step + length - size - pad, 0)
        starts = torch.arange(count) * step - pad
        low, high = (-pad, size + pad) if count_include_pad else (0, size)
        counts = (starts + length).clamp(max=high) - starts.clamp(min=low)
        volume, divisor = volume * length, divisor[..., None] * counts
    padded = aten.constant_pad_nd(x.to(torch.promote_types(x.dtype, exact)), pads)
    total = op(padded, *windows[:2]) * volume
    total = total if x.is_floating_point() else total.round()
    return (total / (divisor_override or divisor)).to(x.dtype)


for _rank, _op in ((2, aten.avg_pool2d.default), (3, aten.avg_pool3d.default)):
    rule(_op)(functools.partial(_average_pool, _op, _rank))


def _find_maxima(
    rank: int,
    x: Any,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> tuple[Any, Any]:
    """Gathers each window. Its index is of the last NaN, or else the first maximum."""
    settings = [
        per_axis(v, rank) for v in (kernel, stride or kernel, padding, dilation)
    ]
    flat: Any = 0
    inside: Any = True
    for axis, (length, step, pad, gap) in enumerate(zip(*settings, strict=True)):
        size, shape = x.shape[axis - rank], [1] * (2 * rank)
        count = _count_windows(size, (length - 1) * gap + 1, step, pad, ceil_mode)
        shape[axis], shape[rank + axis] = count, length
        at = torch.arange(count)[:, None] * step + torch.arange(length) * gap - pad
        at = at.view(shape)
        flat, inside = flat * size + at, (at >= 0) & (at < size) & inside
    flat, inside = (flat * inside).flatten(rank), inside.flatten(rank)
    windows = (
        x.flatten(-rank).index_select(-1, flat.flatten()).unflatten(-1, flat.shape)
    )
    lowest = -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
    best = windows.where(inside, lowest).amax(-1, keepdim=True)
    first = flat.where(inside & (windows == best), 1 << 62).amin(-1)
    last_nan = flat.where(inside & (windows != windows), -1).amax(-1)
    return best.squeeze(-1), first.where(last_nan < 0, last_nan)


def _max_pool(rank: int, x: Any, *args: Any, **kwargs: Any) -> Any:
    if x.is_floating_point() and x.ndim == rank + 2:
        return NotImplemented
    return _find_maxima(rank, x, *args, **kwargs)[0]


for _rank in (1, 2, 3):
    _name = f"max_pool{_rank}d"
    rule(getattr(aten, _name).default)(functools.partial(_max_pool, _rank))
    rule(getattr(aten, f"{_name}_with_indices").default)(
        functools.partial(_find_maxima, _rank)
    )


@rule(aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
def _adaptive_max_pool(x: Any, size: Sequence[int]) -> Any:
    """Where the windows are equal, torch-mlir needs static sizes and a batch."""
    pairs = [*zip(x.shape[-len(size) :], size, strict=True)]
    if not all(n == 1 or (isinstance(old, int) and old % n == 0) for old, n in pairs):
        return NotImplemented
    return _find_maxima(len(size), x, [old // n for old, n in pairs])
