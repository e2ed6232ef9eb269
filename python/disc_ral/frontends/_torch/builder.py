"""Shorthands for torch-mlir's Python bindings, within a location and a block."""

import re
from typing import Any

from torch_mlir import ir


def create(name: str, type: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [type], list(operands), attributes).result


def constant(value: int, type: Any) -> Any:
    return create("arith.constant", type, value=ir.IntegerAttr.get(type, value))


def check(holds: Any, message: str) -> None:
    ir.Operation.create("cf.assert", [], [holds], {"msg": ir.StringAttr.get(message)})


def dimension(tensor: Any, axis: int) -> Any:
    index = ir.IndexType.get()
    return create("tensor.dim", index, tensor, constant(axis, index))


def elementwise(name: str, type: Any, *tensors: Any) -> Any:
    """Applies the scalar op `name` to tensors of the shape of `type`."""
    sizes = [dimension(tensors[0], i) for i, n in enumerate(type.shape) if n < 0]
    same = ir.AffineMapAttr.get(ir.AffineMap.get_identity(type.rank))
    parallel = ir.Attribute.parse("#linalg.iterator_type<parallel>")
    operands = [*tensors, create("tensor.empty", type, *sizes)]
    attributes = {
        "indexing_maps": ir.ArrayAttr.get([same] * len(operands)),
        "iterator_types": ir.ArrayAttr.get([parallel] * type.rank),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(tensors), 1]),
    }
    generic = ir.Operation.create(
        "linalg.generic", [type], operands, attributes, regions=1
    )
    body = generic.regions[0].blocks.append(*(o.type.element_type for o in operands))
    with ir.InsertionPoint(body):
        element = create(name, type.element_type, *list(body.arguments)[:-1])
        ir.Operation.create("linalg.yield", [], [element])
    return generic.result


def element_of(type: Any) -> str | None:
    """The "ui8" of a `!torch.vtensor<[4],ui8>`."""
    found = re.fullmatch(r"!torch\.vtensor<(?:\[.*\]|\*),(\w+)>", str(type))
    return found[1] if found else None


def builtin_type(type: Any) -> Any:
    """The `tensor` for a `!torch.vtensor<[?,4],f32>`, or None if it has none."""
    element, sizes = element_of(type), re.search(r"\[(.*)\]", str(type))
    if not element or element == "unk" or not sizes:
        return None
    parts = [*filter(None, sizes[1].split(",")), element.lstrip("su")]
    return ir.RankedTensorType(ir.Type.parse(f"tensor<{'x'.join(parts)}>"))


def find_ops(module: Any, pattern: str) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if re.fullmatch(pattern, op.name):
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.walk(visit)
    return found


def find_main(module: Any) -> Any:
    return ir.SymbolTable(module)["main"]


def last_op(function: Any) -> Any:
    operations = function.regions[0].blocks[0].operations
    return operations[len(operations) - 1]


def return_values(function: Any, values: list[Any]) -> None:
    """Makes a function of one block return these, and updates its type."""
    body, old = function.regions[0].blocks[0], last_op(function)
    ir.Operation.create(
        "func.return", [], values, loc=old.location, ip=ir.InsertionPoint(old)
    )
    old.erase()
    inputs = [argument.type for argument in body.arguments]
    function.attributes["function_type"] = ir.TypeAttr.get(
        ir.FunctionType.get(inputs, [value.type for value in values])
    )
