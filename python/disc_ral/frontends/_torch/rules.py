"""What our decompositions share."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
Rule = Callable[..., Any]

OURS: dict[Any, Rule] = {}


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def on_reals(function: Rule) -> Rule:
    """Complex numbers are left to torch-mlir, which has few ops on them."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        tensors = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor)]
        if any(tensor.is_complex() for tensor in tensors):
            return NotImplemented
        # The tensors that a rule creates must be on the module's device.
        devices = (tensor.device for tensor in tensors if not tensor.is_cpu)
        with next(devices, contextlib.nullcontext()):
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
