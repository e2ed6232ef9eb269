"""A program at one size, with what it is measured against."""

import enum
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .linalg import Function, Tensor

T = TypeVar("T")
# Of a peer's kernel: buffers, null pointers and `int`s.
Arguments = Sequence[Tensor | int | None]

# Of a result's largest magnitude. Sides round a narrow result apart by a few units.
TOLERANCES = {"f32": 1e-4, "f16": 4e-3, "bf16": 2e-2}


class Scale(enum.Enum):
    TINY = "tiny"  # Only to check results.
    COUNTED = "counted"  # What the stand-in runs in a few seconds.
    TIMED = "timed"  # Those, and sizes that keep a GPU busy.

    def pick(self, tiny: T, counted: Sequence[T], large: Sequence[T] = ()) -> list[T]:
        if self is Scale.TINY:
            return [tiny]
        return [*counted, *(large if self is Scale.TIMED else ())]


class Kind(enum.Enum):
    """Decides which targets apply."""

    MEMORY = enum.auto()
    PRODUCT = enum.auto()
    ATTENTION = enum.auto()
    ORDER = enum.auto()
    MODEL = enum.auto()


@dataclass(frozen=True)
class Launch:
    """A kernel of Gpu/Peers."""

    kernel: str
    grid: Sequence[int]
    threads: int
    arguments: Arguments


@dataclass
class Case:
    family: str
    sizes: str
    kind: Kind
    function: Function
    results: list[Tensor]
    # The peer writes `results`. Any other buffer that is no input is its scratch.
    peer: list[Launch] = field(default_factory=list)
    # The program's constants that the peer reads.
    constants: dict[Tensor, bytes] = field(default_factory=dict)
    # The bytes that must move, if not those of the inputs and the results.
    traffic: int = 0
    multiply_adds: int = 0
    tf32: bool = False
    # For cuBLAS: m, n, k, and 1 if the weights are [n, k].
    gemm: tuple[int, int, int, int] | None = None
    # To time the program with, besides timing it with none.
    libraries: Sequence[str] = ()
    # Whether its constants are too large to ship, so that each run makes some up.
    lacks_weights: bool = False

    @property
    def name(self) -> str:
        return f"{self.family}/{self.sizes}"

    @property
    def element(self) -> str:
        return self.function.inputs[0].element

    @property
    def tensors(self) -> list[Tensor]:
        return [*self.function.inputs, *self.constants, *self.results]

    @property
    def scratch(self) -> list[Tensor]:
        used = (x for launch in self.peer for x in launch.arguments)
        buffers = dict.fromkeys(x for x in used if isinstance(x, Tensor))
        return [x for x in buffers if x not in self.tensors]

    @property
    def least_bytes(self) -> int:
        return self.traffic or sum(x.bytes for x in self.tensors)

    @property
    def tolerance(self) -> float:
        if self.kind is Kind.MODEL:
            return 1e-3
        return 2e-3 if self.tf32 else TOLERANCES.get(self.results[0].element, 0)


def label(*sizes: int) -> str:
    return "x".join(map(str, sizes))


def blocks(count: int, each: int) -> int:
    return -(-count // each)


def scratch(name: str, count: int, element: str = "f32") -> Tensor:
    return Tensor(name, (count,), element)


def random_weights(count: int, element: str, bound: float, seed: int) -> bytes:
    """They repeat after a prime number of elements, so that they are quick to draw
    and compress well."""
    draw, period = random.Random(seed).uniform, min(count, 4093)
    numbers = (draw(-bound, bound) for _ in range(period))
    data = struct.pack(f"<{period}{'e' if element == 'f16' else 'f'}", *numbers)
    return (data * blocks(count, period))[: len(data) // period * count]
