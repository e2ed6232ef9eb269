"""What our decompositions share."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
Rule = Callable[..., Any]

OURS: dict[Any, Rule] = {}


def on_reals(function: Rule) -> Rule:
    """Complex numbers are left to torch-mlir, which has few ops on them."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        tensors = (x for x in tree_leaves(args) if isinstance(x, torch.Tensor))
        if any(tensor.is_complex() for tensor in tensors):
            return NotImplemented
        return function(*args, **kwargs)

    return checked


def rule(*ops: Any) -> Callable[[Rule], Rule]:
    """Registers a decomposition. It returns `NotImplemented` to keep the op."""

    def register(function: Rule) -> Rule:
        OURS.update(dict.fromkeys(ops, on_reals(function)))
        return function

    return register


def pytorchs(op: Any) -> Rule:
    found: Rule = decomposition_table[op]
    return found
