"""Generates chains of views of a buffer, whose strides may be negative."""

import math
from dataclasses import dataclass

from expressions import Value
from host_values import join, shaped
from host_vectors import HostVectors, Position, positions
from oracle import Thread
from scalars import I1, I8, INDEX, Type


@dataclass(frozen=True)
class View(Value):
    shape: Position
    # The place of each element in the arena.
    places: dict[Position, int]

    @property
    def kind(self) -> str:
        return strided(self.type, self.shape)


def strided(t: Type, shape: Position) -> str:
    layout = f", strided<[{join('?' * len(shape))}], offset: ?>"
    return shaped("memref", "?" * len(shape), t, layout)


class HostViews(HostVectors):
    def view(self, t: Type, shape: Position, text: str, places: list[int]) -> View:
        """`text` has a $ for the view's type."""
        table = dict(zip(positions(shape), places, strict=True))
        view = View(self.fresh(t).name, t, shape, table)
        self.emit(f"{view} = {text.replace('$', view.kind)}")
        return view

    def some_view(self, t: Type, shape: Position) -> View:
        count = math.prod(shape)
        data = b"".join(t.encode(self.noise(t)) for _ in range(count))
        memref, start = self.reserve(t, shape, data)
        text = f"memref.cast {memref} : {shaped('memref', shape, t)} to $"
        return self.view(t, shape, text, [start + i * t.size for i in range(count)])

    def indices(self, numbers: list[int] | Position) -> str:
        return f"[{join([self.given(INDEX, number) for number in numbers])}]"

    def subview(self, a: View) -> View:
        steps = [self.rng.choice([1, 1, 2, -1, -1, -2]) for _ in a.shape]
        starts = [self.rng.randrange(size) for size in a.shape]
        lines = [
            range(start, size if step > 0 else -1, step)
            for start, size, step in zip(starts, a.shape, steps, strict=True)
        ]
        shape = tuple(map(len, lines))
        places = [
            a.places[tuple(map(range.__getitem__, lines, at))]
            for at in positions(shape)
        ]
        sizes: list[object] = [self.given(INDEX, size) for size in shape]
        if len(shape) > 1 and 1 in shape:
            axis = shape.index(1)
            sizes[axis], shape = 1, shape[:axis] + shape[axis + 1 :]
        box = f"{self.indices(starts)} [{join(sizes)}] {self.indices(steps)}"
        text = f"memref.subview {a}{box} : {a.kind} to $"
        return self.view(a.type, shape, text, places)

    def permute(self, a: View) -> View:
        axes = range(len(a.shape))
        order = self.rng.sample(axes, len(axes))
        shape = tuple(a.shape[axis] for axis in order)
        places = [
            a.places[tuple(at[order.index(axis)] for axis in axes)]
            for at in positions(shape)
        ]
        before, after = (join([f"d{i}" for i in each]) for each in (axes, order))
        text = f"memref.transpose {a} ({before}) -> ({after}) : {a.kind} to $"
        return self.view(a.type, shape, text, places)

    def split(self, a: View) -> View:
        rows = 2 if a.shape[0] % 2 == 0 else 1
        shape = (rows, a.shape[0] // rows, *a.shape[1:])
        groups = [[0, 1], *([axis] for axis in range(2, len(shape)))]
        text = (
            f"memref.expand_shape {a} {groups} output_shape {self.indices(shape)} "
            f": {a.kind} into $"
        )
        return self.view(a.type, shape, text, list(a.places.values()))

    def split_and_join(self, a: View) -> View:
        parts = self.split(a)
        groups = [[0, 1], *([axis] for axis in range(2, len(parts.shape)))]
        text = f"memref.collapse_shape {parts} {groups} : {parts.kind} into $"
        return self.view(a.type, a.shape, text, list(a.places.values()))

    def use_views(self, t: Type) -> Value:
        t = I8 if t == I1 or t.is_float else t
        a = self.some_view(t, self.rng.choice([(6,), (4, 3), (1, 5), (2, 1, 4)]))
        ops = [
            self.subview,
            self.subview,
            self.permute,
            self.split,
            self.split_and_join,
        ]
        for op in self.rng.choices(ops, k=self.rng.randint(1, 3)):
            a = op(a)
        axis = self.rng.randrange(len(a.shape))
        text = f"memref.dim {a}, {self.given(INDEX, axis)} : {a.kind}"
        self.record(self.define(INDEX, text, lambda: a.shape[axis]))

        other = self.some_view(t, a.shape)
        source, target = self.rng.sample([a, other], 2)
        read, written = self.rng.choices(list(a.places), k=2)
        stored, result = self.operand(t), self.fresh(t)

        def step(thread: Thread) -> None:
            arena, size = thread.memory["global"], t.size
            for at, to in target.places.items():
                arena[to : to + size] = arena[source.places[at] :][:size]
            to = a.places[written]
            arena[to : to + size] = t.encode(thread.values[stored.name])
            thread.values[result.name] = t.decode(arena[a.places[read] :][:size])

        self.emit(f"memref.copy {source}, {target} : {a.kind} to {a.kind}")
        self.emit(f"memref.store {stored}, {a}{self.indices(written)} : {a.kind}")
        self.emit(f"{result} = memref.load {a}{self.indices(read)} : {a.kind}", step)
        return result
