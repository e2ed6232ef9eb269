"""Gives an entry's integer tensors the signs that torch-mlir's lowering drops."""

from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

from . import builder


def _retyped(type: Any, element: str | None) -> Any:
    if not element or not element.startswith(("si", "ui")):
        return type
    return ir.RankedTensorType.get(type.shape, ir.Type.parse(element))


def _cast(tensor: Any, type: Any) -> Any:
    """The same bits as another type. It fuses into the kernel beside it."""
    return builder.elementwise("builtin.unrealized_conversion_cast", type, tensor)


def declare(function: Any, elements: Sequence[str | None]) -> None:
    """Changes a lowered function to have these element types, its results' last."""
    body, end = function.regions[0].blocks[0], builder.last_op(function)
    with function.context, function.location:
        with ir.InsertionPoint(body.operations[0]):
            for argument, element in zip(body.arguments, elements, strict=False):
                signless = argument.type
                if (type := _retyped(signless, element)) == signless:
                    continue
                uses = [(use.owner, use.operand_number) for use in argument.uses]
                argument.set_type(type)
                cast = _cast(body.arguments[argument.arg_number], signless)
                for user, number in uses:
                    user.operands[number] = cast
        results = []
        with ir.InsertionPoint(end):
            wanted = elements[len(body.arguments) :]
            for result, element in zip(end.operands, wanted, strict=True):
                type = _retyped(result.type, element)
                results.append(result if type == result.type else _cast(result, type))
        builder.return_values(function, results)
