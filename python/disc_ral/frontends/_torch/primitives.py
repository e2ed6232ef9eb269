"""The few ops that we lower ourselves, since torch-mlir lacks them or has faults.

The rules call them as PyTorch ops, and `lower` replaces them ahead of torch-mlir.
"""

import contextlib
from typing import Any

import torch
from torch_mlir import ir

from ..._dialect import COMBINERS
from . import builder, placeholders
from .conditions import Evaluator

_library = torch.library.Library("disc_ral", "DEF")


def _define(schema: str, fake: Any = None) -> Any:
    """Without `fake`, the result has the shape and the type of the first argument."""
    name = _library.define(schema + " -> Tensor")
    torch.library.register_fake(
        f"disc_ral::{name}", fake or (lambda x, *_: x.new_empty(x.shape)), lib=_library
    )

    def call(first: Any, *rest: Any) -> Any:
        # The tracer would try to run the op on a constant of one element.
        if isinstance(first.numel(), int) and first.numel() <= 1:
            first = torch.where(torch.ones((), dtype=torch.bool), first, first)
        return getattr(torch.ops.disc_ral, name).default(first, *rest)

    return call


def _fake_positions(x: Any, descending: bool, first: Any) -> Any:
    shape = x.shape if first is None else (*x.shape[:-1], first)
    return x.new_empty(shape, dtype=torch.int64)


def _fake_start(x: Any, count: Any) -> Any:
    return x.new_empty(torch.library.get_ctx().new_dynamic_size())


# `op` is a scalar op of MLIR.
unary = _define("unary(Tensor x, str op)")
binary = _define("binary(Tensor x, Tensor y, str op)")
bitcast = _define(
    "bitcast(Tensor x, ScalarType dtype)",
    lambda x, dtype: x.new_empty(x.shape, dtype=dtype),
)
# The first elements of a vector. The host waits for their number.
start = _define("start(Tensor x, Tensor count)", _fake_start)
# Each becomes the op of its name in our dialect; `put` is a scatter that overwrites.
scan = _define("scan(Tensor x, int axis, str combiner)")
argsort = _define("argsort(Tensor x, bool descending, SymInt? first)", _fake_positions)
put = _define("put(Tensor x, Tensor index, Tensor values, int axis)")
scatter = _define(
    "scatter(Tensor x, Tensor index, Tensor values, int axis, str combiner)"
)
# The dialect's names for PyTorch's.
_COMBINERS = {
    "amax": "max",
    "amin": "min",
    "logsumexp": "logaddexp",
    "prod": "mul",
    "sum": "add",
}

# These are put in a graph once it is traced. `op` names a function of Python's.
_library.define("number(str op, Any a, Any? b=None, Any? c=None) -> Scalar")
_library.define("check(bool holds, str message) -> ()")
_library.define("check.tensor(Tensor holds, str message) -> ()")
NUMBER = torch.ops.disc_ral.number.default
CHECK, CHECK_TENSOR = torch.ops.disc_ral.check.default, torch.ops.disc_ral.check.tensor

_NUMBERS = {"!torch.bool": "i1", "!torch.float": "f64", "!torch.int": "i64"}


def _attribute(constant: Any) -> Any:
    return constant.owner.attributes["value"]


def _order(module: Any, kind: str, type: Any, tensors: list[Any], *options: Any) -> Any:
    """A scan, a sort or a scatter."""
    attributes = {}
    if kind == "argsort":
        descending, first = options
        if _attribute(descending).value:
            attributes["descending"] = ir.UnitAttr.get()
        if str(first.type) != "!torch.none":
            index = ir.IndexType.get()
            tensors.append(
                builder.create("arith.index_cast", index, _to_builtin(first))
            )
    else:
        attributes["axis"] = _attribute(options[0])
        for name in options[1:]:
            number = COMBINERS.index(_COMBINERS[_attribute(name).value])
            i32 = ir.IntegerType.get_signless(32)
            attributes["combiner"] = ir.IntegerAttr.get(i32, number)
    name = "scatter" if kind == "put" else kind
    return placeholders.create(module, name, [type], tensors, attributes).result


def _take_start(type: Any, vector: Any, count: Any) -> Any:
    count = builder.create("tensor.extract", count.type.element_type, count)
    return builder.create(
        "tensor.extract_slice",
        type,
        vector,
        builder.create("arith.index_cast", ir.IndexType.get(), count),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, 0, 1, 0]),
        static_offsets=ir.DenseI64ArrayAttr.get([0]),
        static_sizes=ir.DenseI64ArrayAttr.get([ir.ShapedType.get_dynamic_size()]),
        static_strides=ir.DenseI64ArrayAttr.get([1]),
    )


def _replace(module: Any, op: Any, kind: str) -> None:
    tensors, options = [], []
    for operand in op.operands:
        if (type := builder.builtin_type(operand.type)) is not None:
            tensors.append(builder.create("torch_c.to_builtin_tensor", type, operand))
        else:
            options.append(operand)
    type = builder.builtin_type(op.result.type)
    if kind == "bitcast":
        result = builder.elementwise("arith.bitcast", type, *tensors)
    elif kind in ("unary", "binary"):
        result = builder.elementwise(_attribute(options[0]).value, type, *tensors)
    elif kind == "start":
        result = _take_start(type, *tensors)
    else:
        result = _order(module, kind, type, tensors, *options)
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


def _replace_check(module: Any, op: Any) -> None:
    holds, message = op.operands
    if (type := builder.builtin_type(holds.type)) is None:
        builder.check(_to_builtin(holds), _attribute(message).value)
    else:
        tensor = builder.create("torch_c.to_builtin_tensor", type, holds)
        attributes = {"message": _attribute(message)}
        placeholders.create(module, "expect", [], [tensor], attributes)
    op.erase()


def lower(module: Any) -> None:
    for op in builder.find_ops(module, r"torch\.operator"):
        space, _, kind = op.attributes["name"].value.partition("disc_ral.")
        if space == "torch.":
            with op.context, op.location, ir.InsertionPoint(op):
                if kind == "number":
                    _replace_number(op)
                elif kind.startswith("check"):
                    _replace_check(module, op)
                else:
                    _replace(module, op, kind)
