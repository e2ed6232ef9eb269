"""Generates a kernel's statements and its control flow.

A statement gives one value, and draws from a generator that is seeded by its path
in the tree. So putting a constant in the place of one changes no other.
"""

import contextlib
import random
from collections.abc import Iterator

from expressions import Scope, Value
from layouts import Layouts
from oracle import Running, Step, Thread, run
from scalars import I1, INDEX, Type

MAX_DEPTH = 3


class Statements(Layouts):
    def generate(self, seed: int, dropped: frozenset[str], strict: bool) -> None:
        """If `strict`, a thread that skips a barrier does nothing more."""
        self.seed, self.dropped, self.strict = seed, dropped, strict
        self.paths: list[str] = []
        self.has_barriers = self.rng.random() < 0.5
        self.has_collectives = self.rng.random() < 0.3
        self.block("", self.rng.randint(2, 4), may_exit=True)

    @contextlib.contextmanager
    def part(self, path: str) -> Iterator[bool]:
        """Yields whether the part at `path` is wanted."""
        outer, self.rng = self.rng, random.Random(f"{self.seed} {path}")
        if path not in self.dropped:
            self.paths.append(path)
        yield path not in self.dropped
        self.rng = outer

    @contextlib.contextmanager
    def region(self, together: bool, complete: bool) -> Iterator[Scope]:
        outer = self.scope
        self.scope = Scope(
            list(outer.values),
            list(outer.uniform),
            outer.depth + 1,
            outer.together and together,
            outer.complete and complete,
        )
        yield self.scope
        self.scope = outer

    def branch(self, t: Type, path: str, exits: bool = False) -> Value:
        """As an `scf.if`, an `scf.index_switch`, or blocks of `cf`."""
        uniform = not exits and self.rng.random() < 0.25
        result, style = self.fresh(t), self.rng.random()
        if style < 0.12 and not exits:
            test = self.index(4, uniform)
            self.emit(f"{result} = scf.index_switch {test} -> {t}")
            openings, cases = ["case 0 {", "} case 2 {", "} default {"], [0, 2]
        elif style < 0.25:
            test = self.condition(uniform)
            self.emit(f"{result} = scf.execute_region -> {t} {{")
            self.emit(f"  cf.cond_br {test}, ^yes, ^no")
            openings, cases = ["^yes:", "^no:"], [I1.fit(1)]
        else:
            test = self.condition(uniform)
            openings = [f"{result} = scf.if {test} -> {t} {{", "} else {"]
            cases = [I1.fit(1)]
        staying = self.rng.randrange(len(openings))
        sides: list[tuple[list[Step], Value]] = []
        for i, opening in enumerate(openings):
            self.emit(opening)
            stays = exits and i == staying
            with self.region(uniform or stays, uniform) as side:
                count = (
                    self.rng.randint(1, 2) if i == staying else self.rng.randrange(2)
                )
                self.block(f"{path}.{i}", count, stays)
                sides.append((side.steps, self.operand(t)))
                self.emit(f"scf.yield {sides[-1][1]} : {t}")

        def step(thread: Thread) -> Running:
            case = thread.values[test.name]
            steps, given = sides[cases.index(case) if case in cases else -1]
            yield from run(steps, thread)
            thread.values[result.name] = thread.values[given.name]

        self.emit("}", step)
        return result

    def gather_stragglers(self, t: Type, path: str) -> Value:
        """Under a branch, a warp op after a loop that lanes leave one by one."""
        period = self.rng.choice([3, 5, 32])
        place = self.binary("remui", self.position, period)
        bound = self.constant(INDEX, self.rng.randint(2, period - 1))
        test, result = self.compare("ult", place, bound), self.fresh(t)
        other = self.operand(t)
        self.emit(f"{result} = scf.if {test} -> {t} {{")
        with self.region(False, False) as side:
            turns = self.binary("addi", self.position, self.opaque(1))
            late = self.loop(t, path, turns=turns)
            side.values[:] = [late]
            given = self.collective(t)
            self.emit(f"scf.yield {given} : {t}")
        self.emit("} else {")
        self.emit(f"  scf.yield {other} : {t}")

        def step(thread: Thread) -> Running:
            values = thread.values
            if values[test.name]:
                yield from run(side.steps, thread)
            values[result.name] = values[(given if values[test.name] else other).name]

        self.emit("}", step)
        return result

    def loop(
        self, t: Type, path: str, exits: bool = False, turns: Value | None = None
    ) -> Value:
        """An `scf.for`, or an `scf.while` that may also end on what it carries.

        If there is `turns`, its low bits give each thread's number of turns.
        """
        uniform = not exits and not turns and self.rng.random() < 0.45
        start = self.below(self.counter(uniform), 1000)
        count = start.type
        stride = self.constant(count, self.rng.choice([1, 1, 2, 40]))
        turns = self.convert(turns, count) if turns else self.operand(count, uniform)
        trips = self.binary("andi", turns, 3)
        end = self.binary("addi", start, self.binary("muli", trips, stride))
        first = [self.operand(t), self.operand(self.rng.choice([t, count]))]
        at, carried = self.fresh(count), [self.fresh(value.type) for value in first]
        name, site = self.fresh(t).name, self.number()
        state = f"{carried[0]} = {first[0]}, {carried[1]} = {first[1]}"
        types = f"{t}, {first[1].type}"
        is_for = self.rng.random() < 0.6
        if is_for:
            suffix = "" if count == INDEX else f" : {count}"
            self.emit(
                f"{name}:2 = scf.for {at} = {start} to {end} step {stride} "
                f"iter_args({state}) -> ({types}){suffix} {{"
            )
        else:
            types += f", {count}"
            self.emit(
                f"{name}:3 = scf.while ({state}, {at} = {start}) "
                f": ({types}) -> ({types}) {{"
            )
        with self.region(False, False) as head:
            if not is_for:
                more = self.compare("slt", at, end)
                if not uniform and self.rng.random() < 0.4:
                    head.values += [at, *carried]
                    more = self.binary("andi", more, self.condition())
                passed = f"{carried[0]}, {carried[1]}, {at}"
                self.emit(f"scf.condition({more}) {passed} : {types}")
        if not is_for:
            self.emit("} do {")
            self.emit(f"^bb0({', '.join(f'{v}: {v.type}' for v in [*carried, at])}):")
        with self.region(uniform or exits, uniform) as body:
            body.values += [*carried, at]
            body.uniform += [at] if uniform else []
            self.block(path, self.rng.randint(1, 2))
            op = "addf" if t.is_float else "addi"
            moving = self.rng.random() < 0.5
            if uniform and self.rng.random() < 0.5:
                # As in a matrix product, every row of the block reads the same.
                row = self.convert(self.binary("andi", at, 3), INDEX)
                column = self.binary("addi", Value("%tx", INDEX), row)
                term = self.load(self.make_global(t, [self.threads + 3]), column)
            else:
                term = self.operand(t, moving)
            following = [
                self.binary(op, carried[0], term),
                self.convert(self.rng.choice([carried[0], self.pick()]), first[1].type),
            ]
            yielded = following + ([] if is_for else [self.binary("addi", at, stride)])
            self.emit(f"scf.yield {', '.join(map(str, yielded))} : {types}")
        results = [Value(f"{name}#{i}", value.type) for i, value in enumerate(first)]

        def step(thread: Thread) -> Running:
            values = thread.values

            def assign(targets: list[Value], sources: list[Value]) -> None:
                pairs = zip(targets, sources, strict=True)
                values.update({to.name: values[source.name] for to, source in pairs})

            assign(carried, first)
            for i in range(values[start.name], values[end.name], values[stride.name]):
                values[at.name] = i
                yield from run(head.steps, thread)
                if not is_for and not values[more.name]:
                    break
                thread.loops += [site, i - values[start.name]]
                yield from run(body.steps, thread)
                del thread.loops[-2:]
                assign(carried, following)
            assign(results, carried)

        self.emit("}", step)
        if self.rng.random() < 0.5 and not (exits and self.strict):
            op = "subf" if t.is_float else "subi"
            return self.binary(op, results[0], self.convert(results[1], t))
        return results[0]

    def rare_statement(self, t: Type, path: str) -> Value:
        """The shapes that go wrong on a GPU, and seldom come about by chance."""
        s, kind = self.scope, self.rng.random()
        if kind < 0.3 and s.depth < MAX_DEPTH - 1:
            return self.gather_stragglers(t, path)
        if kind < 0.6 and s.together and self.has_barriers:
            return self.use_packed(t, "workgroup")
        if kind < 0.8:
            return self.use_packed(t, "private")
        return self.use_reversed(t)

    def statement(self, t: Type, path: str, uniform: bool) -> Value:
        s, kind = self.scope, self.rng.random()
        if kind < 0.15 or (uniform and kind < 0.4):
            return self.read_input(t, uniform)
        if uniform:
            return self.arithmetic(t, uniform)
        if kind < 0.2:
            return self.use_private(t)
        if self.rng.random() < 0.15:
            return self.rare_statement(t, path)
        if kind < 0.27:
            return self.count_globally(t)
        if kind < 0.3 and t != I1:
            return self.use_vector(t)
        if 0.3 <= kind < 0.55 and s.together and self.has_barriers:
            return self.exchange(t) if kind < 0.49 else self.count_in_block(t)
        if 0.5 <= kind < 0.75 and self.has_collectives:
            return self.collective(t)
        if kind > 0.72 + 0.06 * s.depth and s.depth < MAX_DEPTH:
            return self.rng.choice([self.branch, self.loop])(t, path)
        return self.arithmetic(t, uniform)

    def block(self, prefix: str, count: int, may_exit: bool = False) -> None:
        s = self.scope
        for i in range(count):
            with self.part(path := f"{prefix}/{i}") as wanted:
                t, uniform = self.rng.choice(self.types), self.rng.random() < 0.08
                value = (
                    self.statement(t, path, uniform) if wanted else self.constant(t, 1)
                )
            s.values.append(value)
            s.uniform += [value] if uniform else []
            with self.part(f"{path} record") as wanted:
                if wanted and (s.depth == 0 or self.rng.random() < 0.3):
                    self.record(value)

        # Threads may part around barriers only if those that leave are done.
        with self.part(path := f"{prefix}/exit") as wanted:
            may_exit &= wanted and self.has_barriers and s.depth < MAX_DEPTH - 1
            if may_exit and self.rng.random() < 0.35:
                t = self.rng.choice(self.types)
                value = self.rng.choice([self.branch, self.loop])(t, path, True)
                if not self.strict:
                    self.record(value)
