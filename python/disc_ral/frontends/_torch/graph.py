"""Brings an exported PyTorch graph into the forms that torch-mlir imports."""

import operator
import os
import re
import traceback
from collections.abc import Iterable
from typing import Any

import torch

from ..._errors import CompileError, Diagnostic
from .._child import refuse
from . import layers, primitives, quantized, strides, table
from .rules import on_reals

_aten = torch.ops.aten

# On integers, the importer gets these right, and torch-mlir reasons about them.
_ON_SIZES = {
    operator.add,
    operator.floordiv,
    operator.mul,
    operator.neg,
    operator.sub,
}
_SYMBOLS = (torch.SymBool, torch.SymFloat, torch.SymInt)
_ASSERTS = (_aten._assert_async.msg, _aten._assert_scalar.default)


def called_op(node: Any) -> str:
    """The op that the module called, of whose decomposition `node` is a part."""
    name, sources = str(node.target), node.meta.get("from_node")
    while sources:
        name, sources = sources[0].target or name, sources[0].from_node
    return str(node.meta.get("called") or name).removesuffix(".default")


def place_of(node: Any) -> tuple[Any, ...]:
    """The file, line and column of the innermost call that is not PyTorch's own."""
    frames = re.findall(r'File "(.+)", line (\d+)', node.stack_trace or "")
    own = os.path.dirname(torch.__file__) + os.sep
    frames = [frame for frame in frames if not frame[0].startswith(own)] or frames
    return (frames[-1][0], int(frames[-1][1]), 0) if frames else ()


def unsupported(nodes: Iterable[Any], why: str) -> CompileError:
    diagnostics = []
    for node in nodes:
        message = f"the op '{called_op(node)}' is not supported{why}"
        diagnostics.append(Diagnostic("error", message, *place_of(node)))
    diagnostics = list(dict.fromkeys(diagnostics))
    return CompileError("\n".join(map(str, diagnostics)), diagnostics)


def blame(error: Exception) -> CompileError:
    """Such an error names no op, but its frames hold the one that it was at."""
    why = ": " + str(error).partition("\n")[0][:300]
    failure = refuse(f"cannot import the module{why}")
    for frame, _ in traceback.walk_tb(error.__traceback__):
        node = frame.f_locals.get("node")
        if isinstance(node, torch.fx.Node) and node.op == "call_function":
            failure = unsupported([node], why)
    return failure


def user_inputs(program: Any) -> list[Any]:
    names = program.graph_signature.user_inputs
    return [n for n in program.graph.find_nodes(op="placeholder") if n.name in names]


def resizes_bytes(node: Any) -> bool:
    """PyTorch's kernels for bytes round otherwise than its decompositions."""
    is_resize = re.match(r"aten\._?upsample_(bi|tri)", str(node.target))
    return bool(is_resize) and node.meta["val"].dtype == torch.uint8


def check_resizes(graph: Any) -> None:
    if nodes := list(filter(resizes_bytes, graph.nodes)):
        raise unsupported(nodes, " on uint8; convert the image to float")


def _has_finite_filters(program: Any) -> bool:
    """Whether each transposed convolution's weights are known, and finite."""
    stored = {**program.state_dict, **program.constants}
    specs = program.graph_signature.input_specs
    weights = {spec.arg.name: stored.get(spec.target) for spec in specs}
    filters = [
        weights.get(node.args[1].name) if each is program.graph_module else None
        for each in program.graph_module.modules()
        for node in each.graph.nodes
        if re.match(r"aten\.(conv_transpose|_?convolution\.)", str(node.target))
        and ("transpose" in str(node.target) or node.args[6])
    ]
    return all(each is not None and each.isfinite().all() for each in filters)


def decompose(program: Any) -> Any:
    # Attention's decomposition has other strides than it, which a view would refuse.
    views = program.graph.find_nodes(op="call_function", target=_aten.view.default)
    inputs = user_inputs(program)
    traced = {n: n.meta["val"] for n in inputs if strides.is_strided(n.meta["val"])}
    rules = table.get() | quantized.find_rules(program.graph)
    if not _has_finite_filters(program):
        rules[_aten.convolution.default] = on_reals(layers.convolve_without_zeros)
    try:
        for node, value in traced.items():
            node.meta["val"] = strides.dense_copy(value)
        for node in views:
            node.target = _aten.reshape.default
        program.graph_module.recompile()
        return program.run_decompositions(rules)
    finally:
        # The program may be the caller's.
        for node, value in traced.items():
            node.meta["val"] = value
        for node in views:
            node.target = _aten.view.default
        program.graph_module.recompile()


def _is_empty(value: Any) -> bool:
    shape = value.shape if isinstance(value, torch.Tensor) else ()
    return all(isinstance(size, int) for size in shape) and 0 in shape


def _needs_our_arithmetic(node: Any) -> bool:
    """The importer lacks most functions of numbers, and takes some for others."""
    if node.op != "call_function" or not isinstance(node.meta.get("val"), _SYMBOLS):
        return False
    if node.target is operator.getitem or isinstance(
        node.target, torch._ops.OpOverload
    ):
        return False
    values = torch.fx.map_arg((node, *node.args), lambda each: each.meta["val"])
    are_sizes = all(isinstance(value, int | torch.SymInt) for value in values)
    return not are_sizes or node.target not in _ON_SIZES


def tidy(graph: Any) -> None:
    for node in list(graph.nodes):
        node.meta["called"] = called_op(node)
        if node.target is _aten._assert_tensor_metadata.default:
            graph.erase_node(node)
        elif node.target in _ASSERTS:
            is_tensor = node.target is _aten._assert_async.msg
            node.target = primitives.CHECK_TENSOR if is_tensor else primitives.CHECK
        elif _needs_our_arithmetic(node):
            node.args = (node.target.__name__, *node.args)
            node.target = primitives.NUMBER
        elif node.op == "call_function" and _is_empty(value := node.meta.get("val")):
            # Many of torch-mlir's lowerings divide by a size.
            node.target = _aten.empty.memory_format
            node.args, node.kwargs = ([*value.shape],), {"dtype": value.dtype}


def check_not_random(graph: Any) -> None:
    seeded = torch.Tag.nondeterministic_seeded
    if nodes := [n for n in graph.nodes if seeded in getattr(n.target, "tags", ())]:
        raise unsupported(nodes, ", since it is random; is the module in eval() mode?")


def keep_only_tensors(graph: Any) -> None:
    """Drops the options and the Nones that the export has fixed."""
    for node in graph.find_nodes(op="placeholder"):
        is_fixed = isinstance(node.meta.get("val"), bool | int | float | str | None)
        if is_fixed and not node.users:
            graph.erase_node(node)
    (output,) = graph.find_nodes(op="output")
    output.args = (tuple(value for value in output.args[0] if value is not None),)


def take_weights_out_of_lists(graph: Any) -> None:
    """The importer takes a weight as an op's argument, but not in a list of them."""
    for source in graph.find_nodes(op="placeholder"):
        if not isinstance(source.meta.get("val"), torch.Tensor):
            continue
        for user in list(source.users):
            lists = [arg for arg in user.args if isinstance(arg, list | tuple)]
            if any(item is source for items in lists for item in items):
                with graph.inserting_before(user):
                    copy = graph.call_function(_aten.clone.default, (source,))
                copy.meta = {**source.meta}
                user.replace_input_with(source, copy)
