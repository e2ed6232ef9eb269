"""Generates random race-free kernels, each as MLIR and as Python to run per thread.

A thread is a generator. It yields at each barrier and collective, and the
oracle resumes it with the answer, so nothing here knows about lanes or masks.
"""

import random
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

INPUT_SIZE = 509
OUTPUTS = 4
COUNTERS = 8
PRIVATE_SIZE = 4
SHARED = "memref<{}xi32, #gpu.address_space<workgroup>>"
PRIVATE = f"memref<{PRIVATE_SIZE}xi32, #gpu.address_space<private>>"


def wrap(value: int, bits: int = 32) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def unsigned(value: int) -> int:
    return value & 0xFFFFFFFF


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def input_at(index: int) -> int:
    return wrap(index * 2654435761) >> 20


BINARY: dict[str, Callable[[int, int], int]] = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "andi": lambda a, b: a & b,
    "xori": lambda a, b: a ^ b,
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a, b, key=unsigned),
}
DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "divsi": quotient,
    "remsi": lambda a, b: a - b * quotient(a, b),
    "divui": lambda a, b: unsigned(a) // b,
    "remui": lambda a, b: unsigned(a) % b,
}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "slt": lambda a, b: a < b,
    "sge": lambda a, b: a >= b,
    "ult": lambda a, b: unsigned(a) < unsigned(b),
    "ugt": lambda a, b: unsigned(a) > unsigned(b),
}
REDUCTIONS = {"add": "addi", "xor": "xori", "minsi": "minsi", "and": "andi"}


@dataclass
class Thread:
    values: dict[str, int]
    shared: list[int]
    counters: list[int]
    outputs: list[int] = field(default_factory=lambda: [0] * OUTPUTS)
    private: list[int] = field(default_factory=lambda: [0] * PRIVATE_SIZE)


Running = Generator[tuple[Any, ...], int, None]
Step = Callable[[Thread], Running | None]


def run(steps: list[Step], thread: Thread) -> Running:
    for step in steps:
        running = step(thread)
        if running is not None:
            yield from running


@dataclass
class Scope:
    """The i32 values in sight, and what may be generated here."""

    values: list[str]
    uniform: list[str]
    depth: int = 0
    # Every thread that has not exited comes here, so barriers may stand here.
    together: bool = True
    # No thread has exited, so collectives may stand here.
    complete: bool = True
    steps: list[Step] = field(default_factory=list)

    def nested(self, together: bool, complete: bool) -> "Scope":
        return Scope(
            list(self.values),
            list(self.uniform),
            self.depth + 1,
            self.together and together,
            self.complete and complete,
        )


class KernelGenerator:
    """Writes the body of one launch into `lines`, and returns its steps."""

    def __init__(
        self, rng: random.Random, threads: int, output: str, strict: bool
    ) -> None:
        self.rng = rng
        self.threads = threads
        self.output = output
        # A thread that skips a barrier does nothing more, as checked mode requires.
        self.strict = strict
        self.lines: list[str] = []
        self.count = 0
        self.has_barriers = rng.random() < 0.6
        self.has_collectives = rng.random() < 0.35

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def define(self, s: Scope, text: str, get: Callable[..., int], *args: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {text}")

        def step(t: Thread) -> None:
            t.values[name] = wrap(get(*(t.values[arg] for arg in args)))

        s.steps.append(step)
        return name

    def constant(self, s: Scope, value: int) -> str:
        return self.define(s, f"arith.constant {value} : i32", lambda: value)

    def binary(self, s: Scope, op: str, a: str, b: str) -> str:
        get = BINARY.get(op) or DIVISIONS[op]
        return self.define(s, f"arith.{op} {a}, {b} : i32", get, a, b)

    def operand(self, s: Scope, pool: list[str]) -> str:
        if self.rng.random() < 0.3:
            small = self.rng.choice([-3, -1, 0, 1, 1, 2, 4, 7, 17, 32, 63, 100, 255])
            edge = self.rng.choice([0x7FFFFFF0, -0x7FFFFFF8, 120])
            return self.constant(s, edge if self.rng.random() < 0.1 else small)
        return self.rng.choice(pool if self.rng.random() < 0.6 else pool[-4:])

    def below(self, s: Scope, value: str, limit: int) -> str:
        """Brings `value` into range(limit), in one of the usual ways."""
        if self.rng.random() < 0.6:
            return self.binary(s, "remui", value, self.constant(s, limit))
        value = self.binary(s, "maxsi", value, self.constant(s, 0))
        return self.binary(s, "minsi", value, self.constant(s, limit - 1))

    def index(self, s: Scope, value: str, limit: int) -> str:
        value = self.below(s, value, limit)
        cast = self.rng.choice(["index_cast", "index_castui"])
        return self.define(s, f"arith.{cast} {value} : i32 to index", int, value)

    def condition(self, s: Scope, pool: list[str]) -> str:
        a, b = self.operand(s, pool), self.operand(s, s.uniform)
        op = self.rng.choice(list(COMPARISONS))
        return self.define(s, f"arith.cmpi {op}, {a}, {b} : i32", COMPARISONS[op], a, b)

    def expression(self, s: Scope, pool: list[str]) -> str:
        a, b = self.operand(s, pool), self.operand(s, pool)
        kind = self.rng.random()
        if kind < 0.45:
            return self.binary(s, self.rng.choice(["addi", *BINARY]), a, b)
        if kind < 0.6:
            by = self.binary(s, "maxsi", b, self.constant(s, 1))
            return self.binary(s, self.rng.choice(list(DIVISIONS)), a, by)
        if kind < 0.7:
            c = self.condition(s, pool)
            text = f"arith.select {c}, {a}, {b} : i32"
            return self.define(s, text, lambda c, a, b: a if c else b, c, a, b)
        if kind < 0.75:
            text = f"arith.trunci {a} : i32 to i8"
            a = self.define(s, text, lambda a: wrap(a, 8), a)
            if self.rng.random() < 0.5:
                return self.define(s, f"arith.extsi {a} : i8 to i32", int, a)
            return self.define(s, f"arith.extui {a} : i8 to i32", lambda a: a & 255, a)
        if kind < 0.8:
            b = self.constant(s, self.rng.choice([1, 5, 6]))
            return self.define(s, f"arith.shrsi {a}, {b} : i32", int.__rshift__, a, b)
        at = self.index(s, a, INPUT_SIZE)
        text = f"memref.load %input[{at}] : memref<{INPUT_SIZE}xi32>"
        return self.define(s, text, input_at, at)

    def effect(self, s: Scope, text: str, step: Step) -> None:
        self.lines.append(text)
        s.steps.append(step)

    def record(self, s: Scope, value: str) -> None:
        """Mixes `value` into one of the thread's outputs."""
        k = self.rng.randrange(OUTPUTS)
        place = self.output.format(f"%c{k}")
        old, scaled, new = self.name(), self.name(), self.name()

        def step(t: Thread) -> None:
            t.outputs[k] = wrap(t.outputs[k] * 31 + t.values[value])

        self.lines.append(f"{old} = memref.load {place}")
        self.lines.append(f"{scaled} = arith.muli {old}, %mixer : i32")
        self.lines.append(f"{new} = arith.addi {scaled}, {value} : i32")
        self.effect(s, f"memref.store {new}, {place}", step)

    def use_private(self, s: Scope) -> None:
        value = self.operand(s, s.values)
        to, at = (self.index(s, self.operand(s, s.values), PRIVATE_SIZE) for _ in "ab")
        name = self.name()

        def step(t: Thread) -> None:
            t.private[t.values[to]] = t.values[value]
            t.values[name] = t.private[t.values[at]]

        self.lines.append(f"memref.store {value}, %private[{to}] : {PRIVATE}")
        self.effect(s, f"{name} = memref.load %private[{at}] : {PRIVATE}", step)
        s.values.append(name)

    def count_atomically(self, s: Scope) -> None:
        value = self.operand(s, s.values)
        at = self.index(s, self.operand(s, s.values), COUNTERS)

        def step(t: Thread) -> None:
            t.counters[t.values[at]] = wrap(t.counters[t.values[at]] + t.values[value])

        kind = f"(i32, memref<{COUNTERS}xi32>) -> i32"
        text = f"memref.atomic_rmw addi {value}, %counters[{at}] : {kind}"
        self.effect(s, f"{self.name()} = {text}", step)

    def exchange(self, s: Scope) -> None:
        value = self.operand(s, s.values)
        at = self.index(s, self.operand(s, s.values), self.threads)
        name, shared = self.name(), SHARED.format(self.threads)

        def step(t: Thread) -> Running:
            t.shared[t.values["%thread"]] = t.values[value]
            yield ("barrier",)
            t.values[name] = t.shared[t.values[at]]
            yield ("barrier",)

        self.lines.append(f"memref.store {value}, %shared[%position] : {shared}")
        self.lines.append("gpu.barrier")
        self.lines.append(f"{name} = memref.load %shared[{at}] : {shared}")
        self.effect(s, "gpu.barrier", step)
        s.values.append(name)

    def collective(self, s: Scope) -> None:
        value, name = self.operand(s, s.values), self.name()
        op = self.rng.choice(list(REDUCTIONS))
        kind, offset = self.rng.random(), value
        request: tuple[Any, ...]
        if kind < 0.25:
            text = f"{name} = gpu.all_reduce {op} {value} {{}} : (i32) -> i32"
            request = ("reduce", REDUCTIONS[op], self.threads, 1)
        elif kind < 0.55 or self.threads % 32:
            size, stride = self.rng.choice([(32, 1), (32, 1), (8, 1), (4, 4)])
            cluster = f"cluster(size = {size}, stride = {stride})"
            text = f"{name} = gpu.subgroup_reduce {op} {value} {cluster} : (i32) -> i32"
            request = ("reduce", REDUCTIONS[op], size, stride)
        else:
            mode = self.rng.choice(["xor", "up", "down", "idx"])
            offset = self.below(s, self.operand(s, s.values), 32)
            operands = f"{value}, {offset}, %warp_size : i32"
            text = f"{name}, {self.name()} = gpu.shuffle {mode} {operands}"
            request = ("shuffle", mode)

        def step(t: Thread) -> Running:
            t.values[name] = yield (*request, t.values[value], t.values[offset])

        self.effect(s, text, step)
        s.values.append(name)

    def branch(self, s: Scope, exits: bool = False) -> None:
        uniform = not exits and self.rng.random() < 0.3
        test = self.condition(s, s.uniform if uniform else s.values)
        name = self.name()
        sides: list[tuple[list[Step], str]] = []
        for opening in (f"{name} = scf.if {test} -> i32 {{", "} else {"):
            self.lines.append(opening)
            side = s.nested(uniform or (exits and not sides), uniform)
            self.block(side, exits and not sides)
            sides.append((side.steps, result := self.operand(side, side.values)))
            self.lines.append(f"scf.yield {result} : i32")

        def step(t: Thread) -> Running:
            steps, result = sides[0 if t.values[test] else 1]
            yield from run(steps, t)
            t.values[name] = t.values[result]

        self.effect(s, "}", step)
        s.values.append(name)

    def loop(self, s: Scope, exits: bool = False) -> None:
        uniform = not exits and self.rng.random() < 0.5
        pool = s.uniform if uniform else s.values
        start = self.below(s, self.operand(s, pool), 1000)
        stride = self.constant(s, self.rng.choice([1, 1, 2, 40]))
        trips = self.binary(s, "remui", self.operand(s, pool), self.constant(s, 4))
        end = self.binary(s, "addi", start, self.binary(s, "muli", trips, stride))
        first = [self.operand(s, s.values) for _ in "ab"]
        name, at, carried = self.name(), self.name(), [self.name(), self.name()]
        state = f"{carried[0]} = {first[0]}, {carried[1]} = {first[1]}"
        types = "(i32, i32, i32)"
        is_for = self.rng.random() < 0.6
        if is_for:
            self.lines.append(
                f"{name}:2 = scf.for {at} = {start} to {end} step {stride} "
                f"iter_args({state}) -> (i32, i32) : i32 {{"
            )
        else:
            more = self.name()
            self.lines += [
                f"{name}:3 = scf.while ({state}, {at} = {start})",
                f": {types} -> {types} {{",
                f"{more} = arith.cmpi slt, {at}, {end} : i32",
                f"scf.condition({more}) {', '.join(carried)}, {at} : i32, i32, i32",
                "} do {",
                f"^bb0({carried[0]}: i32, {carried[1]}: i32, {at}: i32):",
            ]
        body = s.nested(uniform or exits, uniform)
        body.values += [*carried, at]
        body.uniform += [at] if uniform else []
        self.block(body)
        moved = self.binary(body, "addi", carried[0], self.operand(body, body.uniform))
        following = [
            moved if self.rng.random() < 0.6 else carried[1],
            self.operand(body, body.values),
        ]
        yielded = following + (
            [] if is_for else [self.binary(body, "addi", at, stride)]
        )
        kinds = ", ".join(["i32"] * len(yielded))
        self.lines.append(f"scf.yield {', '.join(yielded)} : {kinds}")

        def step(t: Thread) -> Running:
            values = [t.values[value] for value in first]
            for position in range(t.values[start], t.values[end], t.values[stride]):
                t.values.update(zip([*carried, at], [*values, position], strict=True))
                yield from run(body.steps, t)
                values = [t.values[value] for value in following]
            t.values[f"{name}#0"], t.values[f"{name}#1"] = values

        self.effect(s, "}", step)
        s.values += [f"{name}#0", f"{name}#1"]

    def block(self, s: Scope, may_exit: bool = False) -> None:
        for _ in range(self.rng.randint(1, 4) + (4 if s.depth == 0 else 0)):
            kind = self.rng.random()
            if kind < 0.1:
                s.uniform.append(self.expression(s, s.uniform))
                s.values.append(s.uniform[-1])
            elif kind < 0.17:
                self.use_private(s)
            elif kind < 0.22:
                self.count_atomically(s)
            elif kind < 0.37 and s.together and self.has_barriers:
                self.exchange(s)
            elif kind < 0.47 and s.complete and self.has_collectives:
                self.collective(s)
            elif kind > 0.75 and s.depth < 3:
                self.rng.choice([self.branch, self.loop])(s)
            else:
                s.values.append(self.expression(s, s.values))
            if self.rng.random() < 0.5:
                self.record(s, s.values[-1])
        # Threads may part around barriers only if those that leave are done.
        if may_exit and self.has_barriers and s.depth < 3 and self.rng.random() < 0.6:
            self.rng.choice([self.branch, self.loop])(s, True)
            if self.strict:
                return
        for value in s.values[-2:]:
            self.record(s, value)
