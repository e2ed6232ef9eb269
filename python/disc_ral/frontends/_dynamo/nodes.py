"""What the nodes of a functional ATen graph are to us."""

import operator
from typing import Any

import torch
from torch._prims_common import is_contiguous_or_false
from torch.fx import Node
from torch.utils._pytree import tree_leaves

_aten = torch.ops.aten
_NUMBERS = (torch.SymInt, torch.SymFloat, torch.SymBool, int, float)


def value_of(node: Node) -> Any:
    return node.meta.get("val")


def tensors_of(node: Node) -> list[Any]:
    return [x for x in tree_leaves(value_of(node)) if isinstance(x, torch.Tensor)]


def simplify(number: Any) -> Any:
    """A plain number, if the guards have fixed it by now."""
    if isinstance(number, torch.SymInt) and number.node.expr.is_Integer:
        return int(number.node.expr)
    return number


def identify(number: Any) -> Any:
    """Equal for two numbers that are the same in every call."""
    number = simplify(number)
    return number.node.expr if hasattr(number, "node") else number


def example(number: Any) -> Any:
    """Its value in the call that is being compiled, or None if that is not known."""
    return number.node.hint if hasattr(number, "node") else number


def is_number(node: Node) -> bool:
    return isinstance(value_of(node), _NUMBERS)


def is_item(node: Node) -> bool:
    """Whether it picks one of an op's results."""
    return node.target is operator.getitem and node.args[0].op == "call_function"


def maker(node: Node) -> Node:
    """The node of the op that gives this value."""
    return node.args[0] if is_item(node) else node


def results(node: Node) -> dict[int | None, list[Node]]:
    """The nodes that stand for each used result of an op."""
    if not isinstance(value_of(node), tuple | list):
        return {None: [node]} if tensors_of(node) else {}
    items: dict[int | None, list[Node]] = {}
    for user in node.users:
        items.setdefault(user.args[1], []).append(user)
    return dict(sorted(items.items()))


def is_view(node: Node) -> bool:
    op = maker(node).target
    return op is _aten._unsafe_view.default or getattr(op, "is_view", False)


def find_order(tensor: Any) -> list[int] | None:
    """The axes from the outermost in memory. None if it has gaps or overlaps."""
    order = list(range(tensor.ndim))
    if is_contiguous_or_false(tensor):
        return order
    strides = [*map(example, tensor.stride())]
    if None in strides:
        return None
    order.sort(key=lambda axis: -strides[axis])
    with tensor.fake_mode:
        return order if is_contiguous_or_false(tensor.permute(order)) else None
