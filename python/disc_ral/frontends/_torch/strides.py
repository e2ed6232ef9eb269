"""A program's inputs are dense, whatever the strides of a module's examples."""

from typing import Any

import torch
from torch._prims_common import is_contiguous_or_false
from torch.utils._pytree import tree_leaves

from .._child import refuse
from .rules import names

_MAY_COPY = names("contiguous flatten ravel reshape reshape_as")


def name_of(node: Any) -> str:
    """The op without its namespace and overload."""
    return str(getattr(node.target, "__name__", "")).partition(".")[0]


def may_copy(node: Any) -> bool:
    """Whether the strides decide if the op gives a view."""
    return name_of(node) in _MAY_COPY


def writes(node: Any) -> bool:
    is_tensor = isinstance(node.meta.get("val"), torch.Tensor)
    return is_tensor and name_of(node).endswith("_") and node.target._schema.is_mutable


def dense_copy(tensor: Any) -> Any:
    return tensor.detach().clone(memory_format=torch.contiguous_format)


def is_strided(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and not is_contiguous_or_false(value)


def check_examples(examples: Any, graph: Any) -> None:
    """Refuses a module that may give its own examples another result than copies."""
    tensors = [x for x in tree_leaves(examples) if isinstance(x, torch.Tensor)]
    any_strided = any(map(is_strided, tensors))
    if not any_strided and not any(x.storage_offset() for x in tensors):
        return
    written = [node.meta["val"] for node in graph.nodes if any_strided and writes(node)]
    for node in graph.nodes:
        if name_of(node).startswith("as_strided") or (
            may_copy(node)
            and any(torch._C._is_alias_of(node.meta["val"], x) for x in written)
        ):
            raise refuse(
                f"what '{name_of(node)}' does here depends on strides, and a program's "
                "inputs are dense; give dense copies as the examples"
            )
