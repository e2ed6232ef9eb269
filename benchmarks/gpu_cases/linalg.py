"""Writes a function of `linalg` ops on tensors, as an importer would."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

BYTES = {"i8": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4, "i64": 8}


class Dynamic(int):
    """A size that the program learns only when it runs."""


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        sizes = ("?" if isinstance(size, Dynamic) else size for size in self.shape)
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{self.element}>"

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.count * BYTES[self.element]


@dataclass(frozen=True)
class Scalar:
    """A value in an op's body. Its operators are those of floats."""

    function: "Function"
    name: str
    element: str

    def lift(self, other: "Scalar | float") -> "Scalar":
        if isinstance(other, Scalar):
            return other
        return self.function.number(other, self.element)

    def apply(self, op: str, *others: "Scalar | float") -> "Scalar":
        names = ", ".join(self.lift(value).name for value in (self, *others))
        return self.function.scalar(f"{op} {names} : {self.element}", self.element)

    def to(self, element: str) -> "Scalar":
        if element == self.element:
            return self
        if "index" in (element, self.element):
            op = "index_cast"
        elif self.element[0] == "i":
            op = "extsi" if element[0] == "i" else "sitofp"
        else:
            op = "extf" if element == "f32" else "truncf"
        text = f"arith.{op} {self.name} : {self.element} to {element}"
        return self.function.scalar(text, element)

    def __add__(self, other: "Scalar | float") -> "Scalar":
        return self.apply(
            "arith.addi" if self.element[0] == "i" else "arith.addf", other
        )

    def __mul__(self, other: "Scalar | float") -> "Scalar":
        return self.apply(
            "arith.muli" if self.element[0] == "i" else "arith.mulf", other
        )

    def __sub__(self, other: "Scalar | float") -> "Scalar":
        return self.apply("arith.subf", other)

    def __truediv__(self, other: "Scalar | float") -> "Scalar":
        return self.apply("arith.divf", other)

    def max(self, other: "Scalar | float") -> "Scalar":
        return self.apply("arith.maximumf", other)


def join(tensors: Sequence[Tensor]) -> str:
    """Names and then types, as in `ins(...)` and `return`."""
    names, types = zip(*((t.name, t.type) for t in tensors), strict=True)
    return f"{', '.join(names)} : {', '.join(types)}"


def group_axes(first: int, rank: int) -> list[list[int]]:
    """A reshape's groups, if the axes from `first` on are one."""
    return [*([axis] for axis in range(first)), [*range(first, rank)]]


class Function:
    def __init__(self) -> None:
        self.inputs: list[Tensor] = []
        # For each input, the largest magnitude of its random elements.
        self.bounds: list[float] = []
        self.lines: list[str] = []

    def emit(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def scalar(self, text: str, element: str) -> Scalar:
        return Scalar(self, self.emit(text), element)

    def tensor(self, text: str, shape: Sequence[int], element: str) -> Tensor:
        """`$T` in the text stands for the result's type."""
        result = Tensor("", tuple(shape), element)
        return Tensor(self.emit(text.replace("$T", result.type)), result.shape, element)

    def input(
        self, shape: Sequence[int], element: str = "f32", bound: float = 1
    ) -> Tensor:
        self.inputs.append(Tensor(f"%x{len(self.inputs)}", tuple(shape), element))
        self.bounds.append(bound)
        return self.inputs[-1]

    def constant(self, data: bytes, shape: Sequence[int], element: str) -> Tensor:
        return self.tensor(
            f'arith.constant dense<"0x{data.hex()}"> : $T', shape, element
        )

    def number(self, value: float, element: str) -> Scalar:
        text = (
            str(int(value))
            if element[0] == "i" and math.isfinite(value)
            else f"{value:.9e}"
        )
        if math.isinf(value):
            text = "0x" + struct.pack(">e" if element == "f16" else ">f", value).hex()
        return self.scalar(f"arith.constant {text} : {element}", element)

    def size(self, x: Tensor, axis: int) -> Scalar:
        position = self.number(axis, "index")
        return self.scalar(f"tensor.dim {x.name}, {position.name} : {x.type}", "index")

    def index(self, loop: int) -> Scalar:
        return self.scalar(f"linalg.index {loop} : index", "index")

    def extract(self, x: Tensor, *indices: Scalar) -> Scalar:
        names = ", ".join(index.to("index").name for index in indices)
        return self.scalar(f"tensor.extract {x.name}[{names}] : {x.type}", x.element)

    def empty(
        self,
        sizes: Sequence[tuple[Tensor, int] | int],
        element: str,
        fill: float | None = None,
    ) -> Tensor:
        """Each size is a number, or the axis of another tensor."""
        shape, names = [], []
        for size in sizes:
            shape.append(size if isinstance(size, int) else size[0].shape[size[1]])
            if isinstance(size, tuple) and isinstance(shape[-1], Dynamic):
                names.append(self.size(*size).name)
        x = self.tensor(f"tensor.empty({', '.join(names)}) : $T", shape, element)
        if fill is None:
            return x
        value = self.number(fill, element).name
        text = f"linalg.fill ins({value} : {element}) outs({join([x])}) -> $T"
        return self.tensor(text, shape, element)

    def generic(
        self,
        spec: str,
        operands: Sequence[Tensor],
        body: Callable[..., Scalar],
        element: str | None = None,
        start: float | None = None,
        sizes: dict[str, int] | None = None,
    ) -> Tensor:
        """`spec` is as einsum's, and `sizes` has the loops that no operand has.

        The result's loops come first. A reduction begins at `start`, and its body
        gets the value so far as its last argument.
        """
        sources, _, kept = spec.partition("->")
        element = element or operands[0].element
        loops: dict[str, tuple[Tensor, int] | int] = dict(sizes or {})
        for letters, x in zip(sources.split(","), operands, strict=True):
            for axis, letter in enumerate(letters):
                loops.setdefault(letter, (x, axis))
        order = [*kept, *(letter for letter in loops if letter not in kept)]
        out = self.empty([loops[letter] for letter in kept], element, start)
        maps = ", ".join(
            f"affine_map<({', '.join(order)}) -> ({', '.join(letters)})>"
            for letters in (*sources.split(","), kept)
        )
        kinds = ", ".join('"parallel"' if x in kept else '"reduction"' for x in order)
        values = [
            Scalar(self, f"%a{i}", x.element) for i, x in enumerate((*operands, out))
        ]
        text = (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({join(operands)}) outs({join([out])}) {{\n"
            f"  ^bb0({', '.join(f'{x.name}: {x.element}' for x in values)}):"
        )
        result = self.tensor(text, out.shape, element)
        value = body(*(values[:-1] if start is None else values)).to(element)
        self.lines.append(
            f"  linalg.yield {value.name} : {element}\n  }} -> {out.type}"
        )
        return result

    def map(
        self, body: Callable[..., Scalar], *operands: Tensor, element: str | None = None
    ) -> Tensor:
        """An operand of lower rank is broadcast along the first one's outer axes."""
        loops = "abcdef"[: len(operands[0].shape)]
        sources = ",".join(loops[len(loops) - len(x.shape) :] for x in operands)
        return self.generic(f"{sources}->{loops}", operands, body, element)

    def convert(self, x: Tensor, element: str) -> Tensor:
        return x if x.element == element else self.map(lambda a: a, x, element=element)

    def spell_sizes(self, x: Tensor) -> list[str]:
        return [
            self.size(x, axis).name if isinstance(size, Dynamic) else str(size)
            for axis, size in enumerate(x.shape)
        ]

    def split_last(self, x: Tensor, sizes: Sequence[int]) -> Tensor:
        shape = [*x.shape[:-1], *sizes]
        spelled = ", ".join([*self.spell_sizes(x)[:-1], *map(str, sizes)])
        groups = group_axes(len(x.shape) - 1, len(shape))
        text = f"tensor.expand_shape {x.name} {groups} output_shape [{spelled}]"
        return self.tensor(f"{text} : {x.type} into $T", shape, x.element)

    def merge_from(self, x: Tensor, axis: int) -> Tensor:
        text = f"tensor.collapse_shape {x.name} {group_axes(axis, len(x.shape))}"
        shape = [*x.shape[:axis], math.prod(x.shape[axis:])]
        return self.tensor(f"{text} : {x.type} into $T", shape, x.element)

    def half(self, x: Tensor, which: int) -> Tensor:
        """Of the last axis."""
        *outer, length = *x.shape[:-1], x.shape[-1] // 2
        offsets, strides = [*[0] * len(outer), which * length], [1] * len(x.shape)
        sizes = ", ".join([*self.spell_sizes(x)[:-1], str(length)])
        text = f"tensor.extract_slice {x.name}{offsets} [{sizes}] {strides}"
        return self.tensor(f"{text} : {x.type} to $T", [*outer, length], x.element)

    def concat(self, a: Tensor, b: Tensor) -> Tensor:
        """Along the last axis."""
        text = f"tensor.concat dim({len(a.shape) - 1}) {a.name}, {b.name}"
        shape = [*a.shape[:-1], a.shape[-1] + b.shape[-1]]
        return self.tensor(f"{text} : ({a.type}, {b.type}) -> $T", shape, a.element)

    def text(self, results: Sequence[Tensor]) -> str:
        inputs = ", ".join(f"{x.name}: {x.type}" for x in self.inputs)
        types = ", ".join(x.type for x in results)
        head = f"func.func @main({inputs}) -> ({types}) {{"
        return "\n".join([head, *self.lines, f"  return {join(results)}", "}\n"])
