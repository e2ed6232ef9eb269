"""Carries ops of our dialect through torch-mlir, which refuses what it does not know.

Each travels as the call of a declared function, which holds the op's attributes.
"""

from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

from . import builder

_PREFIX = "disc_ral."
_HELD = "held"


def create(
    module: Any,
    name: str,
    types: Sequence[Any],
    operands: Sequence[Any],
    attributes: dict[str, Any],
) -> Any:
    body = module.regions[0].blocks[0]
    symbol = f"{_PREFIX}{name}.{len(body.operations)}"
    type = ir.FunctionType.get([operand.type for operand in operands], types)
    declared = {
        "sym_name": ir.StringAttr.get(symbol),
        "sym_visibility": ir.StringAttr.get("private"),
        "function_type": ir.TypeAttr.get(type),
        _HELD: ir.DictAttr.get(attributes),
    }
    ir.Operation.create(
        "func.func", [], [], declared, regions=1, ip=ir.InsertionPoint(body)
    )
    callee = {"callee": ir.FlatSymbolRefAttr.get(symbol)}
    return ir.Operation.create("func.call", types, operands, callee)


def _find_calls(module: Any) -> list[Any]:
    calls = builder.find_ops(module, r"func\.call")
    return [op for op in calls if op.attributes["callee"].value.startswith(_PREFIX)]


def copy_without(module: Any) -> Any:
    """A copy in which an empty tensor stands for each result."""
    copy = module.clone(ip=False)
    for call in _find_calls(copy):
        with call.context, call.location, ir.InsertionPoint(call):
            for result in call.results:
                zero = builder.constant(0, ir.IndexType.get())
                sizes = [zero for size in result.type.shape if size < 0]
                empty = builder.create("tensor.empty", result.type, *sizes)
                result.replace_all_uses_with(empty)
        call.erase()
    return copy


def resolve(module: Any) -> None:
    """Puts the ops in the place of the calls, once torch-mlir is done."""
    module.context.allow_unregistered_dialects = True
    symbols = ir.SymbolTable(module)
    for call in _find_calls(module):
        symbol = call.attributes["callee"].value
        op = ir.Operation.create(
            symbol.rpartition(".")[0],
            [result.type for result in call.results],
            list(call.operands),
            {each.name: each.attr for each in symbols[symbol].attributes[_HELD]},
            loc=call.location,
            ip=ir.InsertionPoint(call),
        )
        for old, new in zip(call.results, op.results, strict=True):
            old.replace_all_uses_with(new)
        call.erase()
    for function in list(module.regions[0].blocks[0].operations):
        if _HELD in function.attributes:
            function.erase()
