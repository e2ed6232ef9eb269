"""Ops of `arith` and `math` on tensors."""

import math
import operator
from dataclasses import replace

import scalars
from scalars import F32, F64, I1, Function, Type

from .values import NUMBERS, Builder, Tensor, need, typed


def apply(t: Type, function: Function, *operands: Tensor) -> Tensor:
    columns = zip(*(operand.data for operand in operands), strict=True)
    data = [t.fit(function(*column)) for column in columns]
    return replace(operands[0], element=t, data=data)


def choose_binary(b: Builder, t: Type) -> tuple[str, Function]:
    """No float's division, which would tell the zeros apart: a sum does not."""
    ops = scalars.binary_ops(t)
    common = ["addf", "mulf", "subf"] * 2 if t.is_float else []
    name = b.rng.choice([op for op in ops if op != "divf"] + common)
    return f"arith.{name}", ops[name]


def binary(b: Builder) -> Tensor:
    x = b.pick([*NUMBERS, I1])
    x, y = b.rng.sample([x, b.like(x)], 2)
    name, function = choose_binary(b, x.element)
    return b.define(apply(x.element, function, x, y), f"{name} {x}, {y} : {x.type}")


def unary(b: Builder) -> Tensor:
    x = b.pick()
    name, function = b.rng.choice([*scalars.unary_ops(x.element).items()])
    return b.define(apply(x.element, function, x), f"{name} {typed(x)}")


def divide(b: Builder) -> Tensor:
    x = b.pick()
    t = x.element
    if t.is_float:
        ops, choices = {"divf": scalars.divide}, [1.0, -2.0, 0.5, 4.0, math.inf]
    elif b.chance(0.7):
        ops, choices = scalars.divisions(t), [1, 2, 3, -2, -7, 100]
    else:
        ops, choices = scalars.shifts(t), [0, 1, 3, t.bits - 1]
    choices = b.rng.sample(choices, b.rng.choice([1, 4]))
    y = b.cast(b.fresh(t, x.shape, b.rng.choices(choices, k=len(x.data))), x.dynamic)
    name, function = b.rng.choice([*ops.items()])
    return b.define(apply(t, function, x, y), f"arith.{name} {x}, {y} : {x.type}")


def compare(b: Builder) -> Tensor:
    x = b.pick()
    y, op = b.like(x), "cmpf" if x.element.is_float else "cmpi"
    name, function = b.rng.choice([*scalars.comparisons(x.element).items()])
    return b.define(
        apply(I1, function, x, y), f"arith.{op} {name}, {x}, {y} : {x.type}"
    )


def select(b: Builder) -> Tensor:
    mask = compare(b) if b.chance(0.7) else b.pick([I1])
    t = b.pick().element
    x, y = b.like(mask, t), b.like(mask, t)
    result = apply(
        t, lambda chosen, first, second: first if chosen else second, mask, x, y
    )
    return b.define(result, f"arith.select {mask}, {x}, {y} : {mask.type}, {x.type}")


def convert(b: Builder) -> Tensor:
    x, new, signed = b.pick([*NUMBERS, I1]), b.rng.choice(NUMBERS), b.chance(0.5)
    old = x.element
    read: Function = operator.pos if signed or old.is_float else old.unsigned
    if old.is_float and not new.is_float:
        need(all(abs(value) < 127 for value in x.data))
        name, read = "fptosi", math.trunc
    elif new.is_float and not old.is_float:
        name = "sitofp" if signed else "uitofp"
    elif old.bits > new.bits:
        name = "truncf" if old.is_float else "trunci"
    else:
        need(old.bits < new.bits)
        name = "extf" if old.is_float else "extsi" if signed else "extui"
    result = apply(new, read, x)
    return b.define(result, f"arith.{name} {typed(x)} to {result.type}")


def exp(value: float) -> float:
    return math.inf if value > 709.78 else math.exp(value)


def curve(b: Builder) -> Tensor:
    x = b.pick([F32, F32, F64, scalars.F16, scalars.BF16])
    name, function = b.rng.choice(
        [("exp", exp), ("tanh", math.tanh), ("erf", math.erf)]
    )
    result = replace(apply(x.element, function, x), is_rough=True)
    return b.define(result, f"math.{name} {typed(x)}")


STEPS = [binary, binary, binary, unary, divide, compare, select, convert, curve]
