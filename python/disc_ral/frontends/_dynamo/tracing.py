"""Traces one call by itself, so that equal calls can share the trace."""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.node import map_aggregate

from . import nodes


def flatten(values: Any) -> tuple[list[Any], str]:
    """The leaves, those of slices too, and a text for how they are nested."""
    leaves: list[Any] = []
    return leaves, repr(map_aggregate(values, leaves.append))


def describe(value: Any, with_strides: bool) -> Any:
    if not isinstance(value, torch.Tensor):
        # As text, since 1 equals 1.0, and 0.0 equals -0.0.
        return repr(nodes.identify(value))
    numbers = [*value.shape]
    if with_strides:
        numbers += *value.stride(), value.storage_offset()
    lazily = value.is_conj(), value.is_neg()
    return value.dtype, value.device, *lazily, *map(nodes.identify, numbers)


def _is_operand(leaf: Any) -> bool:
    return isinstance(leaf, Node) and not isinstance(
        nodes.simplify(nodes.value_of(leaf)), int | float
    )


def _value(leaf: Any) -> Any:
    return nodes.simplify(nodes.value_of(leaf)) if isinstance(leaf, Node) else leaf


class Call:
    def __init__(
        self, kind: str, target: Any, args: Any, kwargs: Any, keeps_strides: bool
    ) -> None:
        self._kind, self._target, self._arguments = kind, target, (args, kwargs)
        self._keeps_strides = keeps_strides
        leaves, nesting = flatten(self._arguments)
        self.operands: list[Node] = list(filter(_is_operand, leaves))
        """The arguments of the trace. A node is listed each time that it appears."""
        self.key = (
            target,
            nesting,
            *(describe(_value(x), keeps_strides) for x in leaves),
        )

    def _imitate(self, operand: Node) -> Any:
        """A tensor of its own, since the next call's operands may all differ."""
        value = nodes.value_of(operand)
        if not isinstance(value, torch.Tensor):
            return value
        if self._keeps_strides:
            return value.detach()
        shape = [*map(nodes.simplify, value.shape)]
        return torch.empty(shape, dtype=value.dtype, device=value.device)

    def trace(
        self,
        mode: Any,
        rules: Any = None,
        select: Callable[[Any], Any] = lambda result: result,
    ) -> Any:
        def call(*given: Any) -> Any:
            rest = iter(given)
            args, kwargs = map_aggregate(
                self._arguments, lambda x: next(rest) if _is_operand(x) else _value(x)
            )
            if self._kind == "call_method":
                result = getattr(args[0], self._target)(*args[1:], **kwargs)
            else:
                result = self._target(*args, **kwargs)
            return select(tuple(result) if isinstance(result, tuple) else result)

        with mode, torch._C._DisableAutocast():
            examples = [*map(self._imitate, self.operands)]
            return make_fx(call, rules, "symbolic")(*examples)


def of(node: Node) -> Call:
    """The call of an ATen op. Only `interpolate` has values that depend on strides."""
    is_resize = "upsample" in str(node.target)
    return Call(node.op, node.target, node.args, node.kwargs, keeps_strides=is_resize)
