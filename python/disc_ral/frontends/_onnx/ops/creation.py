"""Ops that make a tensor out of a few numbers."""

import numpy as np

from ..code import F32, F64, I64, Refusal
from ..layout import checked_shape, find_axis
from ..scalars import HUGE, Scalar, as_size, constant, require, result, select, unary
from ..tensors import MAX_LISTED, Index, Tensor, compute, conform, full, replaced
from .registry import op, to_dtype


@op("Constant")
def _constant(
    *,
    value: Tensor | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
) -> Tensor:
    if value:
        return value
    for numbers, dtype in (
        (value_int, I64),
        (value_ints, I64),
        (value_float, F32),
        (value_floats, F32),
    ):
        if numbers is not None:
            return Tensor.of(np.array(numbers, dtype))
    raise Refusal("it has no value")


@op("ConstantOfShape")
def _constant_of_shape(shape: Tensor, *, value: Tensor | None = None) -> Tensor:
    element = value.item() if value else constant(0, F32)
    return full(checked_shape(shape.integers()), element)


@op("Range")
def _range(
    start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1
) -> Tensor:
    exact = F64 if start.item().is_float else I64
    first, end, step = (x.item().to(exact) for x in (start, limit, delta))
    require(~step.eq(0), "the step is zero")
    if exact == F64:
        steps = unary("math.ceil", (end - first) / step)
        require(steps < HUGE, "a tensor is too large")
        count = select(steps > 0, steps, 0).to(I64)
    else:
        for number in (first, end, step):
            require((number > -HUGE) & (number < HUGE), "an input is beyond 62 bits")
        count = as_size(select(step > 0, end - first, first - end))
        if abs(step) != 1:
            count = select(count > 0, (count - 1) / abs(step) + 1, 0)
    shape = checked_shape([count])
    if exact == I64 or start.dtype == F64 or (count.value or HUGE) <= MAX_LISTED:
        return compute(shape, lambda i: (first + i[0].to(exact) * step).to(start.dtype))
    # One rounding, as in f64, for which a GPU has few units.
    factor, term = step.to(F32).name, first.to(F32).name

    def element(i: Index) -> Scalar:
        fma = f"math.fma {i[0].to(F32).name}, {factor}, {term} : f32"
        return result(fma, F32).to(start.dtype)

    return compute(shape, element)


@op("EyeLike")
def _eye_like(x: Tensor, *, dtype: int = 0, k: int) -> Tensor:
    element = to_dtype(dtype) if dtype else x.dtype
    require(x.rank == 2, "its input is not a matrix")
    return compute(x.shape, lambda i: (i[1] - i[0]).eq(k).to(element))


@op("OneHot")
def _one_hot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int) -> Tensor:
    axis = find_axis(axis, indices.rank + 1)
    (size,) = checked_shape([depth.item().to(I64)])
    values = conform(values, [2])

    def element(i: Index) -> Scalar:
        hot = indices[replaced(i, axis)].to(I64)
        is_hot = hot.eq(i[axis]) | hot.eq(i[axis] - size) & (indices.dtype.kind != "u")
        return select(is_hot, values[[1]], values[[0]])

    return compute([*indices.shape[:axis], size, *indices.shape[axis:]], element)
