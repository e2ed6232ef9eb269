"""Generates shuffles and reductions."""

import functools
from collections.abc import Callable

import scalars
from expressions import Value
from memory import Memory
from oracle import WARP, Running, Thread, Wait
from scalars import I1, I32, I64, INDEX, Number, Type

REDUCTIONS = {
    **{op: op + "i" for op in ("add", "mul", "and", "or", "xor")},
    **{op: op for op in ("minsi", "maxsi", "minui", "maxui")},
}
SOURCES: dict[str, Callable[[int, int], int]] = {
    "xor": lambda lane, offset: lane ^ offset,
    "up": lambda lane, offset: lane - offset,
    "down": lambda lane, offset: lane + offset,
    "idx": lambda lane, offset: offset,
}


class Collectives(Memory):
    def collective(self, t: Type) -> Value:
        own = I64 if t == INDEX else t
        if self.scope.complete and self.rng.random() < 0.55:
            return self.convert(self.shuffle(own), t)
        if self.rng.random() < 0.15:
            return self.convert(self.broadcast_first(own), t)
        return self.convert(self.reduce(own), t)

    def broadcast_first(self, t: Type) -> Value:
        """From the lowest lane that comes here."""
        value, result, site = self.operand(t), self.fresh(t), self.number()

        def answer(own: int, values: dict[int, Number]) -> Number:
            return values[min(n for n in values if n // WARP == own // WARP)]

        def step(thread: Thread) -> Running:
            values = thread.values
            values[result.name] = yield Wait(site, answer, values[value.name])

        text = f"gpu.subgroup_broadcast {value}, first_active_lane : {t}"
        self.emit(f"{result} = {text}", step)
        return result

    def reduce(self, t: Type) -> Value:
        """Over the threads that come here."""
        if not t.is_float:
            kind, op = self.rng.choice(list(REDUCTIONS.items()))
            value = self.operand(t)
        elif t.bits >= 32 and self.rng.random() < 0.5:
            kind, op, value = "add", "addf", self.summand(t)
        else:
            kind = op = self.rng.choice(["minimumf", "maximumf"])
            value = self.operand(t)
        if self.scope.together and self.rng.random() < 0.35:
            size, stride = self.threads, 1
            text = f"gpu.all_reduce {kind} {value} {{}}"
        else:
            size, stride = self.rng.choice([(32, 1), (32, 1), (8, 1), (4, 4), (2, 16)])
            text = f"gpu.subgroup_reduce {kind} {value} "
            text += f"cluster(size = {size}, stride = {stride})"
        result, site, get = self.fresh(t), self.number(), scalars.binary_ops(t)[op]
        known: dict[int, tuple[object, Number]] = {}

        def answer(own: int, values: dict[int, Number]) -> Number:
            first = own - own // stride % size * stride
            if first not in known or known[first][0] is not values:
                members = range(first, first + size * stride, stride)
                terms = [values[member] for member in members if member in values]
                total = functools.reduce(lambda a, b: t.fit(get(a, b)), terms)
                known[first] = values, total
            return known[first][1]

        def step(thread: Thread) -> Running:
            values = thread.values
            values[result.name] = yield Wait(site, answer, values[value.name])

        self.emit(f"{result} = {text} : ({t}) -> {t}", step)
        return result

    def shuffle(self, t: Type) -> Value:
        """A lane whose source is out of range keeps its value."""
        value, width = self.operand(t), self.constant(I32, WARP)
        result, valid = self.fresh(t), self.fresh(I1)
        mode = self.rng.choice(list(SOURCES))
        source = SOURCES[mode]
        if self.rng.random() < 0.6:
            offset = self.constant(I32, self.rng.choice([1, 2, 5, 16, 31]))
        else:
            offset = self.below(self.operand(I32, self.rng.random() < 0.5), WARP)
        if self.threads % WARP:
            # The last warp is narrower.
            first = self.binary("andi", self.convert(self.position, I32), -WARP)
            left = self.binary("subi", self.constant(I32, self.threads), first)
            width = self.binary("minsi", left, width)
        text = f"{result}, {valid} = gpu.shuffle {mode} {value}, {offset}, {width}"
        if self.threads % WARP == 0 and self.rng.random() < 0.3:
            by = self.rng.randrange(WARP)
            offset = self.constant(I32, by)
            if self.rng.random() < 0.5:
                text = f"{result}, {valid} = gpu.rotate {value}, {by}, {WARP}"
                source = lambda lane, by: (lane + by) % WARP  # noqa: E731
            else:
                valid, source = self.constant(I1, 1), SOURCES["idx"]
                text = f"{result} = gpu.subgroup_broadcast {value}, "
                text += f"specific_lane {offset}"
        site = self.number()

        def step(thread: Thread) -> Running:
            values, lane = thread.values, thread.number % WARP
            other = source(lane, values[offset.name])
            inside = 0 <= other < values[width.name]
            distance = other - lane if inside else 0
            values[valid.name] = I1.fit(inside)
            values[result.name] = yield Wait(
                site, lambda own, given: given[own + distance], values[value.name]
            )

        self.emit(f"{text} : {t}", step)
        if self.rng.random() < 0.3:
            return self.select(valid, result, self.some_constant(t))
        return result
