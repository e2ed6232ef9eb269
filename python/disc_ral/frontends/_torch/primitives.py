"""The few ops that we lower ourselves, since torch-mlir lacks them or has faults.

The rules call them as PyTorch ops, and `lower` replaces them ahead of torch-mlir.
"""

import contextlib
from typing import Any

import torch
from torch_mlir import ir

from . import builder, loops
from .conditions import Evaluator

_library = torch.library.Library("disc_ral", "DEF")


def _define(schema: str, dtype: Any = lambda first, *rest: first.dtype) -> Any:
    """Each result has the shape of the first argument."""
    name = _library.define(schema + " -> Tensor")
    torch.library.register_fake(
        f"disc_ral::{name}",
        lambda *args: args[0].new_empty(args[0].shape, dtype=dtype(*args)),
        lib=_library,
    )

    def call(first: Any, *rest: Any) -> Any:
        # The tracer would try to run the op on a constant of one element.
        if isinstance(first.numel(), int) and first.numel() <= 1:
            first = torch.where(torch.ones((), dtype=torch.bool), first, first)
        return getattr(torch.ops.disc_ral, name).default(first, *rest)

    return call


# `op` is a scalar op of MLIR; in a scan and a scatter, a key of `loops.COMBINE`.
unary = _define("unary(Tensor x, str op)")
binary = _define("binary(Tensor x, Tensor y, str op)")
bitcast = _define("bitcast(Tensor x, ScalarType dtype)", lambda x, dtype: dtype)
# Along the rows of a matrix.
scan = _define("scan(Tensor x, str op)")
argsort = _define("argsort(Tensor x, str order)", lambda x, order: torch.int64)
# On vectors. A negative position fails the run.
put = _define("put(Tensor x, Tensor index, Tensor values)")
scatter = _define("scatter(Tensor x, Tensor index, Tensor values, str op)")

# These are put in a graph once it is traced. `op` names a function of Python's.
_library.define("number(str op, Any a, Any? b=None, Any? c=None) -> Scalar")
_library.define("check(bool holds, str message) -> ()")
_library.define("check.tensor(Tensor holds, str message) -> ()")
NUMBER = torch.ops.disc_ral.number.default
CHECK, CHECK_TENSOR = torch.ops.disc_ral.check.default, torch.ops.disc_ral.check.tensor

_NUMBERS = {"!torch.bool": "i1", "!torch.float": "f64", "!torch.int": "i64"}


def _call(module: Any, kind: str, how: str, result: Any, tensors: list[Any]) -> Any:
    """Calls one of `loops`, whose tensors have dynamic sizes."""

    def dynamic(type: Any) -> Any:
        shape = [ir.ShapedType.get_dynamic_size()] * type.rank
        return ir.RankedTensorType.get(shape, type.element_type)

    name = f"{kind}_{len(module.regions[0].blocks[0].operations)}"
    text = loops.write(kind, name, how, str(tensors[0].type.element_type))
    parsed = ir.Module.parse(text)
    function = parsed.body.operations[0].clone(
        ir.InsertionPoint(module.regions[0].blocks[0])
    )

    def relocate(op: Any) -> Any:
        op.location = ir.Location.current
        for block in (block for region in op.regions for block in region):
            for argument in block.arguments:
                argument.set_location(ir.Location.current)
        return ir.WalkResult.ADVANCE

    function.operation.walk(relocate)
    operands = [builder.create("tensor.cast", dynamic(t.type), t) for t in tensors]
    callee = ir.FlatSymbolRefAttr.get(name)
    call = builder.create("func.call", dynamic(result), *operands, callee=callee)
    return builder.create("tensor.cast", result, call)


def _replace(module: Any, op: Any, kind: str) -> None:
    tensors, how = [], "arith.bitcast" if kind == "bitcast" else ""
    for operand in op.operands:
        if (type := builder.builtin_type(operand.type)) is not None:
            tensors.append(builder.create("torch_c.to_builtin_tensor", type, operand))
        elif str(operand.type) == "!torch.str":
            how = operand.owner.attributes["value"].value
    type = builder.builtin_type(op.result.type)
    if kind in ("unary", "binary", "bitcast"):
        result = builder.elementwise(how, type, *tensors)
    else:
        result = _call(module, kind, how, type, tensors)
    op.result.replace_all_uses_with(
        builder.create("torch_c.from_builtin_tensor", op.result.type, result)
    )
    op.erase()


def _to_builtin(number: Any) -> Any:
    name = _NUMBERS[str(number.type)]
    return builder.create(f"torch_c.to_{name}", ir.Type.parse(name), number)


def _replace_number(op: Any) -> None:
    """Keeps the op if its function is unknown, so that it is refused by name."""
    how, *operands = op.operands
    numbers = [_to_builtin(each) for each in operands if str(each.type) in _NUMBERS]
    with contextlib.suppress(KeyError):
        result = Evaluator().call(how.owner.attributes["value"].value, numbers)
        if str(result.type) == _NUMBERS[str(op.result.type)]:
            op.result.replace_all_uses_with(
                builder.create(f"torch_c.from_{result.type}", op.result.type, result)
            )
            op.erase()


def _replace_check(op: Any) -> None:
    holds, message = op.operands
    if (type := builder.builtin_type(holds.type)) is None:
        holds = _to_builtin(holds)
    else:
        tensor = builder.create("torch_c.to_builtin_tensor", type, holds)
        holds = builder.create("tensor.extract", type.element_type, tensor)
    builder.check(holds, message.owner.attributes["value"].value)
    op.erase()


def lower(module: Any) -> None:
    for op in builder.find_ops(module, r"torch\.operator"):
        space, _, kind = op.attributes["name"].value.partition("disc_ral.")
        if space == "torch.":
            with op.context, op.location, ir.InsertionPoint(op):
                if kind == "number":
                    _replace_number(op)
                elif kind.startswith("check"):
                    _replace_check(op)
                else:
                    _replace(module, op, kind)
