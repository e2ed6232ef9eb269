"""Spells out a graph's conversions, so that torch-mlir has no type to choose.

It would read unsigned bytes as signed, promote operands by rules of its own, and
sum halves as halves. So each op gets operands of one type, of 32 bits or more if it
is a narrow one, and an unsigned tensor travels as the signed one with its bits.
"""

import operator
from typing import Any

import torch
from torch.fx import Node
from torch.utils._pytree import tree_leaves, tree_map

from .graph import unsupported
from .rules import names

_aten = torch.ops.aten
_CONVERT = torch.ops.prims.convert_element_type.default

_SIGNED = {
    torch.uint8: torch.int8,
    torch.uint16: torch.int16,
    torch.uint32: torch.int32,
    torch.uint64: torch.int64,
}
_WIDER = {
    torch.bool: torch.int32,
    torch.int8: torch.int32,
    torch.uint8: torch.int32,
    torch.uint16: torch.int32,
    torch.uint32: torch.int64,
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
}
# PyTorch converts a float to the wider type and wraps it, where LLVM gives poison.
_THROUGH = {
    torch.int8: torch.int32,
    torch.int16: torch.int32,
    torch.uint8: torch.int64,
    torch.uint16: torch.int32,
    torch.uint32: torch.int64,
}


# These move elements, or only test them against zero.
_ANY_TYPE = names(
    """alias as_strided bitcast check clone convert_element_type detach diagonal
    embedding expand flip gather index index_select lift_fresh_copy logical_and
    logical_not logical_or logical_xor permute put repeat select slice
    split_with_sizes squeeze sym_numel sym_size sym_stride unfold unsqueeze view"""
)
# The same, but operands are first converted to the result's type.
_JOINS = names("cat copy select_scatter slice_scatter")
_ON_BOOLS = names(
    """any bitwise_and bitwise_not bitwise_or bitwise_xor empty empty_like
    empty_strided fill full full_like scalar_tensor where"""
)
# These take halves and sum them in f32, so a wide copy would only be slow.
_ON_HALVES = names("argsort bmm convolution mm scan")
_COMPARISONS = names("eq ge gt le lt ne")
# A number is an operand like the others, and takes their type.
_PROMOTES_NUMBERS = _COMPARISONS | names("bitwise_and bitwise_or bitwise_xor remainder")
_FOLDED = names("add div mul rsub sub")
_SUMS = names("mean prod sum")
_INDICES = names("index indices")
_SELECTORS = _INDICES | names("condition mask")


def _value(argument: Any) -> Any:
    return torch.fx.map_arg(argument, lambda node: node.meta["val"])


def _dtype(argument: Any) -> Any:
    return getattr(_value(argument), "dtype", None)


def _emit(beside: Node, op: Any, *args: Any, **kwargs: Any) -> Node:
    node = beside.graph.call_function(op, args, kwargs)
    node.meta = {key: beside.meta.get(key) for key in ("stack_trace", "called")}
    node.meta["val"] = op(*_value(args), **_value(kwargs))
    return node


def _convert(beside: Node, operand: Any, *dtypes: Any) -> Any:
    """Goes through `dtypes` in turn."""
    if not isinstance(_value(operand), torch.Tensor):
        is_real = isinstance(_value(operand), float | torch.SymFloat)
        exact = torch.float64 if is_real else torch.int64
        operand = _emit(beside, _aten.scalar_tensor.default, operand, dtype=exact)
    for dtype in dtypes:
        if _dtype(operand) != dtype:
            operand = _emit(beside, _CONVERT, operand, dtype)
    return operand


def _narrow_results(node: Node, before: Any) -> None:
    pairs = [(node, before)]
    if not isinstance(before, torch.Tensor):
        items = (user for user in node.users if user.target is operator.getitem)
        pairs = [(item, item.meta["val"]) for item in items]
    for result, wanted in pairs:
        if result is not node:
            result.meta["val"] = node.meta["val"][result.args[1]]
        result.meta.pop("tensor_meta", None)
        users = list(result.users)
        with node.graph.inserting_after(result):
            narrow = _convert(node, result, wanted.dtype)
        for user in users:
            user.replace_input_with(result, narrow)


def _widen(node: Node, name: str) -> None:
    op, before = node.target, node.meta.get("val")
    schema = {argument.name: argument for argument in op._schema.arguments}
    given = dict(zip(schema, node.args, strict=False)) | dict(node.kwargs)
    is_pointwise = torch.Tag.pointwise in op.tags

    def wider(dtype: Any) -> Any:
        if dtype == torch.uint64:
            raise unsupported([node], " on uint64")
        stays = (
            name in _JOINS
            or (name in _ON_BOOLS and dtype == torch.bool)
            or (name in _ON_HALVES and dtype.is_floating_point)
        )
        return dtype if stays else _WIDER.get(dtype, dtype)

    common = None
    if name in _COMPARISONS:
        common = torch.result_type(_value(given["self"]), _value(given["other"]))
    elif name in _JOINS | _SUMS or (is_pointwise and before.dtype != torch.bool):
        common = before.dtype

    def operand(key: str, argument: Any) -> Any:
        dtype = _dtype(argument)
        if key in _INDICES and dtype is not None:
            if dtype in (torch.bool, torch.uint8):
                raise unsupported([node], " with a mask")
            return _convert(node, argument, torch.int64)
        if key in _SELECTORS or name in _ANY_TYPE or argument is None:
            return argument
        if dtype is None:
            # The importer would round a number in a tensor's place to f32.
            is_operand = (key == "other" and name in _PROMOTES_NUMBERS) or (
                key == "self" and is_pointwise and str(schema[key].type) == "Tensor"
            )
            if not is_operand:
                is_type = isinstance(argument, torch.dtype)
                return wider(argument) if is_type else argument
            dtype = before.dtype
        elif dtype.is_complex:
            return argument
        return _convert(node, argument, common or dtype, wider(common or dtype))

    with node.graph.inserting_before(node):
        changed = {
            key: [operand(key, item) for item in argument]
            if isinstance(argument, list | tuple) and any(map(_dtype, argument))
            else operand(key, argument)
            for key, argument in given.items()
        }
    if changed == given:
        return
    if _dtype(changed.get("other")) and not _dtype(given["other"]):
        node.target = op._overloadpacket.Tensor
    values = list(changed.values())
    node.args = tuple(values[: len(node.args)])
    node.kwargs = {key: changed[key] for key in node.kwargs}
    if any(isinstance(leaf, torch.Tensor) for leaf in tree_leaves(before)):
        node.meta["val"] = node.target(*_value(node.args), **_value(node.kwargs))
        node.meta.pop("tensor_meta", None)
        _narrow_results(node, before)


def _make_numbers_real(node: Node) -> None:
    """Beside a constant of floats, torch-mlir takes a negative integer for unsigned."""

    def real(argument: Any) -> Any:
        return float(argument) if type(argument) is int and argument < 0 else argument

    if node.meta["val"].is_floating_point():
        node.args, node.kwargs = torch.fx.node.map_aggregate(
            (node.args, node.kwargs), real
        )


def _split_conversion(node: Node) -> None:
    """Leaves only conversions that are the same whatever the signs."""
    operand, target = node.args
    source = _dtype(operand)
    if torch.uint64 in (source, target) and (
        source.is_floating_point or target.is_floating_point
    ):
        raise unsupported([node], " between uint64 and a float")
    with node.graph.inserting_before(node):
        if source in _SIGNED and (
            target.is_floating_point or target.itemsize > source.itemsize
        ):
            mask = torch.iinfo(source).max
            wide = _convert(node, operand, _WIDER[source])
            operand = _emit(node, _aten.bitwise_and.Scalar, wide, mask)
        elif source.is_floating_point and target in _THROUGH:
            operand = _convert(node, operand, _THROUGH[target])
    node.args = (operand, target)


def as_signed(value: Any) -> Any:
    """A tensor with the same bits, or its type."""
    if isinstance(value, torch.Tensor) and value.dtype in _SIGNED:
        return value.view(_SIGNED[value.dtype])
    return _SIGNED.get(value, value) if isinstance(value, torch.dtype) else value


def element_name(value: Any) -> str | None:
    """How MLIR spells an integer tensor's elements."""
    dtype = getattr(value, "dtype", torch.bool)
    if dtype == torch.bool or dtype.is_floating_point or dtype.is_complex:
        return None
    return f"{'si' if dtype.is_signed else 'ui'}{8 * dtype.itemsize}"


def spell_out(graph: Any) -> None:
    for node in list(graph.nodes):
        if isinstance(node.target, torch._ops.OpOverload):
            space, name = node.target._schema.name.split("::")
            if space in ("aten", "disc_ral", "prims"):
                _widen(node, name)
            if space == "aten" and name in _FOLDED and _dtype(node):
                _make_numbers_real(node)
    for node in graph.find_nodes(op="call_function", target=_CONVERT):
        _split_conversion(node)
    for node in graph.nodes:
        values = tree_leaves(node.meta.get("val"))
        if any(getattr(value, "dtype", None) in _SIGNED for value in values):
            node.meta["val"] = tree_map(as_signed, node.meta["val"])
            node.meta.pop("tensor_meta", None)
            node.args, node.kwargs = torch.fx.node.map_aggregate(
                (node.args, node.kwargs), as_signed
            )
