"""Tensors, and the ops that define one element by element."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import scalars
from .code import I64, Array, DType, Refusal, current, element_type
from .scalars import Number, Scalar, constant, require, scalar, variable, wide

Index: TypeAlias = list[Scalar]
Shape: TypeAlias = list[Scalar]
Sizes: TypeAlias = list[Scalar | None]
"""A shape, with None for a size that is not known yet."""

MAX_LISTED = 32
"""So many elements are computed one by one, which keeps shapes out of kernels."""
MISMATCH = "the inputs' sizes do not match"


def shaped(element: str, shape: Sequence[Scalar | None]) -> str:
    sizes = ["?" if n is None or n.value is None else str(n.value) for n in shape]
    return f"tensor<{'x'.join([*sizes, element])}>"


def tensor_type(dtype: DType, shape: Sequence[Scalar | None]) -> str:
    return shaped(element_type(dtype), shape)


def static(shape: Sequence[Scalar]) -> list[int] | None:
    sizes = [size.value for size in shape]
    return None if None in sizes else sizes


class Tensor:
    def __init__(
        self, dtype: DType, shape: Shape, name: str = "", known: Array | None = None
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.known = known
        """Its elements, if they are constants or a few `Scalar`s."""
        self._name = name

    @staticmethod
    def of(array: Array) -> "Tensor":
        if array.dtype.kind == "O":
            element_type(array.dtype)
        return Tensor(array.dtype, [*map(constant, array.shape)], known=array)

    @staticmethod
    def listing(
        items: Sequence[Scalar], sizes: Sequence[int] | None = None, dtype: DType = I64
    ) -> "Tensor":
        sizes = [len(items)] if sizes is None else sizes
        if all(item.value is not None for item in items):
            return Tensor.of(np.array([x.value for x in items], dtype).reshape(sizes))
        known = np.empty(len(items), object)
        known[:] = items
        return Tensor(dtype, [*map(constant, sizes)], known=known.reshape(sizes))

    @staticmethod
    def measure(
        name: str,
        dtype: DType,
        shape: Sequence[Scalar | None],
        labels: Sequence[str] = (),
        element: str = "",
    ) -> "Tensor":
        """A value of the function, which is asked for each size that is None."""
        code, sizes = current.get(), []
        type = shaped(element or element_type(dtype), shape)
        for axis, size in enumerate(shape):
            if size is None:
                extent = code.value(
                    f"tensor.dim {name}, {constant(axis).index} : {type}"
                )
                (number,) = code.emit(f"arith.index_cast {extent} : index to i64", 1)
                size = scalars.dimension(number, labels[axis] if labels else None)
            sizes.append(size)
        return Tensor(dtype, sizes, name)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> str:
        return tensor_type(self.dtype, self.shape)

    @property
    def constant(self) -> Array | None:
        return None if self.known is None or self.known.dtype == object else self.known

    @property
    def name(self) -> str:
        code = current.get()
        if self._name or self.known is None:
            return self._name
        if self.constant is not None:
            self._name = code.dense(self.constant, self.type)
            return self._name
        with code.outside_kernel():
            names = ", ".join(item.name for item in self.known.flat)
            return code.value(f"tensor.from_elements {names} : {self.type}")

    def name_as(self, shape: Sequence[Scalar | None]) -> str:
        """Its value under a type in which other sizes are static."""
        type = tensor_type(self.dtype, shape)
        if type == self.type:
            return self.name
        return current.get().value(f"tensor.cast {self.name} : {self.type} to {type}")

    def __getitem__(self, numbers: Sequence[Number]) -> Scalar:
        index = [*map(scalar, numbers)]
        if len(index) != self.rank:
            raise Refusal(f"an input has rank {self.rank}, not {len(index)}")
        for i, size in zip(index, self.shape, strict=True):
            if i.value is not None and size.value is not None:
                require(0 <= i.value < size.value, "an index is out of bounds")
        if self.known is not None and (position := static(index)) is not None:
            item = self.known[tuple(position)]
            return item if isinstance(item, Scalar) else constant(item, self.dtype)
        kernel = current.get().kernel
        if kernel and (element := kernel.read(self, index)) is not None:
            assert isinstance(element, Scalar)
            return element
        where = f"{self.name}[{', '.join(i.index for i in index)}]"
        return scalars.result(f"tensor.extract {where} : {self.type}", self.dtype)

    def items(self) -> list[Scalar]:
        return [self[index] for index in np.ndindex(*map(int, self.shape))]

    def item(self) -> Scalar:
        return conform(self, [1] * self.rank)[[0] * self.rank]

    def integers(self) -> list[Scalar]:
        return [item.to(I64) for item in self.items()]


def conform(x: Tensor, sizes: Sequence[Number]) -> Tensor:
    """`x`, whose sizes must be these."""
    shape = [*map(scalar, sizes)]
    if len(shape) != x.rank:
        raise Refusal(f"an input has rank {x.rank}, not {len(shape)}")
    if shape == x.shape:
        return x
    for own, size in zip(x.shape, shape, strict=True):
        require(own.eq(size), MISMATCH)
    return Tensor(x.dtype, shape, x.name_as(shape))


def empty(dtype: DType, shape: Shape) -> Tensor:
    sizes = ", ".join(size.index for size in shape if size.value is None)
    op = f"tensor.empty({sizes}) : {tensor_type(dtype, shape)}"
    return Tensor(dtype, shape, current.get().value(op))


class _Kernel:
    """A `linalg.generic`, whose inputs are the tensors that its body reads."""

    def __init__(self, shape: Shape, window: Shape) -> None:
        self.shape, self.window = shape, window
        self._code = current.get()
        self._sizes = {self._code.new_value(): size for size in shape + window}
        self.loops = [variable(number, is_size=True) for number in self._sizes]
        self.reads_only_known = True
        self._inputs: dict[tuple[int, str], tuple[Tensor, Scalar]] = {}

    def _affine(self, i: Scalar, size: Scalar) -> str | None:
        """Whoever reads at a sum of loops has made sure that it is in bounds."""
        if i.value is not None:
            return str(i.value) if size.value is not None else None
        if i.variable and self._sizes.get(i.variable.number) != size:
            return None
        terms, loops = [], list(self._sizes)
        for product, factor in sorted(i.terms.items()):
            if factor < 0 or len(product) > 1:
                return None
            if product and product[0].number not in loops:
                return None
            names = [f"d{loops.index(loop.number)}" for loop in product]
            terms.append(" * ".join([*names, str(factor)]))
        return " + ".join(terms)

    def read(self, tensor: Tensor, index: Index) -> Scalar | None:
        """The element as an argument of the body, if an indexing map can name it."""
        self.reads_only_known &= tensor.known is not None
        results = [
            self._affine(*pair) for pair in zip(index, tensor.shape, strict=True)
        ]
        if None in results:
            return None
        key = id(tensor), ", ".join(map(str, results))
        if key not in self._inputs:
            self._inputs[key] = tensor, variable(self._code.new_value(), tensor.dtype)
        return self._inputs[key][1]

    def write(self, body: str, outputs: list[Tensor], old: list[Scalar]) -> list[int]:
        code, rank = self._code, len(self.shape)
        # Some operand must give each loop its size.
        given = {part for _, map in self._inputs for part in map.split(", ")}
        if any(f"d{i} * 1" not in given for i in range(rank, len(self.loops))):
            self.read(empty(I64, self.window), self.loops[rank:])
        loops = [f"d{i}" for i in range(len(self.loops))]
        results = [map for _, map in self._inputs]
        results += [", ".join(loops[:rank])] * len(outputs)
        maps = [f"affine_map<({', '.join(loops)}) -> ({each})>" for each in results]
        kinds = ['"parallel"'] * rank + ['"reduction"'] * len(self.window)
        inputs = [tensor for tensor, _ in self._inputs.values()]
        arguments = [element for _, element in self._inputs.values()] + old
        used = set(re.findall(r"%(\d+)", body))
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}],",
            f"iterator_types = [{', '.join(kinds)}]}}",
            f"ins({operands(inputs)})" if inputs else "",
            f"outs({operands(outputs)}) {{",
            f"^bb0({', '.join(f'{x.name}: {x.type}' for x in arguments)}):",
        ]
        for loop, number in enumerate(self._sizes):
            if str(number) in used:
                lines.append(f"%i{number} = linalg.index {loop} : index {code.here}")
                cast = f"arith.index_cast %i{number} : index to i64 {code.here}"
                lines.append(f"%{number} = {cast}")
        lines += [body, f"}} -> ({types(outputs)})"]
        return code.emit("\n".join(lines), len(outputs))


def types(values: Sequence[Tensor | Scalar]) -> str:
    return ", ".join(value.type for value in values)


def operands(values: Sequence[Tensor | Scalar]) -> str:
    names = ", ".join(value.name for value in values)
    return f"{names} : {types(values)}" if values else ""


def _generate(
    shape: Shape,
    window: Shape,
    initial: Sequence[Scalar],
    step: Callable[..., Sequence[Scalar]],
) -> list[Tensor]:
    code, kernel = current.get(), _Kernel(shape, window)
    old = [variable(code.new_value(), x.dtype) for x in initial]
    with code.nested() as body:
        code.kernel = kernel
        new = step(kernel.loops[: len(shape)], kernel.loops[len(shape) :], *old)
        code.emit(f"linalg.yield {operands(new)}")
        code.kernel = None

    sizes, extents = static(shape), static(window)
    if sizes is not None and 0 in sizes:
        return [Tensor.listing([], sizes, x.dtype) for x in new]
    is_listed = kernel.reads_only_known and sizes is not None and extents is not None
    if is_listed and math.prod(static(shape + window) or ()) <= MAX_LISTED:
        found = []
        for index in np.ndindex(*map(int, shape)):
            state = initial
            for inner in np.ndindex(*map(int, window)):
                state = step([*map(constant, index)], [*map(constant, inner)], *state)
            found.append(state)
        columns = zip(*found, strict=True)
        return [Tensor.listing(items, sizes, items[0].dtype) for items in columns]

    outputs = [full(shape, x) for x in initial] or [empty(x.dtype, shape) for x in new]
    if 0 in shape or 0 in window:
        return outputs
    old = old or [variable(code.new_value(), x.dtype) for x in new]
    results = zip(new, kernel.write(str(body), outputs, old), strict=True)
    return [Tensor(x.dtype, shape, f"%{number}") for x, number in results]


def compute(shape: Sequence[Number], element: Callable[[Index], Scalar]) -> Tensor:
    """The tensor that has `element(index)` at each index."""
    return _generate([*map(scalar, shape)], [], [], lambda i, _: [element(i)])[0]


def full(shape: Sequence[Number], value: Scalar) -> Tensor:
    return compute(shape, lambda _: value)


def fold(
    shape: Sequence[Number],
    window: Sequence[Number],
    initial: Sequence[Scalar],
    step: Callable[..., Sequence[Scalar]],
) -> list[Tensor]:
    """At each `i` of `shape`, `state = step(i, j, *state)` for each `j` of `window`."""
    if not window:
        return _generate([*map(scalar, shape)], [], [], lambda *i: step(*i, *initial))
    return _generate([*map(scalar, shape)], [*map(scalar, window)], initial, step)


def total(
    shape: Sequence[Number],
    window: Sequence[Number],
    dtype: DType,
    term: Callable[[Index, Index], Scalar],
) -> Tensor:
    """Sums terms of `dtype` over the window. The sum of halves is an f32."""
    zero = constant(0, wide(dtype))
    return fold(shape, window, [zero], lambda i, j, sum: [sum + term(i, j)])[0]


def convert(x: Tensor, dtype: DType) -> Tensor:
    return x if x.dtype == dtype else compute(x.shape, lambda i: x[i].to(dtype))


def widen(x: Tensor) -> Tensor:
    return convert(x, wide(x.dtype))


def replaced(items: Sequence[Any], position: int, *new: Any) -> list[Any]:
    """An index or a shape, with any number of items in the place of one."""
    return [*items[:position], *new, *items[position + 1 :]]
