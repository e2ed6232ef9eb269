"""Tensors whose elements are known, and the text that makes them."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from scalars import BF16, F16, F32, F64, I1, I8, I16, I32, I64, Number, Type

Shape = tuple[int, ...]
Point = Sequence[int]

# Their elements are held signed, as those of the others are.
UNSIGNED = [Type("ui8", 8), Type("ui16", 16)]
NUMBERS = [F32, F32, F32, F32, F64, F16, BF16, I8, I16, I32, I32, I64]
SIZES = [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 16, 17, 32, 33, 48, 70]
MAX_ELEMENTS = 700


class UnsuitableError(Exception):
    """The operands that a step has drawn do not suit its op."""


def need(condition: object) -> None:
    if not condition:
        raise UnsuitableError


def points(shape: Sequence[int]) -> Iterator[Point]:
    return itertools.product(*map(range, shape))


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Tensor:
    name: str
    element: Type
    shape: Shape
    # Which sizes the type hides.
    dynamic: tuple[bool, ...]
    data: list[Number]
    # It may differ in the last bits, so no other op takes it.
    is_rough: bool = False

    def __str__(self) -> str:
        return self.name

    def __getitem__(self, point: Point) -> Number:
        return self.data[self.position(point)]

    def position(self, point: Point) -> int:
        position = 0
        for index, size in zip(point, self.shape, strict=True):
            assert 0 <= index < size
            position = position * size + index
        return position

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> str:
        pairs = zip(self.shape, self.dynamic, strict=True)
        sizes = "".join("?x" if hidden else f"{size}x" for size, hidden in pairs)
        return f"tensor<{sizes}{self.element}>"


def typed(*tensors: Tensor) -> str:
    return f"{listed(tensors)} : {listed(t.type for t in tensors)}"


def tabulate(
    element: Type,
    shape: Sequence[int],
    dynamic: Sequence[bool],
    compute: Callable[[Point], Number],
) -> Tensor:
    need(math.prod(shape) <= 4 * MAX_ELEMENTS)
    data = [compute(point) for point in points(shape)]
    return Tensor("", element, tuple(shape), tuple(dynamic), data)


class Builder:
    """The body of a function that takes `inputs`, and a %zero that it cannot know."""

    def __init__(self) -> None:
        self.rng = random.Random()
        self.lines: list[str] = []
        self.inputs: list[Tensor] = []
        self.pool: list[Tensor] = []
        self._names = itertools.count()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self) -> str:
        return f"%v{next(self._names)}"

    def emit(self, text: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def define(self, tensor: Tensor, text: str) -> Tensor:
        return replace(tensor, name=self.emit(text))

    def shape(self, rank: int | None = None) -> Shape:
        rank = self.rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]) if rank is None else rank
        while True:
            shape = tuple(self.rng.choices(SIZES, k=rank))
            if math.prod(max(size, 1) for size in shape) <= MAX_ELEMENTS:
                return shape

    def hide(self, rank: int) -> tuple[bool, ...]:
        share = self.rng.choice([0, 0.5, 0.5, 1])
        return tuple(self.chance(share) for _ in range(rank))

    def number(self, t: Type, edges: float = 0.05, is_tame: bool = True) -> Number:
        """Mostly small and whole, so that sums are exact in any order."""
        if not self.chance(edges):
            return t.fit(
                float(self.rng.randint(-3, 4))
                if t.is_float
                else self.rng.randint(-5, 9)
            )
        if not t.is_float:
            return t.fit((1 << t.bits - 1) + self.rng.randint(-2, 1))
        wild = [] if is_tame else [0.1, -2.5, 6e4, 3e38, 1e-40, 1e-7]
        return t.fit(self.rng.choice([math.nan, math.inf, -math.inf, -0.0, *wild]))

    def fresh(
        self, t: Type, shape: Sequence[int], data: list[Number] | None = None
    ) -> Tensor:
        """An input or a constant."""
        count, is_constant = math.prod(shape), self.chance(0.35)
        need(count <= 4 * MAX_ELEMENTS)
        if data is None:
            edges = self.rng.choice([0, 0, 1 / (count + 1), 0.2])
            is_tame = is_constant or self.chance(0.7)
            data = [self.number(t, edges, is_tame) for _ in range(count)]
            data = data[:1] * count if self.chance(0.1) else data
        tensor = Tensor(self.name(), t, tuple(shape), self.hide(len(shape)), data)
        if not is_constant or t is I1:
            self.inputs.append(tensor)
            return tensor
        tensor = replace(tensor, dynamic=(False,) * len(shape))
        text = '"0x' + b"".join(map(t.encode, data)).hex() + '"' if data else ""
        return self.define(tensor, f"arith.constant dense<{text}> : {tensor.type}")

    def pick(self, types: Sequence[Type] = NUMBERS, rank: int | None = None) -> Tensor:
        """Prefers the latest values, which makes chains."""
        known = [t for t in self.pool if t.element in types and rank in (None, t.rank)]
        if known and self.chance(0.92):
            return known[-1] if self.chance(0.55) else self.rng.choice(known)
        self.pool.append(self.fresh(self.rng.choice(types), self.shape(rank)))
        return self.pool[-1]

    def operand(self, t: Type, shape: Sequence[int]) -> Tensor:
        known = [k for k in self.pool if (k.element, k.shape) == (t, tuple(shape))]
        return (
            self.rng.choice(known)
            if known and self.chance(0.6)
            else self.fresh(t, shape)
        )

    def cast(self, tensor: Tensor, dynamic: Sequence[bool]) -> Tensor:
        result = replace(tensor, dynamic=tuple(dynamic))
        if result.dynamic == tensor.dynamic:
            return tensor
        return self.define(result, f"tensor.cast {typed(tensor)} to {result.type}")

    def like(self, tensor: Tensor, t: Type | None = None) -> Tensor:
        return self.cast(
            self.operand(t or tensor.element, tensor.shape), tensor.dynamic
        )

    def scalar(self, t: Type, value: Number) -> str:
        return self.emit(f"arith.constant {t.literal(value)} : {t}")

    def index(self, value: int) -> str:
        """A constant, an unknown, or a size plus a constant."""
        kind = self.rng.random()
        dims = [(t, i) for t in self.pool for i in range(t.rank) if t.dynamic[i]]
        if kind < 0.2:
            return self.emit(f"arith.constant {value} : index")
        base = "%zero"
        if dims and kind < 0.7:
            same = [(t, i) for t, i in dims if t.shape[i] == value]
            tensor, axis = self.rng.choice(same or dims)
            position = self.emit(f"arith.constant {axis} : index")
            base = self.emit(f"tensor.dim {tensor}, {position} : {tensor.type}")
            value -= tensor.shape[axis]
        rest = self.emit(f"arith.constant {value} : index")
        return self.emit(f"arith.addi {base}, {rest} : index")

    def mixed(self, values: Sequence[int], dynamic: Sequence[bool]) -> str:
        pairs = zip(values, dynamic, strict=True)
        return listed(self.index(value) if hidden else value for value, hidden in pairs)

    def sizes_of(self, tensor: Tensor) -> str:
        return listed(map(self.index, itertools.compress(tensor.shape, tensor.dynamic)))

    def empty(self, t: Type, shape: Sequence[int]) -> Tensor:
        """An `outs` that is not read, which need not be a `tensor.empty`."""
        if self.chance(0.15):
            return self.operand(t, shape)
        tensor = tabulate(t, shape, self.hide(len(shape)), lambda _: None)
        return self.define(
            tensor, f"tensor.empty({self.sizes_of(tensor)}) : {tensor.type}"
        )

    def filled(self, t: Type, shape: Sequence[int], value: Number) -> Tensor:
        out = self.empty(t, shape)
        return self.define(
            replace(out, data=[value] * len(out.data)),
            f"linalg.fill ins({self.scalar(t, value)} : {t})"
            f" outs({typed(out)}) -> {out.type}",
        )
