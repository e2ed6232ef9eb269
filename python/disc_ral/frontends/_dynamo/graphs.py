"""Turns a graph into calls of our programs, between the ops that PyTorch keeps.

The parameters are arguments of each call, so a program never holds a stale one.
"""

import functools
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch import config
from torch._functorch.aot_autograd import make_boxed_func
from torch._guards import tracing as tracing_context
from torch._subclasses import FakeTensor
from torch.autograd import forward_ad
from torch.fx import Graph, GraphModule, Node

from ..._errors import CompileError, CompileWarning
from ..._program import compile
from ..._torch_call import torch_function
from .._torch import resizes, table
from .._torch.graph import place_of
from . import inference, nodes, segments, tracing, units

_aten = torch.ops.aten


class _Refused(Exception):
    """The compiler does not take these ops, for this reason."""

    def __init__(self, ops: Sequence[Node], reason: str) -> None:
        self.ops, self.reason = ops, reason


def _device_of(op: Node) -> Any:
    return next(
        x for n in (*op.all_input_nodes, op) for x in nodes.tensors_of(n)
    ).device


class _Splitter:
    """Collects ops until PyTorch needs one of their results.

    Views and numbers are *lazy*: they are made where they are used. So a result that
    is a view in eager mode is one here too, with the same strides.
    """

    def __init__(
        self, lowered: Mapping[Node, units.Unit], build: Callable[[str, Any], Any]
    ) -> None:
        self.graph = Graph()
        self._units, self._build = lowered, build
        self._made: dict[Node, Node] = {}
        self._pending: dict[Node, None] = {}

    def _is_lazy(self, node: Node) -> bool:
        if nodes.is_number(node):
            return bool(node.op == "call_function")
        return nodes.is_view(node) and nodes.maker(node) in self._units

    def _is_pending(self, node: Node) -> bool:
        if self._is_lazy(node) and node not in self._made:
            return any(map(self._is_pending, node.all_input_nodes))
        return nodes.maker(node) in self._pending

    def _needs_python(self, node: Node) -> bool:
        """Whether `node` takes a number that Python makes of a pending result."""
        return any(
            self._is_pending(each)
            if nodes.is_number(each) and not segments.is_computed(each)
            else self._is_lazy(each) and self._needs_python(each)
            for each in node.all_input_nodes
        )

    def _escapes(self, node: Node) -> bool:
        return any(
            self._escapes(user) if self._is_lazy(user) else user not in self._pending
            for user in node.users
        )

    def _get(self, node: Node) -> Node:
        if nodes.maker(node) in self._pending:
            self._flush()
        if node not in self._made:
            args, kwargs = torch.fx.map_arg((node.args, node.kwargs), self._get)
            self._made[node] = self.graph.create_node(
                node.op, node.target, args, kwargs, node.name
            )
        return self._made[node]

    def _permute(self, node: Node, order: list[int]) -> Node:
        if order == sorted(order):
            return node
        return self.graph.call_method("permute", (node, order))

    def _flush(self) -> None:
        ops = list(self._pending)
        values = [
            n for op in ops for items in nodes.results(op).values() for n in items
        ]
        outputs = list(filter(self._escapes, values))
        self._pending = {}
        segment = segments.Segment(ops, outputs, self._units)
        try:
            entry = self._build(segment.source, _device_of(ops[0]))
        except CompileError as error:
            # If it is not about the ops, then no program compiles.
            self._build("func.func @main() { return }", _device_of(ops[0]))
            first = next(d for d in error.diagnostics if d.severity == "error")
            blamed = [op for op in ops if place_of(op)[:2] == (first.file, first.line)]
            raise _Refused(blamed or ops, first.message.partition("\n")[0]) from None
        inputs = [
            self._get(n)
            if nodes.is_number(n)
            else self._permute(self._get(n), segments.order_of(n))
            for n in segment.inputs
        ]
        function = torch_function(entry, segment.find_shapes())

        # A graph can only call what has a name.
        def program(*arguments: Any) -> Any:
            return function(*arguments)

        call = self.graph.call_function(program, tuple(inputs))
        for index, node in enumerate(outputs):
            result = self.graph.call_function(operator.getitem, (call, index))
            if nodes.value_of(node).dtype == torch.uint8:
                result = self.graph.call_method("view", (result, torch.uint8))
            result = self._permute(result, segments.invert(segments.order_of(node)))
            if result.op == "call_method":
                # Autograd would forbid some writes to a view.
                result = self.graph.call_method("detach", (result,))
            self._made[node] = result

    def add(self, node: Node) -> None:
        if self._is_lazy(node) or (nodes.is_item(node) and node.args[0] in self._units):
            return
        if node not in self._units:
            if node.op == "output" and self._pending:
                self._flush()
            self._get(node)
            return
        if self._pending and (
            _device_of(node) != _device_of(next(iter(self._pending)))
            or self._needs_python(node)
        ):
            self._flush()
        self._pending[node] = None


def _tidy(graph: Graph) -> None:
    # The trace has checked these.
    for node in graph.find_nodes(
        op="call_function", target=_aten._assert_tensor_metadata.default
    ):
        graph.erase_node(node)
    # A size that is known already must not keep a tensor alive.
    first: dict[Any, Node] = {}
    for node in graph.nodes:
        if isinstance(size := nodes.value_of(node), torch.SymInt):
            node.replace_all_uses_with(first.setdefault(nodes.identify(size), node))
    graph.eliminate_dead_code()


def _is_op(node: Node) -> bool:
    """Whether it computes on tensors. Empty results need only their shapes."""
    is_empty = [0 in map(nodes.example, x.shape) for x in nodes.tensors_of(node)]
    return (
        node.op == "call_function"
        and not nodes.is_item(node)
        and not nodes.is_number(node)
        and not (is_empty and all(is_empty))
        and any(map(nodes.tensors_of, (node, *node.all_input_nodes)))
    )


def _warn(reasons: Mapping[Node, str], warned: set[Any]) -> None:
    """Once for each op, however often it appears or its graph is compiled."""
    firsts: dict[str, Node] = {}
    for node in reasons:
        # A mutable custom op, or one with effects, is the operand of a wrapper.
        inner = (arg for arg in node.args if isinstance(arg, torch._ops.OpOverload))
        firsts.setdefault(str(next(inner, node.target)).removesuffix(".default"), node)
    for name, node in firsts.items():
        file, line, _ = place_of(node) or ("<torch.compile>", 0, 0)
        if (name, file, line) in warned:
            continue
        called = (node.meta.get("source_fn_stack") or [(None, name)])[-1][1]
        called = getattr(called, "__name__", str(called)).removesuffix(".default")
        within = "" if called in name else f", in '{called}',"
        message = f"the op '{name}'{within} runs in PyTorch: {reasons[node]}"
        warnings.warn_explicit(message, CompileWarning, file, line)
        warned.add((name, file, line))


def _compile_graph(
    module: Any, options: Mapping[str, Any], warned: set[Any]
) -> Callable[..., Any]:
    @functools.cache
    def build(source: str, device: Any) -> Any:
        chosen = {"threads": torch.get_num_threads(), **options, "device": str(device)}
        return compile(source, **chosen).main

    _tidy(module.graph)
    found = units.lower(filter(_is_op, module.graph.nodes))
    while True:
        splitter = _Splitter(
            {n: u for n, u in found.items() if isinstance(u, units.Unit)}, build
        )
        try:
            for node in module.graph.nodes:
                splitter.add(node)
            break
        except _Refused as refused:
            found |= dict.fromkeys(refused.ops, refused.reason)
    _warn({n: reason for n, reason in found.items() if isinstance(reason, str)}, warned)
    forward: Callable[..., Any] = GraphModule(module, splitter.graph).forward
    return forward


@resizes.kept_whole()
def _compile_module(
    module: Any, examples: Sequence[Any], options: Mapping[str, Any], warned: set[Any]
) -> Callable[..., Any]:
    values = [node.meta.get("example_value") for node in module.graph.nodes]
    fakes = [x for x in tracing.flatten(values)[0] if isinstance(x, FakeTensor)]
    if fakes:
        # Dynamo's values belong to another mode than the one that it gives a backend.
        with tracing_context(None):
            if expanded := inference.expand(module, fakes[0].fake_mode):
                return _compile_graph(expanded, options, warned)

    def compiler(graph: Any, examples: Any) -> Any:
        return make_boxed_func(_compile_graph(graph, options, warned))

    # A guard that a later compilation of the gradient added would never be checked.
    with config.patch(force_non_lazy_backward_lowering=True):
        compiled: Callable[..., Any] = aot_autograd(fw_compiler=compiler)(
            module, examples
        )
    return compiled


def compile_module(
    module: Any, examples: Sequence[Any], options: Mapping[str, Any], warned: set[Any]
) -> Callable[..., Any]:
    # PyTorch remembers its decompositions as it first finds them.
    table.get()
    compiled = _compile_module(module, examples, options, warned)

    def forward(*arguments: Any) -> Any:
        if forward_ad._current_level < 0:
            return compiled(*arguments)
        message = "in forward-mode differentiation, the whole graph runs in PyTorch"
        warnings.warn(message, CompileWarning, stacklevel=1)
        return module(*arguments)

    return forward
