"""Turns Dynamo's graph into a functional ATen graph, if it is plain inference.

AOTAutograd does that for any graph, but traces each node twice. Here each distinct
call is traced once, which takes a small part of the time on a model with many layers.
"""

import operator
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.fx import Graph, GraphModule, Node

from . import nodes, tracing

_PLAIN = (FakeTensor, torch.SymInt, torch.SymFloat, torch.SymBool, int, float, bool)
_OWN_MODULES = ("_operator", "math", "operator", "torch")


class _NotPlain(Exception):
    """The graph needs AOTAutograd."""


def _check(node: Node) -> None:
    values = tracing.flatten(node.meta["example_value"])[0]
    module = getattr(node.target, "__module__", None) or "torch"
    if (
        node.op not in ("placeholder", "call_function", "call_method")
        or isinstance(node.target, torch._ops.HigherOrderOperator)
        or module.partition(".")[0] not in _OWN_MODULES
        or not all(type(value) in _PLAIN for value in values)
        or (
            torch.is_grad_enabled()
            and any(getattr(x, "requires_grad", 0) for x in values)
        )
        or (node.meta.get("unbacked_bindings") and not _reads_number(node))
    ):
        raise _NotPlain


def _reads_number(node: Node) -> bool:
    """With dynamic shapes, Dynamo passes a module's floats as tensors."""
    return bool(node.target == "item" and node.args[0].op == "placeholder")


class _Expander:
    def __init__(self, mode: Any) -> None:
        self.graph = Graph()
        self._mode = mode
        self._values: dict[Node, Any] = {}
        self._traces: dict[Any, Any] = {}

    def add(self, node: Node) -> None:
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), self._values.get)
        if node.op == "output":
            self.graph.output(args[0])
            return
        if node.target is torch._C._log_api_usage_once:
            return
        _check(node)
        if node.op == "placeholder":
            value = self.graph.placeholder(node.name)
            value.meta["val"] = node.meta["example_value"]
        elif _reads_number(node):
            value = self.graph.call_function(
                torch.ops.aten._local_scalar_dense.default, args
            )
            value.meta["val"] = node.meta["example_value"]
        elif node.target is operator.getitem and isinstance(args[0], tuple | list):
            value = args[0][args[1]]
        else:
            value = self._expand(node, args, kwargs)
        self._values[node] = value

    def _expand(self, node: Node, args: Any, kwargs: Any) -> Any:
        call = tracing.Call(node.op, node.target, args, kwargs, keeps_strides=True)
        if call.key not in self._traces:
            self._traces[call.key] = call.trace(self._mode).graph
        trace = self._traces[call.key]
        copies = dict(
            zip(trace.find_nodes(op="placeholder"), call.operands, strict=True)
        )
        origin = {key: node.meta.get(key) for key in ("stack_trace", "source_fn_stack")}
        for each in trace.nodes:
            if each.op == "get_attr":
                raise _NotPlain
            if each.op == "call_function":
                copies[each] = self.graph.node_copy(each, copies.__getitem__)
                copies[each].meta = {"val": each.meta.get("val"), **origin}
        return torch.fx.map_arg(trace.output_node().args[0], copies.__getitem__)


def _stop_writing(node: Node) -> None:
    """Replaces a pointwise op such as `relu_`, if nothing else sees that memory."""
    written = source = node.args[0]
    while nodes.is_view(source) and len(source.args[0].users) == 1:
        source = source.args[0]
    op = node.target
    pure = getattr(
        getattr(torch.ops.aten, op._opname.removesuffix("_")), op._overloadname
    )
    with nodes.value_of(node).fake_mode:
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), nodes.value_of)
        result, before = pure(*args, **kwargs), args[0]
    if (
        op.namespace != "aten"
        or pure._schema.is_mutable
        or torch.Tag.pointwise not in pure.tags
        or source.op != "call_function"
        or nodes.is_view(source)
        or any(map(nodes.is_view, written.users))
        or tracing.describe(result, True) != tracing.describe(before, True)
    ):
        raise _NotPlain
    node.target = pure
    written.replace_all_uses_with(node, lambda user: user > node)


def expand(module: Any, mode: Any) -> Any:
    """Returns None if the graph has gradients, state or unusual ops."""
    if torch._C._is_any_autocast_enabled():
        return None
    expander = _Expander(mode)
    try:
        for node in module.graph.nodes:
            expander.add(node)
        for node in expander.graph.nodes:
            if (
                isinstance(node.target, torch._ops.OpOverload)
                and node.target._schema.is_mutable
            ):
                _stop_writing(node)
    except Exception:
        # AOTAutograd also reports what is wrong with a graph.
        return None
    return GraphModule(torch.nn.Module(), expander.graph)
