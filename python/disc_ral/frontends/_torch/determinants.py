"""Logarithms of determinants, which torch-mlir takes of a product that overflows."""

import math
from typing import Any

import torch

from .rules import aten, rule


def _eliminate(k: Any, x: Any, sign: Any, log: Any) -> tuple[Any, ...]:
    """A step of Gaussian elimination with row pivots. No later one reads row `k`."""
    rows, at = torch.arange(x.shape[-1])[:, None], k[None]
    best = x.index_select(-1, at).abs().where(rows >= k, -1).argmax(-2, keepdim=True)
    row = x.gather(-2, best.expand(*best.shape[:-1], x.shape[-1]))
    pivot = row.index_select(-1, at)
    x = x.index_select(-2, at).where(rows == best, x)
    x = x - x.index_select(-1, at) / pivot.where(pivot != 0, 1) * row
    sign = sign * pivot.where(best == k, -pivot).sign()
    return k + 1, x, sign, log + pivot.abs().log()


@rule(aten.linalg_slogdet.default)
def _sign_and_log(x: Any) -> tuple[Any, Any]:
    if isinstance(x.shape[-1], int) and x.shape[-1] == 0:
        return x.new_ones(x.shape[:-2]), x.new_zeros(x.shape[:-2])
    shape = *x.shape[:-2], 1, 1
    first = torch.zeros((), dtype=torch.int64)
    *_, sign, log = torch.ops.higher_order.while_loop(
        lambda k, x, *_: k < x.shape[-1],
        _eliminate,
        (first, x.contiguous(), x.new_ones(shape), x.new_zeros(shape)),
        (),
    )
    return sign[..., 0, 0], log[..., 0, 0]


@rule(aten.logdet.default)
def _log(x: Any) -> Any:
    sign, log = _sign_and_log(x)
    return log.where(sign >= 0, math.nan)
