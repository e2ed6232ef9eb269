"""Generates chains of ops on vectors of up to three dimensions.

The oracle holds a vector as a dictionary from positions to numbers.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import scalars
from expressions import Value
from host_values import HostValues, join, shaped
from oracle import Thread
from scalars import I1, INDEX, Function, Number, Type

Position = tuple[int, ...]
Elements = dict[Position, Number]
SHAPES = [(1,), (3,), (4,), (8,), (1, 3), (3, 1), (2, 2), (2, 3), (2, 1, 2), (1, 2, 3)]


@dataclass(frozen=True)
class Vector(Value):
    shape: Position

    @property
    def kind(self) -> str:
        return shaped("vector", self.shape, self.type)


def positions(shape: Sequence[int]) -> list[Position]:
    return list(itertools.product(*map(range, shape)))


def combiners(t: Type) -> dict[str, Function]:
    """The kinds of reduction whose result does not depend on the order."""
    ops = scalars.binary_ops(t)
    if t.is_float:
        return {op: get for op, get in ops.items() if op.startswith(("min", "max"))}
    del ops["subi"]
    return {op if "m" in op[0] and op != "muli" else op[:-1]: ops[op] for op in ops}


class HostVectors(HostValues):
    def vector(
        self, t: Type, shape: Sequence[int], text: str, get: Function, *operands: Value
    ) -> Vector:
        """`get` takes a position and the operands. `text` has a $ for the type."""
        result = Vector(self.fresh(t).name, t, tuple(shape))

        def step(thread: Thread) -> None:
            values = [thread.values[value.name] for value in operands]
            elements = {at: t.fit(get(at, *values)) for at in positions(shape)}
            thread.values[result.name] = elements

        self.emit(f"{result} = {text.replace('$', result.kind)}", step)
        return result

    def some_elements(self, t: Type, shape: Sequence[int]) -> Elements:
        # With one zero only, since a minimum may be either.
        return {at: self.some_number(t) + 0 for at in positions(shape)}

    def some_vector(self, t: Type, shape: Sequence[int]) -> Vector:
        elements, kind = self.some_elements(t, shape), self.rng.random()
        if kind < 0.25:
            parts = [self.given(t, number) for number in elements.values()]
            text = f"vector.from_elements {join(parts)} : $"
        elif kind < 0.4:
            data = b"".join(map(t.encode, elements.values()))
            text = f'arith.constant dense<"0x{data.hex()}"> : $'
        else:
            memref, _ = self.reserve(
                t, shape, b"".join(map(t.encode, elements.values()))
            )
            start = join(["%c0"] * len(shape))
            text = f"vector.load {memref}[{start}] : {shaped('memref', shape, t)}, $"
        return self.vector(t, shape, text, elements.get)

    def some_mask(self, shape: Sequence[int]) -> Vector:
        ends = [self.rng.randint(-1, size + 1) for size in shape]
        text = f"vector.create_mask {join([self.given(INDEX, e) for e in ends])} : $"
        return self.vector(I1, shape, text, lambda at: all(map(int.__lt__, at, ends)))

    def broadcast(self, a: Vector) -> Vector:
        added = [2] if len(a.shape) < 3 and self.rng.random() < 0.5 else []
        shape = added + [
            size if size > 1 else self.rng.randint(1, 3) for size in a.shape
        ]

        def get(at: Position, elements: Elements) -> Number:
            return elements[tuple(map(int.__mod__, at[len(added) :], a.shape))]

        return self.vector(
            a.type, shape, f"vector.broadcast {a} : {a.kind} to $", get, a
        )

    def reshape(self, a: Vector) -> Vector:
        shape, left = [], math.prod(a.shape)
        for _ in range(self.rng.randrange(3)):
            shape.append(self.rng.choice([n for n in range(1, 7) if left % n == 0]))
            left //= shape[-1]
        shape.append(left)
        source = dict(zip(positions(shape), positions(a.shape), strict=True))
        text = f"vector.shape_cast {a} : {a.kind} to $"
        return self.vector(a.type, shape, text, lambda at, a: a[source[at]], a)

    def transpose(self, a: Vector) -> Vector:
        order = self.rng.sample(range(len(a.shape)), len(a.shape))
        return self.vector(
            a.type,
            [a.shape[axis] for axis in order],
            f"vector.transpose {a}, {order} : {a.kind} to $",
            lambda at, a: a[tuple(at[order.index(i)] for i in range(len(order)))],
            a,
        )

    def some_box(self, shape: Position) -> tuple[list[int], list[int]]:
        sizes = [self.rng.randint(1, size) for size in shape]
        pairs = zip(shape, sizes, strict=True)
        return [self.rng.randint(0, whole - size) for whole, size in pairs], sizes

    def take_slice(self, a: Vector) -> Vector:
        if len(a.shape) > 1 and self.rng.random() < 0.5:
            row = self.rng.randrange(a.shape[0])
            text = f"vector.extract {a}[{row}] : $ from {a.kind}"
            return self.vector(
                a.type, a.shape[1:], text, lambda at, a: a[(row, *at)], a
            )
        offsets, sizes = self.some_box(a.shape)
        box = f"offsets = {offsets}, sizes = {sizes}, strides = {[1] * len(sizes)}"
        return self.vector(
            a.type,
            sizes,
            f"vector.extract_strided_slice {a} {{{box}}} : {a.kind} to $",
            lambda at, a: a[tuple(map(int.__add__, at, offsets))],
            a,
        )

    def put_slice(self, a: Vector) -> Vector:
        offsets, sizes = self.some_box(a.shape)
        dropped = self.rng.randrange(len(sizes))
        if is_row := dropped and self.rng.random() < 0.5:
            offsets[dropped:] = [0] * (len(sizes) - dropped)
            sizes = list(a.shape)
        part = self.some_vector(a.type, sizes[dropped:])
        if is_row:
            text = f"insert {part}, {a}{offsets[:dropped]}"
        else:
            box = f"offsets = {offsets}, strides = {[1] * len(part.shape)}"
            text = f"insert_strided_slice {part}, {a} {{{box}}}"

        def get(at: Position, part: Elements, whole: Elements) -> Number:
            inner = tuple(map(int.__sub__, at, offsets))
            is_near = not any(inner[:dropped]) and inner[dropped:] in part
            return part[inner[dropped:]] if is_near else whole[at]

        text = f"vector.{text} : {part.kind} into $"
        return self.vector(a.type, a.shape, text, get, part, a)

    def shuffle(self, a: Vector) -> Vector:
        b, rows = self.some_vector(a.type, a.shape), a.shape[0]
        if self.rng.random() < 0.3 and a.shape[-1] < 8:
            return self.vector(
                a.type,
                [*a.shape[:-1], 2 * a.shape[-1]],
                f"vector.interleave {a}, {b} : {a.kind} -> $",
                lambda at, *both: both[at[-1] % 2][(*at[:-1], at[-1] // 2)],
                *(a, b),
            )
        picks = self.rng.choices(range(2 * rows), k=self.rng.randint(1, 4))

        def get(at: Position, *both: Elements) -> Number:
            side, row = divmod(picks[at[0]], rows)
            return both[side][(row, *at[1:])]

        return self.vector(
            a.type,
            [len(picks), *a.shape[1:]],
            f"vector.shuffle {a}, {b} {picks} : {a.kind}, {b.kind}",
            get,
            *(a, b),
        )

    def masked(self, shape: Position, op: str) -> tuple[str, list[Value]]:
        """At times puts `op` under a mask, which is then one more operand."""
        if self.rng.random() < 0.5:
            return op, []
        mask = self.some_mask(shape)
        return f"vector.mask {mask} {{ {op} }} : {mask.kind} -> $", [mask]

    def reduce_axes(self, a: Vector) -> Vector:
        rank = len(a.shape)
        axes = sorted(self.rng.sample(range(rank), self.rng.randrange(rank)))
        kept = [axis for axis in range(rank) if axis not in axes]
        start = self.some_vector(a.type, [a.shape[axis] for axis in kept])
        kind, combine = self.rng.choice(list(combiners(a.type).items()))
        op = f"vector.multi_reduction <{kind}>, {a}, {start} {axes} : {a.kind} to $"
        text, mask = self.masked(a.shape, op)

        def get(at: Position, a: Elements, start: Elements, *mask: Elements) -> Number:
            line = [p for p in a if tuple(p[axis] for axis in kept) == at]
            terms = [a[p] for p in line if not mask or mask[0][p]]
            return functools.reduce(combine, terms, start[at])

        return self.vector(a.type, start.shape, text, get, a, start, *mask)

    def contract(self, a: Vector) -> Vector:
        if len(a.shape) != 2 or a.type.is_float:
            return self.transpose(a)
        (m, k), n = a.shape, self.rng.randint(1, 3)
        b, start = self.some_vector(a.type, [k, n]), self.some_vector(a.type, [m, n])
        kind, combine = self.rng.choice(list(combiners(a.type).items()))
        maps = [f"affine_map<(m, n, k) -> ({join(at)})>" for at in ("mk", "kn", "mn")]
        op = (
            f"vector.contract {{indexing_maps = [{join(maps)}], iterator_types = "
            f'["parallel", "parallel", "reduction"], kind = #vector.kind<{kind}>}} '
            f"{a}, {b}, {start} : {a.kind}, {b.kind} into $"
        )
        text, mask = self.masked((m, n, k), op)
        fit = a.type.fit

        def get(at: Position, a: Elements, b: Elements, *rest: Elements) -> Number:
            inner = [i for i in range(k) if not mask or rest[1][(*at, i)]]
            terms = [fit(a[at[0], i] * b[i, at[1]]) for i in inner]
            return functools.reduce(combine, terms, rest[0][at])

        return self.vector(a.type, start.shape, text, get, a, b, start, *mask)

    def transfer(self, t: Type, shape: Position) -> Vector:
        """Reads with the axes in any order, and past the end."""
        sizes = [self.rng.randint(1, 4) for _ in shape]
        elements = self.some_elements(t, sizes)
        memref, _ = self.reserve(t, sizes, b"".join(map(t.encode, elements.values())))
        starts = [self.rng.randint(0, size) for size in sizes]
        order = self.rng.sample(range(len(shape)), len(shape))
        padding = self.some_number(t) + 0
        dims = [f"d{axis}" for axis in range(len(shape))]
        kind = shaped("memref", sizes, t)
        text = (
            f"vector.transfer_read {memref}"
            f"[{join([self.given(INDEX, start) for start in starts])}], "
            f"{self.given(t, padding)} {{permutation_map = affine_map<({join(dims)}) "
            f"-> ({join([dims[i] for i in order])})>}} : {kind}, $"
        )

        def get(at: Position) -> Number:
            source = (start + at[order.index(i)] for i, start in enumerate(starts))
            return elements.get(tuple(source), padding)

        return self.vector(t, shape, text, get)

    def element(self, a: Vector, at: Position) -> Value:
        text = f"vector.extract {a}{list(at)} : {a.type} from {a.kind}"
        return self.define(a.type, text, lambda a: a[at], a)

    def reduce_all(self, a: Vector) -> Value:
        t = a.type
        kind, combine = self.rng.choice(list(combiners(t).items()))
        first = self.some_number(t) + 0
        start = self.given(t, first)
        if len(a.shape) == 1:
            op = f"vector.reduction <{kind}>, {a}, {start} : {a.kind} into $"
        else:
            axes = list(range(len(a.shape)))
            op = f"vector.multi_reduction <{kind}>, {a}, {start} {axes} : {a.kind} to $"
        text, mask = self.masked(a.shape, op)

        def get(a: Elements, *mask: Elements) -> Number:
            terms = [a[at] for at in a if not mask or mask[0][at]]
            return functools.reduce(combine, terms, first)

        return self.define(t, text.replace("$", str(t)), get, a, *mask)

    def vector_ops(self, t: Type) -> Value:
        t, shape = scalars.I8 if t == I1 else t, self.rng.choice(SHAPES)
        a = (self.transfer if self.rng.random() < 0.25 else self.some_vector)(t, shape)
        ops: list[Callable[[Vector], Vector]] = [
            *(self.broadcast, self.reshape, self.transpose, self.take_slice),
            *(self.put_slice, self.shuffle, self.reduce_axes, self.contract),
        ]
        for op in self.rng.choices(ops, k=self.rng.randint(1, 4)):
            a = op(a) if math.prod(a.shape) <= 24 else self.take_slice(a)
        everywhere = positions(a.shape)
        for at in self.rng.sample(everywhere, min(3, len(everywhere))):
            self.record(self.element(a, at))
        return self.reduce_all(a)
