"""The ops of a quantized export, which exist only once a quantizer is imported."""

from functools import partial
from typing import Any

import torch


def _along(x: Any, axis: int, values: Any) -> Any:
    if values is None:
        return 0
    return values.view(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


def _quantize(x: Any, scale: Any, zero: Any, low: Any, high: Any, dtype: Any) -> Any:
    return (torch.round(x.float() * (1.0 / scale)) + zero).clamp(low, high).to(dtype)


def _dequantize(
    x: Any, scale: Any, zero: Any, *limits: Any, out_dtype: Any = None
) -> Any:
    dtype = out_dtype or torch.float32
    return ((x.to(dtype) - zero) * scale).to(dtype)


def _per_channel(
    rule: Any, x: Any, scales: Any, zeros: Any, axis: int, *rest: Any, **options: Any
) -> Any:
    return rule(x, _along(x, axis, scales), _along(x, axis, zeros), *rest, **options)


_RULES = {
    "quantized_decomposed::quantize_per_tensor": _quantize,
    "quantized_decomposed::dequantize_per_tensor": _dequantize,
    "quantized_decomposed::quantize_per_channel": partial(_per_channel, _quantize),
    "quantized_decomposed::dequantize_per_channel": partial(_per_channel, _dequantize),
}


def find_rules(graph: Any) -> dict[Any, Any]:
    ops = (n.target for n in graph.nodes if isinstance(n.target, torch._ops.OpOverload))
    return {op: _RULES[op._schema.name] for op in ops if op._schema.name in _RULES}
