"""The scalar types, and what each op computes on them.

An integer is held signed, and a float as a Python float that its type can hold.
"""

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

Number = Any
Function = Callable[..., Number]


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    # The bits of a float's significand, with the hidden one.
    precision: int = 0

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.precision != 0

    @property
    def size(self) -> int:
        return max(1, self.bits // 8)

    def unsigned(self, value: int) -> int:
        return value & ((1 << self.bits) - 1)

    def fit(self, value: Number) -> Number:
        """Wraps an integer, or rounds an exact number to nearest, ties to even."""
        if not self.precision:
            half = 1 << (self.bits - 1)
            return ((value + half) & (2 * half - 1)) - half
        if isinstance(value, float):
            if self.bits == 64 or value == 0 or not math.isfinite(value):
                return value
            exponent = math.frexp(value)[1]
        else:
            # The denominator is a power of two.
            value = Fraction(value)
            exponent = value.numerator.bit_length() - value.denominator.bit_length() + 1
        limit = 1 << (self.bits - self.precision - 1)
        unit = max(exponent, 3 - limit) - self.precision
        two = 2.0 if isinstance(value, float) else Fraction(2)
        units = abs(round(value / two**unit))
        overflows = units.bit_length() + unit > limit
        size = math.inf if overflows else math.ldexp(units, unit)
        return -size if value < 0 else size

    def encode(self, value: Number) -> bytes:
        if not self.is_float:
            return self.unsigned(value).to_bytes(self.size, "little")
        return struct.pack(FLOAT_FORMATS[self.name], value)[-self.size :]

    def decode(self, data: bytes | bytearray) -> Number:
        if not self.is_float:
            return self.fit(int.from_bytes(data, "little"))
        padding = b"\0\0" if self is BF16 else b""
        return struct.unpack(FLOAT_FORMATS[self.name], padding + data)[0]

    def literal(self, value: Number) -> str:
        if self.is_float:
            return "0x" + self.encode(value)[::-1].hex()
        return str(value & 1 if self.bits == 1 else value)


FLOAT_FORMATS = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}
INTEGERS = {bits: Type(f"i{bits}", bits) for bits in (1, 8, 16, 32, 64)}
I1, I8, I16, I32, I64 = INTEGERS.values()
INDEX = Type("index", 64)
F16, BF16 = Type("f16", 16, 11), Type("bf16", 16, 8)
F32, F64 = Type("f32", 32, 24), Type("f64", 64, 53)
TYPES = [I1, I8, I16, I32, I64, INDEX, F16, BF16, F32, F64]


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def divide(a: float, b: float) -> float:
    return a / b if b != 0 else a * math.copysign(math.inf, b)


def remainder(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def extremum(choose: Function, keeps_nan: bool) -> Function:
    def compute(a: float, b: float) -> Number:
        if math.isnan(a) or math.isnan(b):
            return math.nan if keeps_nan else b if math.isnan(a) else a
        return choose(a, b, key=lambda x: (x, math.copysign(1, x)))

    return compute


def to_whole(rounding: Function) -> Function:
    return lambda a: math.copysign(rounding(a), a) if math.isfinite(a) else a


def fused(a: float, b: float, c: float) -> Number:
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) if math.isfinite(c) else c


def binary_ops(t: Type) -> dict[str, Function]:
    """The ops that are defined for all operands. Results still need `fit`.

    A double is over twice as precise as any narrower float, so that rounding a
    basic op's result twice is the same as rounding it once.
    """
    if t.is_float:
        return {
            "addf": operator.add,
            "subf": operator.sub,
            "mulf": operator.mul,
            "divf": divide,
            "remf": remainder,
            "minimumf": extremum(min, True),
            "maximumf": extremum(max, True),
            "minnumf": extremum(min, False),
            "maxnumf": extremum(max, False),
        }
    return {
        "addi": operator.add,
        "subi": operator.sub,
        "muli": operator.mul,
        "andi": operator.and_,
        "ori": operator.or_,
        "xori": operator.xor,
        "minsi": min,
        "maxsi": max,
        "minui": lambda a, b: min(a, b, key=t.unsigned),
        "maxui": lambda a, b: max(a, b, key=t.unsigned),
    }


def unary_ops(t: Type) -> dict[str, Function]:
    if t.is_float:
        return {
            "arith.negf": operator.neg,
            "math.absf": abs,
            "math.sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
            "math.floor": to_whole(math.floor),
            "math.ceil": to_whole(math.ceil),
            "math.trunc": to_whole(math.trunc),
            "math.roundeven": to_whole(round),
            "math.round": to_whole(lambda a: int(abs(Fraction(a)) + Fraction(1, 2))),
        }
    return {
        "math.absi": abs,
        "math.ctpop": lambda a: t.unsigned(a).bit_count(),
        "math.ctlz": lambda a: t.bits - t.unsigned(a).bit_length(),
        "math.cttz": lambda a: (a & -a).bit_length() - 1 if a else t.bits,
    }


def divisions(t: Type) -> dict[str, Function]:
    """For a divisor that is neither 0 nor -1."""
    return {
        "divsi": quotient,
        "remsi": lambda a, b: a - b * quotient(a, b),
        "floordivsi": operator.floordiv,
        "ceildivsi": lambda a, b: -(-a // b),
        "divui": lambda a, b: t.unsigned(a) // t.unsigned(b),
        "remui": lambda a, b: t.unsigned(a) % t.unsigned(b),
        "ceildivui": lambda a, b: -(-t.unsigned(a) // t.unsigned(b)),
    }


def shifts(t: Type) -> dict[str, Function]:
    """For a count that is less than the width."""
    return {
        "shli": operator.lshift,
        "shrsi": operator.rshift,
        "shrui": lambda a, b: t.unsigned(a) >> b,
    }


def comparisons(t: Type) -> dict[str, Function]:
    if t.is_float:
        return {
            "oeq": operator.eq,
            "une": operator.ne,
            "olt": operator.lt,
            "oge": operator.ge,
            "ugt": lambda a, b: not a <= b,
            "uno": lambda a, b: math.isnan(a) or math.isnan(b),
        }
    return {
        "eq": operator.eq,
        "ne": operator.ne,
        "slt": operator.lt,
        "sle": operator.le,
        "sgt": operator.gt,
        "sge": operator.ge,
        "ult": lambda a, b: t.unsigned(a) < t.unsigned(b),
        "ugt": lambda a, b: t.unsigned(a) > t.unsigned(b),
    }
