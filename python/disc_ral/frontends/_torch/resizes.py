"""`interpolate`, with the roundings and shortcuts of PyTorch's kernels for the CPU.

Its decompositions and torch-mlir's lowerings each pick other pixels at some scales.
"""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch._prims_common import (
    is_contiguous_for_memory_format_or_false,
    suggest_memory_format,
)

from .rules import aten, rule

# The kernel for images of up to this height plus width has shortcuts.
_SMALL = 128


def _step(old: Any, new: Any, scale: float | None, dtype: Any) -> Any:
    """The distance in the input between two of the result's pixels."""
    number = partial(torch.scalar_tensor, dtype=dtype)
    return number(1 / scale) if scale else number(old) / number(new).clamp(min=1)


def _takes_shortcuts(x: Any, sizes: Any) -> Any:
    layout = {4: torch.channels_last, 5: torch.channels_last_3d}.get(x.ndim)
    whole = partial(torch.scalar_tensor, dtype=torch.int64)
    is_small = whole(sum(sizes) if x.ndim == 4 else _SMALL + 1) <= _SMALL
    if layout and is_contiguous_for_memory_format_or_false(x, memory_format=layout):
        return is_small | (whole(x.shape[1]) > 3)
    return is_small


def _nearest(offset: float, x: Any, sizes: Any, *scales: float | None) -> Any:
    exact = torch.promote_types(x.dtype, torch.float32)
    shortcuts = _takes_shortcuts(x, sizes)
    indices: list[Any] = []
    for old, new, scale in zip(
        x.shape[2:], sizes, [*scales, *[None] * 3], strict=False
    ):
        at = torch.arange(new)
        short, plain = (
            ((at.to(dtype) + offset) * _step(old, new, scale, dtype)).float().long()
            for dtype in (torch.float32, exact)
        )
        if not offset:
            growth = torch.scalar_tensor(new - old, dtype=torch.int64)
            short = at.where(growth == 0, (at // 2).where(growth == old, short))
        index = short.where(shortcuts, plain).clamp(max=old - 1)
        indices = [*(earlier[..., None] for earlier in indices), index]
    result = aten.index(x, [None, None, *indices])
    return result.contiguous(memory_format=suggest_memory_format(x))


def _linear(x: Any, sizes: Any, align_corners: bool, *scales: float | None) -> Any:
    exact = torch.promote_types(x.dtype, torch.float32)
    result = x.to(exact)
    for axis in reversed(range(2, x.ndim)):
        old, new = x.shape[axis], sizes[axis - 2]
        at = torch.arange(new).to(exact)
        if align_corners:
            source = at * _step(old - 1, new - 1, None, exact)
        else:
            step = _step(old, new, [*scales, *[None] * 3][axis - 2], exact)
            source = ((at + 0.5) * step - 0.5).clamp(min=0)
        same = torch.scalar_tensor(new - old, dtype=torch.int64) == 0
        source = at.where(same, source)
        low = source.long().clamp(max=old - 1)
        high = low.where(same, (low + 1).clamp(max=old - 1))
        share = (source - low).clamp(0, 1).view(new, *[1] * (x.ndim - 1 - axis))
        below, above = (result.index_select(axis, index) for index in (low, high))
        result = below * (1 - share) + above * share
    return result.to(x.dtype).contiguous(memory_format=suggest_memory_format(x))


def _by_sizes_or_scales(resize: Any, x: Any, sizes: Any, *options: Any) -> Any:
    *others, scales = options
    if sizes is None:
        sizes = [
            old * int(scale) if scale == int(scale) else torch.sym_int(old * scale)
            for old, scale in zip(x.shape[2:], scales, strict=True)
        ]
    return resize(x, sizes, *others, *(scales or ()))


_OPS = [aten.upsample_bicubic2d]
for _rank, _name in enumerate(("linear", "bilinear", "trilinear"), 1):
    for _op, _resize in (
        (f"upsample_nearest{_rank}d", partial(_nearest, 0)),
        (f"_upsample_nearest_exact{_rank}d", partial(_nearest, 0.5)),
        (f"upsample_{_name}{_rank}d", _linear),
    ):
        rule(getattr(aten, _op).default)(_resize)
        rule(getattr(aten, _op).vec)(partial(_by_sizes_or_scales, _resize))
        _OPS.append(getattr(aten, _op))


@contextlib.contextmanager
def kept_whole() -> Iterator[None]:
    """A trace for `torch.compile` would apply PyTorch's decompositions first."""
    keys = torch.DispatchKey.Autograd, torch.DispatchKey.CompositeImplicitAutograd
    with contextlib.ExitStack() as stack:
        for op in _OPS:
            for overload in op.default, op.vec:
                overload._dispatch_cache.clear()
                stack.callback(overload._dispatch_cache.clear)
                stack.enter_context(patch.dict(overload.py_kernels))
            for key in keys:
                op.default.py_kernels.pop(key, None)
                op.vec.py_kernels[key] = partial(_by_sizes_or_scales, op.default)
        yield
