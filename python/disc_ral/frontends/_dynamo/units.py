"""Lowers each op of a graph to a function in linalg, which we call a unit.

Equal ops share one, so the time does not grow with the number of layers. And an op
that cannot be lowered is known by itself, and the others are not lost with it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch.fx import Node

from ..._errors import CompileError
from .. import _child
from .._torch import builder, graph, importer, layers, linalg, table
from .._torch.rules import aten, names, on_reals
from . import nodes, tracing

ELEMENTS = {
    torch.bool: "i1",
    torch.uint8: "i8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}
# A unit takes its tensors as values, which have no strides.
_ON_STORAGE = names("_reshape_alias as_strided as_strided_copy as_strided_scatter")
_UNLOWERED = "DISC RAL has no lowering for it"


class Unsupported(Exception):
    """The argument says why."""


@dataclass(frozen=True)
class Unit:
    """A function from a call's `operands` to its node's `results`."""

    text: str
    """All that follows the function's name."""
    inputs: tuple[str, ...]
    results: tuple[str, ...]


def _check(node: Node) -> None:
    op = node.target
    if not isinstance(op, torch._ops.OpOverload) or op.namespace not in (
        "aten",
        "prims",
    ):
        raise Unsupported("it is not one of PyTorch's plain ops")
    if op._opname in _ON_STORAGE or op._schema.is_mutable:
        raise Unsupported("it depends on where its operand lies in memory")
    if {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & {
        *op.tags
    } and (node.meta.get("unbacked_bindings")):
        raise Unsupported("the size of its result depends on values")
    if graph.resizes_bytes(node):
        raise Unsupported("its image is of uint8")
    used = [nodes.value_of(items[0]) for items in nodes.results(node).values()]
    if not all(isinstance(value, torch.Tensor) for value in used):
        raise Unsupported(_UNLOWERED)
    tensors = used + [x for n in node.all_input_nodes for x in nodes.tensors_of(n)]
    for tensor in tensors:
        if tensor.dtype not in ELEMENTS or tensor.layout != torch.strided:
            kind = tensor.layout if tensor.dtype in ELEMENTS else tensor.dtype
            raise Unsupported(f"it has a tensor of {kind}")
        if tensor.is_conj() or tensor.is_neg():
            raise Unsupported("it has a tensor that is negated lazily")
    devices = sorted({str(tensor.device) for tensor in tensors})
    if len(devices) > 1 or not devices[0].startswith(("cpu", "cuda")):
        raise Unsupported(f"its tensors are on {' and '.join(devices)}")
    if not nodes.is_view(node) and any(
        nodes.find_order(value) is None or nodes.identify(value.storage_offset()) != 0
        for value in used
    ):
        raise Unsupported("its result has gaps")


def _trace(node: Node, call: tracing.Call, rules: dict[Any, Any]) -> Any:
    """The op's decomposition."""
    wanted = nodes.results(node)
    fakes = [x for n in (node, *call.operands) for x in nodes.tensors_of(n)]
    with torch.no_grad():
        module = call.trace(
            fakes[0].fake_mode,
            rules,
            lambda result: [result if i is None else result[i] for i in wanted],
        )
    module.graph.eliminate_dead_code()
    for items, result in zip(
        wanted.values(), module.graph.output_node().args[0], strict=True
    ):
        ours, theirs = nodes.value_of(result), nodes.value_of(items[0])
        if (ours.dtype, ours.ndim) != (theirs.dtype, theirs.ndim):
            raise Unsupported(_UNLOWERED)
    for each in module.graph.nodes:
        tags = getattr(each.target, "tags", ())
        if torch.Tag.nondeterministic_seeded in tags:
            raise Unsupported("it is random")
        if getattr(each.target, "_opname", None) in _ON_STORAGE:
            raise Unsupported(_UNLOWERED)
    return module


def _lower(module: Any, context: Any) -> Unit:
    lowered = importer.load_graph(module, context)
    linalg.lower_fully(lowered)
    linalg.run(lowered, "strip-debuginfo")
    main = builder.find_main(lowered)
    text = main.operation.get_asm(enable_debug_info=True, use_local_scope=True)
    if len(lowered.regions[0].blocks[0].operations) > 1 or "dense_resource" in text:
        raise Unsupported(_UNLOWERED)
    type = main.attributes["function_type"].value
    return Unit(
        re.sub(r"^func\.func @main", "", text),
        tuple(map(str, type.inputs)),
        tuple(map(str, type.results)),
    )


def _lower_all(modules: list[Any]) -> list[Unit | str]:
    """If the process crashes, another takes the modules without that one."""
    steps: list[str] = []

    def work(report: _child.Report) -> list[Unit | str]:
        context = linalg.create_context()
        units: list[Unit | str] = []
        for number, module in enumerate(modules):
            report(str(number))
            try:
                units.append(_lower(module, context))
            except Exception:
                units.append(_UNLOWERED)
        return units

    try:
        return _child.run(work, steps.append) if modules else []
    except _child.Crash as crash:
        if not steps:
            raise CompileError(f"the importer crashed: {crash}") from None
        at = int(steps[-1])
        others = _lower_all(modules[:at] + modules[at + 1 :])
        return [*others[:at], _UNLOWERED, *others[at:]]


def _split(x: Any, sizes: list[Any], dim: int = 0) -> list[Any]:
    """torch-mlir takes only constant sizes."""
    bounds = pairwise(accumulate(sizes, initial=0))
    return [aten.slice.Tensor(x, dim, start, end) for start, end in bounds]


def lower(ops: Iterable[Node]) -> dict[Node, Unit | str]:
    """Gives each op its unit, or the reason why it has none."""
    # The weights are not known, so they may not be finite.
    convolve = on_reals(layers.convolve_without_zeros)
    rules = table.get() | {
        aten.convolution.default: convolve,
        aten.split_with_sizes.default: _split,
    }
    keys: dict[Node, Any] = {}
    traced: dict[Any, Any] = {}
    known: dict[Any, Unit | str] = {}
    for node in ops:
        call = tracing.of(node)
        key: Any = call.key, *nodes.results(node)
        try:
            _check(node)
        except Unsupported as reason:
            key = node
            known[key] = str(reason)
        keys[node] = key
        if key in known or key in traced:
            continue
        try:
            traced[key] = _trace(node, call, rules)
        except Exception as error:
            known[key] = str(error) if isinstance(error, Unsupported) else _UNLOWERED
    known.update(zip(traced, _lower_all([*traced.values()]), strict=True))
    return {node: known[key] for node, key in keys.items()}
