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


def _score(
    query: Any, key: Any, mask: Any, is_causal: bool, scale: float | None
) -> Any:
    depth = query.shape[-1]
    logits = _multiply(query, key.mT)
    if scale is None and not isinstance(depth, int):
        logits = logits * torch.scalar_tensor(depth, dtype=logits.dtype).rsqrt()
    else:
        logits = logits * (max(depth, 1) ** -0.5 if scale is None else scale)
    if is_causal:
        seen = torch.arange(key.shape[-2]) <= torch.arange(query.shape[-2])[:, None]
        logits = logits + torch.where(seen, 0.0, -math.inf)
    if mask is None:
        return logits
    if mask.dtype == torch.bool:
        mask = torch.where(mask, 0.0, -math.inf)
    return logits + mask


def _attend(logits: Any, value: Any, dropout: float) -> tuple[Any, Any]:
    """Also returns the logarithm of each softmax's divisor, for the gradient."""
    if isinstance(logits.shape[-1], int) and logits.shape[-1] == 0:
        return _multiply(logits, value).to(value.dtype), None
    greatest = logits.amax(-1, keepdim=True)
    powers = (logits - greatest).exp()
    total = powers.sum(-1, keepdim=True)
    # A query that sees no key gives zeros.
    is_blind = greatest == -math.inf
    weights = torch.where(is_blind, 0, powers / total)
    if dropout:
        weights = aten.native_dropout(weights, dropout, True)[0]
    result = _multiply(weights.to(value.dtype), value).to(value.dtype)
    return result, torch.where(is_blind, 0, greatest + total.log())[..., 0]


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
    if enable_gqa:
        key, value = (_repeat_heads(x, query.shape[-3]) for x in (key, value))
    return _attend(_score(query, key, attn_mask, is_causal, scale), value, dropout_p)[0]


# `torch.compile` has already chosen one of PyTorch's kernels, with four dimensions.


@rule(aten._scaled_dot_product_flash_attention_for_cpu.default)
def _flash_on_cpu(
    query: Any,
    key: Any,
    value: Any,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Any = None,
    scale: float | None = None,
) -> tuple[Any, Any]:
    if key.shape[1] != query.shape[1]:
        key, value = (_repeat_heads(x, query.shape[1]) for x in (key, value))
    return _attend(_score(query, key, attn_mask, is_causal, scale), value, dropout_p)


@rule(
    aten._scaled_dot_product_cudnn_attention.default,
    aten._scaled_dot_product_efficient_attention.default,
)
def _fused_on_gpu(
    query: Any,
    key: Any,
    value: Any,
    attn_bias: Any,
    compute_log_sumexp: bool,
    *options: Any,
    scale: float | None = None,
) -> tuple[Any]:
    """The other results are in forms that only the kernel's own gradient reads."""
    first, _ = _flash_on_cpu(
        query, key, value, *options[:2], attn_mask=attn_bias, scale=scale
    )
    return (first,)


@rule(aten._scaled_dot_product_flash_attention.default)
def _flash_on_gpu(
    query: Any,
    key: Any,
    value: Any,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *options: Any,
    scale: float | None = None,
) -> Any:
    # Its causal mask starts at the last key, and not at the first.
    if is_causal and query.shape[2] != key.shape[2]:
        return NotImplemented
    return _flash_on_cpu(query, key, value, dropout_p, is_causal, scale=scale)[:1]
