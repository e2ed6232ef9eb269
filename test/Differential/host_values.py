"""Generates host code's inputs, its results and its ops on scalars."""

import math
import operator
import random
from collections.abc import Callable, Sequence

import scalars
from expressions import Expressions, Value
from oracle import Thread
from scalars import F32, F64, I1, INDEX, Number, Type

Formula = tuple[str, Callable[[Sequence[int]], int]]


def edge_values(t: Type) -> list[Number]:
    if not t.is_float:
        top = 1 << (t.bits - 1)
        near = [0, 1, -1, 2, -7, 100, top, top + 1, top - 1, top - 2, top >> 1]
        # The last two round otherwise when they are rounded twice.
        far = [1 << 31, (1 << 32) + 3, (1 << 24) + (1 << 16) + 1, 2**60 + 2**36 + 1]
        return [t.fit(number) for number in near + far]
    limit = 1 << (t.bits - t.precision - 1)
    sizes = [0.0, 0.1, 0.5, 1.0, 2.5, 3.0, 2.0**t.precision, math.inf]
    sizes += [2.0 ** (2 - limit), 2.0 ** (3 - limit - t.precision)]
    sizes.append(math.ldexp(1 - 2.0**-t.precision, limit))
    return [math.nan, *(t.fit(sign * size) for size in sizes for sign in (1, -1))]


class HostValues(Expressions):
    def __init__(self, rng: random.Random, types: list[Type]) -> None:
        super().__init__(rng, types)
        self.arena = bytearray()
        # The views of the arena, which stand before all other ops.
        self.views: list[str] = []

    def reserve(self, t: Type, shape: Sequence[int], data: bytes) -> tuple[str, int]:
        """Returns a memref of `data` in the arena, and where that starts."""
        name, start = self.fresh(t).name, len(self.arena)
        self.arena += data + bytes(-len(data) % 8)
        self.views += [
            f"{name}.start = arith.constant {start} : index",
            f"{name}.at = arith.addi %base, {name}.start : index",
            f"{name} = memref.view %arena[{name}.at][] : memref<?xi8> to "
            + shaped("memref", shape, t),
        ]
        return name, start

    def some_number(self, t: Type) -> Number:
        if self.rng.random() < 0.6:
            return self.rng.choice(edge_values(t))
        return t.fit(self.rng.randint(-50, 50) / 4 if t.is_float else self.noise(t))

    def noise(self, t: Type) -> int:
        return self.rng.getrandbits(self.rng.randint(1, t.bits))

    def some_constant(self, t: Type) -> Value:
        return self.constant(t, self.some_number(t))

    def given(self, t: Type, number: Number) -> Value:
        """A constant, or an input that the compiler cannot see."""
        if self.rng.random() < 0.3:
            return self.constant(t, number)
        memref, _ = self.reserve(t, [], t.encode(t.fit(number)))
        return self.define(t, f"memref.load {memref}[] : memref<{t}>", lambda: number)

    def record(self, value: Value) -> None:
        t = value.type
        value = self.without_nan(value)
        if t == I1:
            value = self.cast("extui", value, t := scalars.I8, I1.unsigned)
        memref, start = self.reserve(t, [], bytes(t.size))

        def step(thread: Thread) -> None:
            data = t.encode(thread.values[value.name])
            thread.memory["global"][start : start + t.size] = data

        self.emit(f"memref.store {value}, {memref}[] : memref<{t}>", step)

    def several(
        self, types: list[Type], text: str, get: scalars.Function, *operands: Value
    ) -> list[Value]:
        """As `define`, for an op with several results."""
        results = [self.fresh(t) for t in types]

        def step(thread: Thread) -> None:
            numbers = get(*[thread.values[value.name] for value in operands])
            for result, number in zip(results, numbers, strict=True):
                thread.values[result.name] = result.type.fit(number)

        self.emit(f"{join(results)} = {text}", step)
        return results

    def divisor_for(self, a: Value) -> Value:
        """Any value that `a` may be divided by."""
        t, b = a.type, self.operand(a.type, constants=0.4)
        is_least = self.compare("eq", a, self.constant(t, 1 << (t.bits - 1)))
        overflows = self.binary("andi", is_least, self.is_number(b, -1))
        is_bad = self.binary("ori", overflows, self.is_number(b, 0))
        return self.select(is_bad, self.constant(t, 3), b)

    def is_number(self, a: Value, number: int) -> Value:
        return self.compare("eq", a, self.constant(a.type, number))

    def wide_arithmetic(self, t: Type) -> Value:
        """Division over the whole range, and the ops with a second result."""
        if t.is_float or t == I1:
            return self.arithmetic(t, False)
        a, kind = self.operand(t), self.rng.random()
        if kind < 0.6 or t == INDEX:
            op = self.rng.choice(list(scalars.divisions(t)))
            return self.binary(op, a, self.divisor_for(a))
        b = self.operand(t, constants=0.4)
        op = self.rng.choice(["addui", "mului", "mulsi"])
        read: scalars.Function = operator.pos if op == "mulsi" else t.unsigned
        combine = operator.add if op == "addui" else operator.mul
        low, high = self.several(
            [t, I1 if op == "addui" else t],
            f"arith.{op}_extended {a}, {b} : {t}{', i1' if op == 'addui' else ''}",
            lambda a, b: reversed(divmod(combine(read(a), read(b)), 1 << t.bits)),
            *(a, b),
        )
        self.record(high)
        return low

    def index_op(self) -> Value:
        a, kind = self.operand(INDEX), self.rng.random()
        if kind < 0.2:
            t, sign = self.rng.choice(scalars.TYPES[1:5]), self.rng.choice("su")
            text = f"index.cast{sign} {a} : index to {t}"
            narrow = self.define(t, text, operator.pos, a)
            text = f"index.cast{sign} {narrow} : {t} to index"
            read: scalars.Function = operator.pos if sign == "s" else t.unsigned
            return self.define(INDEX, text, read, narrow)
        if kind < 0.6:
            ops, b = scalars.divisions(INDEX), self.divisor_for(a)
        elif kind < 0.7:
            ops, b = scalars.shifts(INDEX), self.binary("andi", self.operand(INDEX), 63)
        else:
            ops, b = scalars.binary_ops(INDEX), self.operand(INDEX, constants=0.4)
        op, get = self.rng.choice(list(ops.items()))
        # Its names are those of `arith`, less the last letter.
        return self.define(INDEX, f"index.{op[:-1]} {a}, {b}", get, a, b)

    def formula(self, depth: int, may_grow: bool) -> Formula:
        """An affine expression of two dimensions."""
        if depth == 0:
            i = self.rng.randrange(2)
            return f"d{i}", lambda d: d[i]
        text, get = self.formula(depth - 1, may_grow)
        ops: dict[str, scalars.Function] = {
            "floordiv": operator.floordiv,
            "ceildiv": lambda a, b: -(-a // b),
            "mod": operator.mod,
        }
        if may_grow and self.rng.random() < 0.4:
            other, get_other = self.formula(self.rng.randrange(depth), may_grow)
            by, plus = self.rng.choice([1, -1, 2, -4, 6]), self.rng.randint(-8, 8)
            text = f"({text} + {other} * {by} + {plus})"
            return text, lambda d: get(d) + get_other(d) * by + plus
        op, by = self.rng.choice(list(ops)), self.rng.choice([1, 2, 3, 4, 6, 1024])
        return f"({text} {op} {by})", lambda d: ops[op](get(d), by)

    def affine_op(self) -> Value:
        dims, may_grow = [self.operand(INDEX) for _ in "ab"], self.rng.random() < 0.6
        if may_grow:
            dims = [self.binary("remsi", dim, 100_003) for dim in dims]
        op = self.rng.choice(["apply", "apply", "min", "max"])
        formulas = [
            self.formula(self.rng.randint(1, 3), may_grow)
            for _ in range(1 if op == "apply" else 3)
        ]
        results = ", ".join(text for text, _ in formulas)
        text = f"affine.{op} affine_map<(d0, d1) -> ({results})>({join(dims)})"
        choose = max if op == "max" else min
        return self.define(
            INDEX, text, lambda *d: choose(get(d) for _, get in formulas), *dims
        )

    def relinearize(self) -> Value:
        """Splits an index, and joins its parts in another order."""
        sizes = [self.rng.choice([1, 2, 3, 8]) for _ in "ab"]
        basis = [
            str(self.given(INDEX, size) if self.rng.random() < 0.4 else size)
            for size in sizes
        ]
        a = self.binary("shrsi", self.operand(INDEX), 1)
        x, y, z = self.several(
            [INDEX] * 3,
            f"affine.delinearize_index {a} into ({join(basis)}) : index, index, index",
            lambda a: (a // math.prod(sizes), a // sizes[1] % sizes[0], a % sizes[1]),
            a,
        )
        return self.define(
            INDEX,
            f"affine.linearize_index [{x}, {z}, {y}] by ({join(basis[::-1])}) : index",
            lambda x, z, y: (x * sizes[1] + z) * sizes[0] + y,
            *(x, z, y),
        )

    def complex_ops(self) -> Value:
        """Sums and signs, in chains that would cancel if floats were exact."""
        t = self.rng.choice([F32, F64])
        kind = f"complex<{t}>"

        def emit(text: str, get: scalars.Function, *operands: Value) -> Value:
            result = self.fresh(t)

            def step(thread: Thread) -> None:
                parts = get(*[thread.values[value.name] for value in operands])
                thread.values[result.name] = [t.fit(part) for part in parts]

            self.emit(f"{result} = complex.{text} : {kind}", step)
            return result

        parts = [self.operand(t, constants=0.3) for _ in range(4)]
        a, b = (
            emit(f"create {re}, {im}", lambda re, im: (re, im), re, im)
            for re, im in (parts[:2], parts[2:])
        )
        if self.rng.random() < 0.3:
            b = emit(f"constant [0.0 : {t}, 0.0 : {t}]", lambda: (0.0, 0.0))
        for _ in range(self.rng.randint(1, 3)):
            op = self.rng.choice(["add", "sub", "add", "sub", "neg", "conj"])
            if op in ("add", "sub"):
                each = getattr(operator, op)
                a = emit(f"{op} {a}, {b}", lambda a, b, f=each: map(f, a, b), a, b)
            else:
                sign = -1 if op == "neg" else 1
                a = emit(f"{op} {a}", lambda a, s=sign: (s * a[0], -a[1]), a)
        self.record(self.define(t, f"complex.im {a} : {kind}", lambda a: a[1], a))
        return self.define(t, f"complex.re {a} : {kind}", lambda a: a[0], a)


def join(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def shaped(kind: str, shape: Sequence[object], t: Type, layout: str = "") -> str:
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{t}{layout}>"
