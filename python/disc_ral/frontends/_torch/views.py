"""Lowers views between dynamic shapes, ahead of torch-mlir.

Its own lowering guesses which dimensions are kept, and takes [?, ?, 64] to [?, 64]
to mean that the second has size one.
"""

from functools import reduce
from typing import Any

from torch_mlir import ir

from . import builder
from .builder import builtin_type, create


def _replace(view: Any, source_type: Any, result_type: Any, sizes: list[Any]) -> None:
    i1, i64 = ir.IntegerType.get_signless(1), ir.IntegerType.get_signless(64)

    def constant(value: int) -> Any:
        return builder.constant(value, i64)

    def product(factors: list[Any]) -> Any:
        return reduce(
            lambda a, b: create("arith.muli", i64, a, b), factors, constant(1)
        )

    source = create("torch_c.to_builtin_tensor", source_type, view.operands[0])
    dims = [builder.dimension(source, axis) for axis in range(source_type.rank)]
    count = product([create("arith.index_cast", i64, dim) for dim in dims])
    sizes = [
        create("torch_c.to_i64", i64, size) if known < 0 else constant(known)
        for size, known in zip(sizes, result_type.shape, strict=True)
    ]
    # A negative size stands for what the others leave.
    less_than = ir.IntegerAttr.get(i64, 2)
    is_open = [
        create("arith.cmpi", i1, size, constant(0), predicate=less_than)
        for size in sizes
    ]

    def close(value: Any) -> list[Any]:
        pairs = zip(is_open, sizes, strict=True)
        return [create("arith.select", i64, test, value, size) for test, size in pairs]

    others = create("arith.maxsi", i64, product(close(constant(1))), constant(1))
    rest = create("arith.divsi", i64, count, others)
    shape_type = ir.RankedTensorType.get([len(sizes)], i64)
    shape = create("tensor.from_elements", shape_type, *close(rest))
    reshaped = create("tensor.reshape", result_type, source, shape)
    result = create("torch_c.from_builtin_tensor", view.result.type, reshaped)
    view.result.replace_all_uses_with(result)
    view.erase()


def lower_dynamic_views(views: list[Any]) -> None:
    for view in views:
        with view.context, view.location, ir.InsertionPoint(view):
            types = [
                builtin_type(view.operands[0].type),
                builtin_type(view.result.type),
            ]
            sizes = view.operands[1].owner
            if (
                all(type is not None and type.rank > 0 for type in types)
                and not all(type.has_static_shape for type in types)
                and getattr(sizes, "name", None) == "torch.prim.ListConstruct"
            ):
                _replace(view, types[0], types[1], list(sizes.operands))
