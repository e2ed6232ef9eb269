"""Attention, in the form that the compiler makes one GPU kernel of."""

import math
from typing import Any

import torch

from .rules import aten, rule


def _multiply(a: Any, b: Any) -> Any:
    """Halves give a product in f32, which the compiler computes from the halves."""
    exact = torch.promote_types(a.dtype, torch.float32)
    return a.to(exact) @ b.to(exact)


def _repeat_heads(x: Any, heads: Any) -> Any:
    *batch, own, length, depth = x.shape
    return (
        x.unsqueeze(-3).expand(*batch, own, heads // own, length, depth).flatten(-4, -3)
    )


@rule(aten.scaled_dot_product_attention.default)
def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """PyTorch's own scales the factors first, in f32, which rules out tensor cores."""
    depth = query.shape[-1]
    if enable_gqa:
        key, value = (_repeat_heads(x, query.shape[-3]) for x in (key, value))
    logits = _multiply(query, key.mT)
    if isinstance(key.shape[-2], int) and key.shape[-2] == 0:
        return _multiply(logits, value).to(query.dtype)
    if scale is None and not isinstance(depth, int):
        logits = logits * torch.scalar_tensor(depth, dtype=logits.dtype).rsqrt()
    else:
        logits = logits * (max(depth, 1) ** -0.5 if scale is None else scale)
    if is_causal:
        attn_mask = (
            torch.arange(key.shape[-2]) <= torch.arange(query.shape[-2])[:, None]
        )
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0.0, -math.inf)
        logits = logits + attn_mask
    greatest = logits.amax(-1, keepdim=True)
    powers = (logits - greatest).exp()
    # A query that sees no key gives zeros.
    weights = torch.where(
        greatest == -math.inf, 0, powers / powers.sum(-1, keepdim=True)
    )
    if dropout_p:
        weights = aten.native_dropout(weights, dropout_p, True)[0]
    return _multiply(weights.to(value.dtype), value).to(query.dtype)
