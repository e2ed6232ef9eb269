"""Generates pure ops, each as a line of MLIR and as a step of the oracle."""

import math
import operator
import random
from dataclasses import dataclass, field

import scalars
from oracle import Step, Thread
from scalars import F32, I1, I32, I64, INDEX, INTEGERS, Function, Number, Type

SMALL = [-3, -1, 0, 1, 1, 2, 3, 4, 7, 17, 32, 63, 100, 255]
REALS = [0.0, -0.0, 0.1, 0.5, 1.0, -1.5, 2.5, 3.0, 40.0, 1e-7, 1e-39, 6e4, math.inf]


@dataclass(frozen=True)
class Value:
    name: str
    type: Type

    def __str__(self) -> str:
        return self.name


@dataclass
class Scope:
    """A region: the values in sight, and what may be generated in it."""

    values: list[Value]
    # Those that are the same in the whole block.
    uniform: list[Value]
    depth: int = 0
    # Every thread that has not exited comes here, so barriers may stand here.
    together: bool = True
    # Every thread comes here, so shuffles may stand here.
    complete: bool = True
    steps: list[Step] = field(default_factory=list)


class Expressions:
    def __init__(self, rng: random.Random, types: list[Type]) -> None:
        self.rng = rng
        self.types = types
        self.scope = Scope([], [])
        self.lines: list[str] = []
        # What every thread knows from the start.
        self.constants: dict[str, Number] = {}
        self.count = 0

    def number(self) -> int:
        self.count += 1
        return self.count

    def fresh(self, t: Type) -> Value:
        return Value(f"%v{self.number()}", t)

    def emit(self, text: str, step: Step | None = None) -> None:
        self.lines.append("  " * self.scope.depth + text)
        if step:
            self.scope.steps.append(step)

    def define(self, t: Type, text: str, get: Function, *operands: Value) -> Value:
        result = self.fresh(t)
        name, fit, names = result.name, t.fit, [value.name for value in operands]

        def step(thread: Thread) -> None:
            values = thread.values
            values[name] = fit(get(*[values[operand] for operand in names]))

        self.emit(f"{name} = {text}", step)
        return result

    def constant(self, t: Type, number: Number) -> Value:
        result = self.fresh(t)
        self.constants[result.name] = number = t.fit(number)
        self.emit(f"{result} = arith.constant {t.literal(number)} : {t}")
        return result

    def some_constant(self, t: Type) -> Value:
        if t.is_float:
            return self.constant(t, self.rng.choice(REALS))
        if self.rng.random() < 0.15:
            # Neighbouring threads wrap around from here.
            return self.constant(t, (1 << (t.bits - 1)) - self.rng.choice([0, 8, 40]))
        return self.constant(t, self.rng.choice(SMALL))

    def binary(self, op: str, a: Value, b: Value | Number) -> Value:
        t = a.type
        b = b if isinstance(b, Value) else self.constant(t, b)
        ops = scalars.binary_ops(t) | scalars.divisions(t) | scalars.shifts(t)
        result = self.define(t, f"arith.{op} {a}, {b} : {t}", ops[op], a, b)
        # These two may give either zero.
        return self.binary("addf", result, 0.0) if op.endswith("numf") else result

    def compare(self, predicate: str, a: Value, b: Value) -> Value:
        op = "arith.cmpf" if a.type.is_float else "arith.cmpi"
        get = scalars.comparisons(a.type)[predicate]
        return self.define(I1, f"{op} {predicate}, {a}, {b} : {a.type}", get, a, b)

    def select(self, test: Value, a: Value, b: Value) -> Value:
        text = f"arith.select {test}, {a}, {b} : {a.type}"
        return self.define(a.type, text, lambda c, a, b: a if c else b, test, a, b)

    def without_nan(self, a: Value) -> Value:
        """The bits of a NaN are not specified, so none may show."""
        if not a.type.is_float:
            return a
        return self.select(self.compare("uno", a, a), self.constant(a.type, 77.0), a)

    def cast(self, op: str, a: Value, t: Type, get: Function = operator.pos) -> Value:
        return self.define(t, f"arith.{op} {a} : {a.type} to {t}", get, a)

    def convert(self, a: Value, t: Type) -> Value:
        old, signed = a.type, self.rng.random() < 0.6
        read: Function = operator.pos if signed else old.unsigned
        if old == t:
            return a
        if INDEX in (old, t):
            if old.is_float or t.is_float:
                return self.convert(self.convert(a, self.rng.choice([I32, I64])), t)
            return self.cast("index_cast" if signed else "index_castui", a, t, read)
        if old.is_float and t.is_float:
            if old.bits == t.bits:
                return self.convert(self.convert(a, F32), t)
            return self.cast("extf" if old.bits < t.bits else "truncf", a, t)
        if old.is_float:
            return self.convert_float(a, t)
        if t.is_float:
            if old.bits == t.bits and self.rng.random() < 0.2:
                return self.without_nan(self.reinterpret(a, t))
            return self.cast("sitofp" if signed else "uitofp", a, t, read)
        if old.bits > t.bits:
            return self.cast("trunci", a, t)
        return self.cast("extsi" if signed else "extui", a, t, read)

    def reinterpret(self, a: Value, t: Type) -> Value:
        return self.cast("bitcast", a, t, lambda x: t.decode(a.type.encode(x)))

    def convert_float(self, a: Value, t: Type) -> Value:
        if t == I1 or self.rng.random() < 0.4:
            bits = self.reinterpret(self.without_nan(a), INTEGERS[a.type.bits])
            return self.convert(bits, t)
        # What the integer cannot hold would be poison.
        size = self.define(a.type, f"math.absf {a} : {a.type}", abs, a)
        fits = self.compare("olt", size, self.constant(a.type, 1 << (t.bits - 1)))
        op, source = self.rng.choice([("fptosi", a), ("fptoui", size)])
        safe = self.select(fits, source, self.constant(a.type, 5.0))
        return self.cast(op, safe, t, int)

    def pick(self, uniform: bool = False) -> Value:
        pool = self.scope.uniform if uniform else self.scope.values
        return self.rng.choice(pool if self.rng.random() < 0.4 else pool[-3:])

    def operand(self, t: Type, uniform: bool = False, constants: float = 0.1) -> Value:
        if self.rng.random() < constants:
            return self.some_constant(t)
        return self.convert(self.pick(uniform), t)

    def counter(self, uniform: bool = False) -> Value:
        """An integer that is wide enough to count with."""
        a = self.pick(uniform)
        if a.type.bits >= 16 and not a.type.is_float and self.rng.random() < 0.7:
            return a
        return self.convert(a, self.rng.choice([I32, INDEX]))

    def below(self, a: Value, limit: int) -> Value:
        """Brings `a` into range(limit), in one of the usual ways."""
        kind = self.rng.random()
        if kind < 0.4:
            return self.binary("remui", a, limit)
        if kind < 0.6:
            return self.binary("andi", a, (1 << (limit.bit_length() - 1)) - 1)
        if kind < 0.7:
            return self.binary("minui", a, limit - 1)
        return self.binary("minsi", self.binary("maxsi", a, 0), limit - 1)

    def index(self, limit: int, uniform: bool = False) -> Value:
        a = self.counter(uniform)
        if self.rng.random() < 0.4:
            op = self.rng.choice(["addi", "xori", "muli", "subi"])
            a = self.binary(op, a, self.operand(a.type, True, 0.7))
        return self.convert(self.below(a, limit), INDEX)

    def condition(self, uniform: bool = False) -> Value:
        a = self.pick(uniform)
        if a.type == I1:
            return a
        if not a.type.is_float and self.rng.random() < 0.3:
            a = self.binary("andi", a, self.rng.choice([1, 3, 6, 33]))
            return self.compare("eq", a, self.constant(a.type, 0))
        predicate = self.rng.choice(list(scalars.comparisons(a.type)))
        return self.compare(predicate, a, self.operand(a.type, True, 0.5))

    def arithmetic(self, t: Type, uniform: bool) -> Value:
        kind = self.rng.random()
        if t == I1 and kind < 0.6:
            return self.condition(uniform)
        a = self.operand(t, uniform)
        if kind < 0.15 and t != INDEX:
            op, get = self.rng.choice(list(scalars.unary_ops(t).items()))
            return self.define(t, f"{op} {a} : {t}", get, a)
        b = self.operand(t, uniform, 0.4)
        if kind < 0.27:
            return self.select(self.condition(uniform), a, b)
        if kind < 0.35 and t.is_float:
            c = self.operand(t, uniform)
            text = f"math.fma {a}, {b}, {c} : {t}"
            return self.define(t, text, scalars.fused, a, b, c)
        if kind < 0.45 and not t.is_float:
            op = self.rng.choice(list(scalars.divisions(t)))
            return self.binary(op, a, self.binary("maxsi", b, 1))
        if kind < 0.55 and not t.is_float:
            op = self.rng.choice(list(scalars.shifts(t)))
            return self.binary(op, a, self.binary("andi", b, t.bits - 1))
        ops = list(scalars.binary_ops(t))
        return self.binary(self.rng.choice(ops + ops[:3]), a, b)
