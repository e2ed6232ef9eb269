"""A seed's program of host code: its control flow, and what the oracle makes of it.

The same statements also stand next to a TOSA op, or in a kernel of one thread, since
each place has its own lowering.
"""

import contextlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from batches import Program
from expressions import Scope, Value
from host_values import edge_values, join
from host_views import HostViews
from oracle import Step, Thread
from scalars import I8, I16, I32, I64, INDEX, TYPES, Type

MAX_DEPTH = 2
LAUNCH = (
    "gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) "
    "threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {"
)


def run(steps: list[Step], thread: Thread) -> None:
    for step in steps:
        step(thread)


def assign(thread: Thread, targets: list[Value], sources: list[Value]) -> None:
    pairs = zip(targets, sources, strict=True)
    thread.values |= {to.name: thread.values[source.name] for to, source in pairs}


def types_of(values: list[Value]) -> str:
    return join([value.type for value in values])


def bind(names: list[Value], values: list[Value]) -> str:
    return join([f"{a} = {b}" for a, b in zip(names, values, strict=True)])


class HostStatements(HostViews):
    def __init__(self, seed: int, dropped: frozenset[str]) -> None:
        rng = random.Random(f"host {seed}")
        super().__init__(rng, [rng.choice([I32, INDEX]), *rng.sample(TYPES, 2)])
        self.seed, self.dropped = seed, dropped
        self.paths: list[str] = []
        self.place = rng.choice(["host", "host", "tensors", "kernel"])

    @contextlib.contextmanager
    def region(self, *arguments: Value) -> Iterator[list[Step]]:
        outer = self.scope
        values = [*outer.values, *arguments]
        self.scope = Scope(values, values, outer.depth + 1)
        yield self.scope.steps
        self.scope = outer

    def copies(self, values: list[Value]) -> list[Value]:
        return [self.fresh(value.type) for value in values]

    def some_values(self) -> list[Value]:
        """Up to nine, of which some are the same."""
        values: list[Value] = []
        for _ in range(self.rng.choice([1, 2, 3, 5, 9])):
            is_new = not values or self.rng.random() < 0.7
            t = self.rng.choice(self.types)
            values.append(self.operand(t) if is_new else self.rng.choice(values))
        return values

    def pass_on(self, like: list[Value], pool: list[Value]) -> list[Value]:
        """Values of those types: new ones, or any from `pool` in any order."""
        chosen = []
        for t in (value.type for value in like):
            fitting = [value for value in pool if value.type == t]
            is_old = fitting and self.rng.random() < 0.6
            chosen.append(
                self.rng.choice(fitting) if is_old else self.arithmetic(t, False)
            )
        return chosen

    def branch(self, path: str, test: Value | None = None) -> list[Value]:
        outer, style = self.some_values(), 1 if test else self.rng.random()
        results, types = self.copies(outer), types_of(outer)
        if style < 0.2:
            test, cases = self.operand(INDEX), self.rng.sample([0, -1, 2, 2**32 + 3], 2)
            self.emit(f"{join(results)} = scf.index_switch {test} -> {types}")
            openings = [f"case {cases[0]} {{", f"}} case {cases[1]} {{", "} default {"]
        elif style < 0.4:
            test, cases, openings = self.condition(), [-1], ["^yes:", "^no:"]
            self.emit(f"{join(results)} = scf.execute_region -> ({types}) {{")
            self.emit(f"  cf.cond_br {test}, ^yes, ^no")
        else:
            test, cases = test or self.condition(), [-1]
            openings = [f"{join(results)} = scf.if {test} -> ({types}) {{", "} else {"]
        sides = []
        for i, opening in enumerate(openings):
            self.emit(opening)
            with self.region() as steps:
                self.block(f"{path}.{i}", self.rng.randrange(2))
                sides.append((steps, given := self.pass_on(outer, outer)))
                self.emit(f"scf.yield {join(given)} : {types}")

        def step(thread: Thread) -> None:
            case = thread.values[test.name]
            steps, given = sides[cases.index(case) if case in cases else -1]
            run(steps, thread)
            assign(thread, results, given)

        self.emit("}", step)
        return results

    def some_range(self, t: Type, unsigned: bool) -> range:
        """Up to three turns, which may end anywhere."""
        least = 0 if unsigned else -(1 << (t.bits - 1))
        most = least + (1 << t.bits) - 1
        start = self.rng.choice([least, most - 5, most - 130, 0, 3])
        stride = self.rng.choice([1, 2, 100, (1 << (t.bits - 1)) - 1])
        if self.place == "kernel" and t.bits == 64:
            start, stride = self.rng.choice([least, 0, 3]), min(stride, 1000)
        end = start + stride * self.rng.randint(-1, 2) + self.rng.choice([0, 1, stride])
        return range(start, max(least, min(end, most)), stride)

    def counted_loop(self, path: str) -> list[Value]:
        first, style = self.some_values(), self.rng.random()
        carried, results, types = (
            self.copies(first),
            self.copies(first),
            types_of(first),
        )
        state = f"iter_args({bind(carried, first)}) -> ({types})"
        if style < 0.25:
            dialect, at = "affine", self.fresh(INDEX)
            turns = range(*(self.rng.randint(*to) for to in [(-3, 1), (-2, 4), (1, 3)]))
            head = f"affine.for {at} = {turns.start} to {turns.stop} step {turns.step}"
        else:
            t = self.rng.choice([INDEX, INDEX, I8, I16, I32, I64])
            dialect, at, turns = "scf", self.fresh(t), self.some_range(t, style < 0.45)
            a, b, c = (self.given(t, n) for n in (turns.start, turns.stop, turns.step))
            head = f"scf.for {'unsigned ' * (style < 0.45)}{at} = {a} to {b} step {c}"
            state += "" if t == INDEX else f" : {t}"
        self.emit(f"{join(results)} = {head} {state} {{")
        with self.region(*carried, at) as steps:
            self.block(path, self.rng.randrange(3))
            following = self.pass_on(carried, carried + first)
            self.emit(f"{dialect}.yield {join(following)} : {types}")

        def step(thread: Thread) -> None:
            assign(thread, carried, first)
            for turn in turns:
                thread.values[at.name] = at.type.fit(turn)
                run(steps, thread)
                assign(thread, carried, following)
            assign(thread, results, carried)

        self.emit("}", step)
        return results

    def while_loop(self, path: str) -> list[Value]:
        """Its condition passes on other values than it is given, some of them twice."""
        first = [self.given(I32, self.rng.randrange(4)), *self.some_values()]
        before, opening = self.copies(first), len(self.lines)
        with self.region(*before) as head:
            more = self.compare("sgt", before[0], self.constant(I32, 0))
            pool = [*before, more]
            if self.rng.random() < 0.5:
                pool += self.branch(f"{path}.head", more) * 3
            passed = [before[0], *self.rng.choices(pool, k=self.rng.randint(1, 8))]
            self.emit(f"scf.condition({more}) {join(passed)} : {types_of(passed)}")
        after, results = self.copies(passed), self.copies(passed)
        self.lines.insert(
            opening,
            f"{'  ' * self.scope.depth}{join(results)} = scf.while "
            f"({bind(before, first)}) : ({types_of(first)}) -> ({types_of(passed)}) {{",
        )
        self.emit("} do {")
        self.emit(f"^bb0({join([f'{value}: {value.type}' for value in after])}):")
        with self.region(*after) as body:
            self.block(path, self.rng.randrange(2))
            following = self.pass_on(first[1:], after + first)
            following.insert(0, self.binary("subi", after[0], 1))
            self.emit(f"scf.yield {join(following)} : {types_of(first)}")

        def step(thread: Thread) -> None:
            assign(thread, before, first)
            run(head, thread)
            while thread.values[more.name]:
                assign(thread, after, passed)
                run(body, thread)
                assign(thread, before, following)
                run(head, thread)
            assign(thread, results, passed)

        self.emit("}", step)
        return results

    def statement(self, path: str) -> list[Value]:
        t = self.rng.choice(self.types)
        if self.scope.depth < MAX_DEPTH and self.rng.random() < 0.3:
            kinds = [self.branch, self.counted_loop, self.while_loop]
            return self.rng.choice(kinds)(path)
        makers: list[Callable[[], Value]] = [
            *[lambda: self.arithmetic(t, False), lambda: self.vector_ops(t)] * 2,
            lambda: self.convert(self.convert(self.pick(), self.rng.choice(TYPES)), t),
            lambda: self.wide_arithmetic(t),
            lambda: self.use_views(t),
            *(self.index_op, self.affine_op, self.relinearize, self.complex_ops),
        ]
        return [self.rng.choice(makers)()]

    def block(self, prefix: str, count: int) -> None:
        """Each statement has its own generator, so that any can be dropped."""
        outer = self.rng
        for path in (f"{prefix}/{i}" for i in range(count)):
            if path in self.dropped:
                continue
            self.paths.append(path)
            self.rng = random.Random(f"host {self.seed} {path}")
            values = self.statement(path)
            self.scope.values += values
            for value in values:
                if len(values) == 1 or self.rng.random() < 0.7:
                    self.record(value)
        self.rng = outer

    def generate(self) -> list[str]:
        inputs = [
            self.given(t, self.rng.choice(edge_values(t))) for t in self.types * 2
        ]
        self.scope.values = self.scope.uniform = inputs
        self.block("", self.rng.randint(2, 4))
        if self.place == "kernel":
            return [LAUNCH, *self.lines, "gpu.terminator", "}"]
        if self.place == "tensors":
            a, whole = self.operand(I32), self.fresh(I32)
            self.emit(f"{whole}.in = tensor.from_elements {a} : tensor<1xi32>")
            kind = "(tensor<1xi32>) -> tensor<1xi32>"
            self.emit(f"{whole} = tosa.bitwise_not {whole}.in : {kind}")
            text = f"tensor.extract {whole}[%c0] : tensor<1xi32>"
            self.record(self.define(I32, text, lambda a: ~a, a))
        return self.lines


@dataclass(frozen=True)
class HostProgram(Program):
    dropped: frozenset[str]
    paths: list[str]

    def simplifications(self) -> list[Callable[[], Program]]:
        paths = sorted(self.paths, key=lambda path: path.count("/"))
        return [partial(make_program, self.seed, self.dropped | {p}) for p in paths]


def make_program(seed: int, dropped: frozenset[str]) -> Program:
    host = HostStatements(seed, dropped)
    statements = host.generate()
    body = [f"%c{i} = arith.constant {i} : index" for i in range(2)]
    lines = [
        f"func.func private @seed{seed}(%arena: memref<?xi8>, %base: index)",
        "    attributes {no_inline} {",
        *(f"  {line}" for line in [*body, *host.views, *statements, "return"]),
        "}\n",
    ]
    arena = bytearray(host.arena)
    run(host.scope.steps, Thread(0, dict(host.constants), {"global": arena}))
    before, after = bytes(host.arena), bytes(arena)
    return HostProgram(seed, "\n".join(lines), before, after, dropped, host.paths)


def generate(seed: int, flags: list[str]) -> Program:
    return make_program(seed, frozenset())
