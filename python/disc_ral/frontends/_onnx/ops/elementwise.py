"""Ops that compute each element from those at its place."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from ..code import BOOL, F32, F64, FLOATS, I64, element_type
from ..layout import broadcast, each
from ..scalars import (
    Scalar,
    binary,
    constant,
    maximum,
    minimum,
    require,
    select,
    unary,
    wide,
)
from ..tensors import Tensor, compute, convert, full
from .registry import choose, op, to_dtype


def _map(function: Callable[..., Scalar], *inputs: Tensor) -> Tensor:
    """The result has the first input's type."""
    return each(lambda *xs: function(*xs).to(inputs[0].dtype), *inputs)


def _math(name: str, x: Scalar) -> Scalar:
    return unary(f"math.{name}", x if x.is_float else x.to(F64))


def sigmoid(x: Scalar) -> Scalar:
    return 1 / (_math("exp", -x) + 1)


def relu(x: Scalar) -> Scalar:
    return select(x.exceeds_or_is_nan(0), x, 0)


def _power(x: Scalar, y: Scalar) -> Scalar:
    if y.value in (1, 2, 3):
        return reduce(operator.mul, [x] * int(y.value))
    if not x.is_float and not y.is_float:
        return binary("math.ipowi", x.to(I64), y.to(I64))
    if not y.is_float:
        # A large exponent would round to an even one.
        size = binary("math.powf", abs(x), y.to(wide(x.dtype)))
        return select((y & 1).eq(1), binary("math.copysign", size, x), size)
    dtype = wide(x.dtype) if wide(x.dtype) == wide(y.dtype) else F64
    return binary("math.powf", x.to(dtype), y.to(dtype))


_MATH = "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor Log Log1p"
_MATH += " Sin Sinh Sqrt Tan Tanh"
_SAME_TYPE: dict[str, Callable[..., Any]] = {
    **{name: partial(_math, name.lower()) for name in _MATH.split()},
    "Abs": abs,
    "Add": operator.add,
    "And": operator.and_,
    "BitwiseAnd": operator.and_,
    "BitwiseNot": operator.invert,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "Div": operator.truediv,
    "Max": lambda *xs: reduce(maximum, xs),
    "Mean": lambda *xs: reduce(operator.add, xs) / len(xs),
    "Min": lambda *xs: reduce(minimum, xs),
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Not": operator.invert,
    "Or": operator.or_,
    "Pow": _power,
    "Reciprocal": lambda x: 1 / x,
    "Relu": relu,
    "Round": partial(_math, "roundeven"),
    "Sigmoid": sigmoid,
    "Sign": lambda x: select(x > 0, 1, select(x < 0, -1, x)),
    "Softplus": lambda x: maximum(x, 0) + _math("log1p", _math("exp", -abs(x))),
    "Sub": operator.sub,
    "Sum": lambda *xs: reduce(operator.add, xs),
    "Xor": operator.xor,
}
_OWN_TYPE: dict[str, Callable[..., Any]] = {
    "Equal": Scalar.eq,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "IsNaN": Scalar.is_nan,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Where": select,
}
for _name, _function in _SAME_TYPE.items():
    op(_name)(partial(_map, _function))
for _name, _function in _OWN_TYPE.items():
    op(_name)(partial(each, _function))


@op("LeakyRelu")
def _leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return _map(lambda v: select(v < 0, v * alpha, v), x)


@op("PRelu")
def _parametric_relu(x: Tensor, slope: Tensor) -> Tensor:
    read = broadcast(slope, x.shape)
    return compute(
        x.shape, lambda i: select(x[i] < 0, x[i] * read(i), x[i]).to(x.dtype)
    )


@op("Clip")
def _clip(x: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    for bound, keep in ((min, maximum), (max, minimum)):
        if bound:
            x = _map(keep, x, convert(bound, x.dtype))
    return x


@op("Mod")
def _mod(a: Tensor, b: Tensor, *, fmod: int) -> Tensor:
    def floored(x: Scalar, y: Scalar) -> Scalar:
        return binary("math.copysign", x % y, y) if x.is_float else x % y

    return _map(Scalar.remainder if fmod else floored, a, b)


@op("BitShift")
def _bit_shift(x: Tensor, y: Tensor, *, direction: str) -> Tensor:
    choose(direction, "LEFT", "RIGHT")
    last = 8 * x.dtype.itemsize - 1

    def shift(value: Scalar, by: Scalar) -> Scalar:
        fits = (by >= 0) & (by <= last)
        by = select(fits, by, last)
        if direction == "RIGHT" and x.dtype.kind == "i":
            return binary("arith.shrsi", value, by)
        name = "arith.shli" if direction == "LEFT" else "arith.shrui"
        return select(fits, binary(name, value, by), 0)

    return _map(shift, x, y)


@op("IsInf")
def _is_inf(x: Tensor, *, detect_negative: int, detect_positive: int) -> Tensor:
    return each(
        lambda v: v.eq(-math.inf) & detect_negative | v.eq(math.inf) & detect_positive,
        x,
    )


def decode(x: Tensor) -> Tensor:
    """A constant of a type that only stores weights, such as int4, in a plain one."""
    if x.constant is None or x.dtype in FLOATS or x.dtype.kind in "biuc":
        return x
    return Tensor.of(x.constant.astype(np.int8 if "int" in x.dtype.name else F32))


@op("Cast")
def _cast(x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "") -> Tensor:
    """The options are for types of eight bits, which are refused."""
    element_type(to_dtype(to))
    return convert(decode(x), to_dtype(to))


@op("CastLike")
def _cast_like(
    x: Tensor, y: Tensor, *, saturate: int = 1, round_mode: str = ""
) -> Tensor:
    return convert(decode(x), y.dtype)


@op("BitCast")
def _bit_cast(x: Tensor, *, to: int) -> Tensor:
    dtype = to_dtype(to)
    require(dtype.itemsize == x.dtype.itemsize, "the types' widths differ")
    if x.constant is not None:
        return Tensor.of(x.constant.view(dtype))
    if BOOL in (dtype, x.dtype):
        return convert(x, dtype)
    return each(lambda v: v.convert("arith.bitcast", dtype), x)


@op("Dropout")
def _dropout(
    x: Tensor,
    ratio: Tensor | None = None,
    training: Tensor | None = None,
    *,
    seed: int = 0,
    version: int,
) -> tuple[Tensor, Tensor]:
    if training:
        drops = training.item() & (~ratio.item().eq(0) if ratio else True)
        require(~drops, "dropping at random, as in training, is not supported")
    return x, full(x.shape, constant(1, BOOL if version >= 10 else x.dtype))
