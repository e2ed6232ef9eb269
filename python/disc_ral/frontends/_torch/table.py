"""Chooses each op's decomposition: ours, or else PyTorch's, or else none."""

import functools
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from . import (  # noqa: F401  (they fill OURS)
    attention,
    determinants,
    layers,
    ordering,
    pointwise,
    pooling,
    resizes,
    scatters,
)
from .rules import OURS, aten, names, on_reals

# PyTorch's decompositions replace all that is not Core ATen, and these core ops, on
# which torch-mlir loses NaNs, precision or whole types.
_DISTRUSTED = names("""elu fmod hardtanh leaky_relu maximum minimum pow sign trunc""")
# torch-mlir lowers these itself, and what PyTorch would make of them is worse.
_KEPT = names(
    """adaptive_max_pool2d adaptive_max_pool3d alias_copy as_strided_scatter
    bernoulli complex detach empty_like istft lift_fresh_copy max_unpool2d
    max_unpool3d normal polar stft unfold uniform"""
)
# These `prims` are what they call in ATen, which is lowered as it is.
_PRIMS = names(
    """abs acos acosh add amax amin asin asinh atan atan2 atanh bitwise_and
    bitwise_not bitwise_or bitwise_xor broadcast_in_dim cat ceil clone
    collapse_view cos cosh eq erf exp expm1 floor ge gt iota le log log10 log1p
    log2 lt mul ne neg prod reciprocal remainder reshape rev round rsqrt sin sinh
    split_dim sqrt sub sum tan tanh transpose var view_of where"""
)


def _is_replaced(op: Any) -> bool:
    if not isinstance(op, torch._ops.OpOverload) or op.namespace != "aten":
        return False
    name = op._schema.name.removeprefix("aten::")
    if op._schema.is_mutable or name in _KEPT or name.startswith(("fft_", "sym_")):
        return False
    return name in _DISTRUSTED or torch.Tag.core not in op.tags


@functools.cache
def get() -> dict[Any, Any]:
    table = {
        op: on_reals(function)
        for op, function in decomposition_table.items()
        if _is_replaced(op) and not op._can_decompose()
    }
    for op, function in torch.export.default_decompositions().items():
        if _is_replaced(op) and op._can_decompose():
            table[op] = function
    for name in _PRIMS:
        prim = getattr(torch.ops.prims, name).default
        table[prim] = prim.impl_aten
    table[aten.remainder.Scalar_Tensor] = decomposition_table[aten.remainder.Tensor]
    return {**table, **get_decomposition_table(), **OURS}
