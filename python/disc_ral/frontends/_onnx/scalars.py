"""Numbers that are known at import, or that the program computes.

An operator writes the op that suits its operands' type, or folds constants. Halves are
computed in f32 until they are cast back. An int64 stays a polynomial, so that equal
sizes look the same however the model came by them, and an index shows its strides.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from .code import (
    BOOL,
    F32,
    FLOATS,
    HALVES,
    I32,
    I64,
    DType,
    Refusal,
    current,
    element_type,
    quote,
)

# Within these, a polynomial in sizes neither wraps nor grows without end.
_MAX_FACTOR = 2**32
_MAX_TERMS = 16
_MAX_DEGREE = 8
HUGE = 2**62
"""More than any size."""


@dataclass(frozen=True, order=True)
class Variable:
    """A value of the function, with what is known about it."""

    number: int
    is_size: bool = field(default=False, compare=False)
    """Neither negative nor huge."""
    origins: frozenset[str | int] = field(default=frozenset(), compare=False)
    """The names of the inputs' dimensions, and the other values, that it comes from."""
    is_whole: bool = field(default=False, compare=False)
    """It is one of its origins, or their broadcast, and no part of them."""


Terms = dict[tuple[Variable, ...], int]
Number: TypeAlias = "Scalar | int | float"


def wide(dtype: DType) -> DType:
    """The type in which values of `dtype` are computed."""
    return F32 if dtype in HALVES else dtype


def _wrap(value: int, dtype: DType) -> int:
    span = 1 << 8 * dtype.itemsize
    low = 0 if dtype.kind == "u" else -span // 2
    return (value - low) % span + low


class Scalar:
    """`==` says whether two are known to be equal. `eq` compares at run time."""

    __slots__ = ("dtype", "terms", "value")

    def __init__(self, dtype: DType, value: Any, terms: Terms) -> None:
        self.dtype = dtype
        self.value = value
        """None, unless it is a constant."""
        self.terms = terms

    @property
    def type(self) -> str:
        return element_type(self.dtype)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def variable(self) -> Variable | None:
        """The one variable that this is, if it is no more."""
        for product, factor in self.terms.items():
            if len(self.terms) == len(product) == factor == 1:
                return product[0]
        return None

    @property
    def variables(self) -> list[Variable]:
        return [variable for product in self.terms for variable in product]

    @property
    def _is_small(self) -> bool:
        return (
            self.dtype == I64
            and all(variable.is_size for variable in self.variables)
            and all(abs(factor) <= _MAX_FACTOR for factor in self.terms.values())
        )

    @property
    def is_size(self) -> bool:
        return self._is_small and all(factor > 0 for factor in self.terms.values())

    @property
    def name(self) -> str:
        """Its value in the function, which is written if it is not there yet."""
        code = current.get()
        if self.value is not None:
            text = str(int(self.value)) if not self.is_float else self._bits()
            return code.constant(f"{text} : {self.type}")
        if variable := self.variable:
            return f"%{variable.number}"
        total = ""
        for product, factor in sorted(self.terms.items()):
            names = [f"%{variable.number}" for variable in product]
            if factor != 1 or not names:
                names.append(constant(factor).name)
            term = names[0]
            for name in names[1:]:
                term = code.value(f"arith.muli {term}, {name} : i64")
            total = code.value(f"arith.addi {total}, {term} : i64") if total else term
        return total

    def _bits(self) -> str:
        return "0x" + np.array(self.value, self.dtype).tobytes()[::-1].hex()

    @property
    def index(self) -> str:
        """Its value in the function, as an `index`."""
        if self.value is not None:
            return current.get().constant(f"{self.value} : index")
        return current.get().value(f"arith.index_cast {self.name} : i64 to index")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Scalar):
            return self.value == other.value and self.terms == other.terms
        return self.value is not None and bool(self.value == other)

    def __index__(self) -> int:
        if self.value is None:
            raise Refusal("a rank, an axis or a count is only known at run time")
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.__index__())

    def __add__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if a.dtype == I64 and len(a.terms.keys() | b.terms.keys()) <= _MAX_TERMS:
            return _polynomial([*a.terms.items(), *b.terms.items()])
        return _binary(a, b, "addf addi addi", operator.add)

    def __sub__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if a.dtype == I64:
            return a + -b
        return _binary(a, b, "subf subi subi", operator.sub)

    def __mul__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if a.dtype == I64 and len(a.terms) * len(b.terms) <= _MAX_TERMS:
            terms = [
                (tuple(sorted(p + q)), f * g)
                for p, f in a.terms.items()
                for q, g in b.terms.items()
            ]
            if all(len(product) <= _MAX_DEGREE for product, _ in terms):
                return _polynomial(terms)
        return a if b == 1 else _binary(a, b, "mulf muli muli", operator.mul)

    def __neg__(self) -> "Scalar":
        if self.is_float:
            return unary("arith.negf", self)
        return self * -1

    def __abs__(self) -> "Scalar":
        if self.is_float:
            return unary("math.absf", self)
        return select(self < 0, -self, self)

    def __truediv__(self, other: Number) -> "Scalar":
        """Integers round towards zero."""
        a, b = _pair(self, other)
        if a.is_float:
            return _binary(a, b, "divf", operator.truediv)
        if (exact := a.divide_exactly(b)) is not None:
            return exact
        negates, divisor = _avoid_overflow(b)
        quotient = _binary(a, divisor, "- divsi divui", _truncate)
        return select(negates, -a, _known(quotient, a.is_size and b.is_size))

    def divide_exactly(self, other: Number) -> "Scalar | None":
        """Long division of polynomials in sizes, if it leaves nothing."""
        a, b = _pair(self, other)
        if b == 1:
            return a
        if b == 0 or not (a._is_small and b._is_small):
            return None

        def lead(x: Scalar) -> tuple[tuple[Variable, ...], int]:
            return max(x.terms.items(), key=lambda term: (len(term[0]), term[0]))

        quotient, (by, by_factor) = constant(0), lead(b)
        for _ in range(_MAX_TERMS):
            if a == 0:
                return quotient
            product, factor = lead(a)
            if factor % by_factor or Counter(by) - Counter(product):
                break
            left = tuple(sorted((Counter(product) - Counter(by)).elements()))
            part = _polynomial([(left, factor // by_factor)])
            quotient, a = quotient + part, a - part * b
        return None

    def remainder(self, other: Number) -> "Scalar":
        """What `/` leaves, which has the sign of this."""
        a, b = _pair(self, other)
        if a.is_float:
            return _binary(a, b, "remf", np.fmod)
        _, b = _avoid_overflow(b)
        rest = _binary(a, b, "- remsi remui", lambda x, y: x - y * _truncate(x, y))
        return _known(rest, a.is_size and b.is_size)

    def __mod__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        rest = a.remainder(b)
        return select(((rest < 0) ^ (b < 0)) & ~rest.eq(0), rest + b, rest)

    def __floordiv__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if b == 1 or (a.is_size and b.is_size):
            return a / b
        rest = a.remainder(b)
        return a / b - (((rest < 0) ^ (b < 0)) & ~rest.eq(0)).to(a.dtype)

    def __and__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if a.dtype == BOOL and (a.value is not None or b.value is not None):
            return select(a, b, a) if a.value is not None else select(b, a, b)
        return _binary(a, b, "- andi andi", operator.and_)

    def __or__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if a.dtype == BOOL and (a.value is not None or b.value is not None):
            return select(a, a, b) if a.value is not None else select(b, b, a)
        return _binary(a, b, "- ori ori", operator.or_)

    def __xor__(self, other: Number) -> "Scalar":
        return _binary(*_pair(self, other), "- xori xori", operator.xor)

    def __invert__(self) -> "Scalar":
        return self ^ (True if self.dtype == BOOL else -1)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: float) -> "Scalar":
        return _pair(other, self)[0] - self

    def __rtruediv__(self, other: float) -> "Scalar":
        return _pair(other, self)[0] / self

    def eq(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if _is_below(a, b, 1) or _is_below(b, a, 1):
            return constant(False, BOOL)
        if a == b and not a.is_float:
            return constant(True, BOOL)
        return _compare(a, b, "oeq eq eq", operator.eq)

    def __lt__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if _is_below(a, b, 1) or _is_below(b, a, 0):
            return constant(_is_below(a, b, 1), BOOL)
        return _compare(a, b, "olt slt ult", operator.lt)

    def __le__(self, other: Number) -> "Scalar":
        a, b = _pair(self, other)
        if _is_below(a, b, 0) or _is_below(b, a, 1):
            return constant(_is_below(a, b, 0), BOOL)
        return _compare(a, b, "ole sle ule", operator.le)

    def __gt__(self, other: Number) -> "Scalar":
        return _pair(other, self)[0] < self

    def __ge__(self, other: Number) -> "Scalar":
        return _pair(other, self)[0] <= self

    def exceeds_or_is_nan(self, other: Number) -> "Scalar":
        return _compare(*_pair(self, other), "ugt sgt ugt", lambda a, b: not a <= b)

    def is_nan(self) -> "Scalar":
        return ~self.eq(self)

    def to(self, dtype: DType) -> "Scalar":
        if dtype == self.dtype:
            return self
        if self.value is not None:
            return constant(self.value, dtype)
        if dtype == BOOL:
            return ~self.eq(0)
        is_signed, grows = self.dtype.kind == "i", dtype.itemsize > self.dtype.itemsize
        if self.is_float and dtype in FLOATS:
            if self.dtype in HALVES and dtype in HALVES:
                return self.to(F32).to(dtype)
            op = "extf" if grows else "truncf"
        elif self.is_float:
            # What does not fit wraps, as it does in NumPy and ONNX Runtime.
            through = I32 if dtype.itemsize < 4 else I64 if dtype == "u4" else dtype
            if through != dtype or self.dtype in HALVES:
                return self.to(wide(self.dtype)).to(through).to(dtype)
            op = "fptoui" if dtype.kind == "u" else "fptosi"
        elif dtype in FLOATS:
            op = "sitofp" if is_signed else "uitofp"
        elif grows or self.dtype == BOOL:
            op = "extsi" if is_signed else "extui"
        else:
            op = "trunci" if dtype.itemsize < self.dtype.itemsize else "bitcast"
        return self.convert(f"arith.{op}", dtype)

    def convert(self, op: str, dtype: DType) -> "Scalar":
        types = f"{self.type} to {element_type(dtype)}"
        return result(f"{op} {self.name} : {types}", dtype, self)


def constant(value: Any, dtype: DType = I64) -> Scalar:
    element_type(dtype)
    if dtype == BOOL:
        return Scalar(dtype, bool(value), {})
    if dtype in FLOATS:
        return Scalar(dtype, float(dtype.type(float(value))), {})
    value = _wrap(int(value) if math.isfinite(value) else 0, dtype)
    return Scalar(dtype, value, {(): value} if value else {})


def variable(number: int, dtype: DType = I64, is_size: bool = False) -> Scalar:
    return _of(Variable(number, is_size, frozenset([number])), dtype)


def dimension(number: int, name: str | None) -> Scalar:
    """A dynamic size of a tensor, under the name that the model has for it."""
    return _of(Variable(number, True, frozenset([name or number]), True))


def _of(variable: Variable, dtype: DType = I64) -> Scalar:
    return Scalar(dtype, None, {(variable,): 1})


def scalar(number: Number) -> Scalar:
    return number if isinstance(number, Scalar) else constant(number)


def result(op: str, dtype: DType, *operands: Scalar) -> Scalar:
    """Writes an op. One without `operands` is an origin of its own."""
    (number,) = current.get().emit(op, 1)
    if not operands:
        return variable(number, dtype)
    origins = (v.origins for operand in operands for v in operand.variables)
    return _of(Variable(number, False, frozenset().union(*origins)), dtype)


def _known(x: Scalar, is_size: bool, is_whole: bool = False) -> Scalar:
    if is_size and x.variable:
        return _of(replace(x.variable, is_size=True, is_whole=is_whole))
    return x


def _polynomial(terms: Iterable[tuple[tuple[Variable, ...], int]]) -> Scalar:
    total: Terms = {}
    for product, factor in terms:
        total[product] = _wrap(total.get(product, 0) + factor, I64)
    total = {product: factor for product, factor in total.items() if factor}
    return Scalar(I64, None if any(total) else total.get((), 0), total)


def _truncate(a: int, b: int) -> int:
    if b == 0:
        raise Refusal("it divides an integer by zero")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _avoid_overflow(divisor: Scalar) -> tuple[Scalar, Scalar]:
    """The processor cannot divide the least integer by -1."""
    negates = divisor.eq(-1) if divisor.dtype.kind == "i" else constant(False, BOOL)
    return negates, select(negates, 1, divisor)


def _is_below(low: Scalar, high: Scalar, gap: int) -> bool:
    """Whether `low + gap <= high`, whatever the inputs' sizes are."""
    if low._is_small and high._is_small:
        return (high - low - gap).is_size
    if low._is_small:
        return high.value is not None and high.value >= HUGE
    return high._is_small and low.value is not None and low.value <= -HUGE


def _pair(a: Number, b: Number) -> tuple[Scalar, Scalar]:
    """The operands of an op, where a plain number takes the other's type."""
    types = [wide(x.dtype) for x in (a, b) if isinstance(x, Scalar)] or [I64]
    if types[0] != types[-1]:
        raise Refusal(f"it mixes {types[0]} and {types[-1]}")

    def convert(x: Number) -> Scalar:
        return x.to(types[0]) if isinstance(x, Scalar) else constant(x, types[0])

    return convert(a), convert(b)


def _choose(names: str, x: Scalar) -> str:
    """Picks among the names for floats, for signed and for unsigned integers."""
    name = [*names.split(), "-", "-"][0 if x.is_float else 1 + (x.dtype.kind != "i")]
    if name == "-":
        raise Refusal(f"it is not defined on {x.dtype}")
    return name


def _binary(a: Scalar, b: Scalar, ops: str, fold: Callable[[Any, Any], Any]) -> Scalar:
    op = _choose(ops, a)
    if a.value is None or b.value is None:
        return result(f"arith.{op} {a.name}, {b.name} : {a.type}", a.dtype, a, b)
    number: Any = np.float64 if a.is_float else int
    return constant(fold(number(a.value), number(b.value)), a.dtype)


def _compare(a: Scalar, b: Scalar, tests: str, fold: Callable[..., Any]) -> Scalar:
    if a.value is not None and b.value is not None:
        return constant(fold(a.value, b.value), BOOL)
    op = f"arith.cmp{'f' if a.is_float else 'i'} {_choose(tests, a)},"
    return result(f"{op} {a.name}, {b.name} : {a.type}", BOOL, a, b)


# Models compute sizes with these.
_FOLDS: dict[str, Callable[[float], Any]] = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.ceil": np.ceil,
    "math.floor": np.floor,
    "math.roundeven": np.rint,
    "math.sqrt": np.sqrt,
}


def unary(op: str, x: Scalar) -> Scalar:
    """An op on a float, by its name in MLIR."""
    x = x.to(wide(x.dtype))
    _choose(op, x)
    if x.value is not None and op in _FOLDS:
        return constant(_FOLDS[op](x.value), x.dtype)
    return result(f"{op} {x.name} : {x.type}", x.dtype, x)


def binary(op: str, left: Number, right: Number) -> Scalar:
    """An op that has no operator, by its name in MLIR."""
    a, b = _pair(left, right)
    return result(f"{op} {a.name}, {b.name} : {a.type}", a.dtype, a, b)


def select(test: Scalar, yes: Number, no: Number) -> Scalar:
    if isinstance(yes, Scalar) and isinstance(no, Scalar) and yes.dtype == no.dtype:
        a, b = yes, no
    else:
        a, b = _pair(yes, no)
    if test.value is not None or (a == b and not a.is_float):
        return b if test.value is False else a
    op = f"arith.select {test.name}, {a.name}, {b.name} : {a.type}"
    return _known(result(op, a.dtype, test, a, b), a.is_size and b.is_size)


def minimum(left: Number, right: Number) -> Scalar:
    """A NaN if either is."""
    a, b = _pair(left, right)
    if _is_below(a, b, 0) or _is_below(b, a, 0):
        return select(a <= b, a, b)
    least = _binary(a, b, "minimumf minsi minui", np.minimum if a.is_float else min)
    return _known(least, a.is_size and b.is_size)


def maximum(left: Number, right: Number) -> Scalar:
    """A NaN if either is."""
    a, b = _pair(left, right)
    if _is_below(a, b, 0) or _is_below(b, a, 0):
        return select(a <= b, b, a)
    most = _binary(a, b, "maximumf maxsi maxui", np.maximum if a.is_float else max)
    return _known(most, a._is_small and b._is_small and (a.is_size or b.is_size))


def clamp(x: Number, low: Number, high: Number) -> Scalar:
    return minimum(maximum(x, low), high)


def limits(dtype: DType) -> tuple[Scalar, Scalar]:
    """The least and the greatest value that is computed for `dtype`."""
    low: Any = -math.inf
    high: Any = math.inf
    if dtype == BOOL:
        low = False
    elif dtype not in FLOATS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return constant(low, wide(dtype)), constant(high, wide(dtype))


def saturate(x: Scalar, dtype: DType) -> Scalar:
    """The value of `dtype` that is nearest to the float `x`. A NaN becomes zero."""
    if dtype in FLOATS:
        return x.to(dtype)
    low, high = (limit.to(x.dtype) for limit in limits(dtype))
    rounded = select(x.is_nan(), 0, clamp(unary("math.roundeven", x), low, high))
    return select(rounded.eq(high), limits(dtype)[1], rounded.to(dtype))


def as_size(x: Scalar) -> Scalar:
    """Zero in place of a negative number. The caller knows that it is not huge."""
    return x if x.is_size else _known(maximum(x, 0), True)


def either_size(a: Scalar, b: Scalar) -> Scalar:
    """The broadcast of two sizes."""
    return _known(select(a.eq(1), b, a), True, is_whole=True)


def product(factors: Iterable[Number]) -> Scalar:
    return math.prod(map(scalar, factors), start=constant(1))


def require(condition: Scalar | bool, problem: str) -> None:
    """Refuses the node now if the condition is known to fail, and else at run time."""
    if isinstance(condition, Scalar) and condition.value is None:
        current.get().emit(f"cf.assert {condition.name}, {quote(problem)}")
    elif not condition:
        raise Refusal(problem)
