"""Where the elements of arguments lie, and where those of their copies can."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from ._convert import Operand
from ._device_array import dense_strides
from ._types import Array, ValueType, dtype_of


@dataclass(frozen=True)
class Layout:
    """An array's place in memory. All but its shape is in bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    is_swapped: bool = False

    @staticmethod
    def of(operand: Operand) -> "Layout":
        if isinstance(operand, np.ndarray):
            address, is_swapped = operand.ctypes.data, not operand.dtype.isnative
            return Layout(
                address, operand.shape, operand.strides, operand.itemsize, is_swapped
            )
        size = dtype_of(operand.element).itemsize
        strides = tuple(size * stride for stride in operand.strides)
        return Layout(operand.address, tuple(operand.shape), strides, size)

    def span(self) -> range:
        reach = [
            s * max(n - 1, 0) for s, n in zip(self.strides, self.shape, strict=True)
        ]
        low, high = sum(min(r, 0) for r in reach), sum(max(r, 0) for r in reach)
        return range(self.address + low, self.address + high + self.itemsize)

    def addresses(self) -> Array:
        indices = np.indices(self.shape, np.int64, sparse=True)
        steps = (s * index for s, index in zip(self.strides, indices, strict=True))
        return np.ravel(sum(steps, np.asarray(self.address, np.int64)))

    def overlaps(self, other: "Layout") -> bool:
        if 0 in self.shape + other.shape:
            return False
        return bool(np.shares_memory(self._outline(), other._outline()))

    def may_overlap_itself(self) -> bool:
        steps = zip(self.strides, self.shape, strict=True)
        return 0 not in self.shape and _nest(steps, self.itemsize) is None

    def _outline(self) -> Array:
        """An array that must not be read, since its memory may be a GPU's."""
        interface = {
            "version": 3,
            "data": (self.address, True),
            "shape": self.shape,
            "strides": self.strides,
            "typestr": f"|V{self.itemsize}",
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))


def _nest(steps: Iterable[tuple[int | None, int]], span: int) -> int | None:
    """The span of the known strides, if each clears all the shorter ones."""
    for step, size in sorted((abs(s), n) for s, n in steps if s is not None and n > 1):
        if step < span:
            return None
        span += step * (size - 1)
    return span


def choose_strides(expected: ValueType, shape: tuple[int, ...]) -> list[int] | None:
    """Strides that suit the type; None if its own would make elements overlap."""
    if expected.strides is None:
        return dense_strides(shape)
    span = _nest(zip(expected.strides, shape, strict=True), 1)
    if span is None:
        return None
    strides = []
    for stride, size in reversed([*zip(expected.strides, shape, strict=True)]):
        strides.append(span if stride is None else stride)
        span *= max(size, 1) if stride is None else 1
    return strides[::-1]


def lay_out(expected: ValueType, layout: Layout) -> Layout | None:
    """A copy that stands alone, at the address zero."""
    strides, size = choose_strides(expected, layout.shape), layout.itemsize
    if strides is None:
        return None
    return Layout(0, layout.shape, tuple(size * s for s in strides), size)


def _shift(
    types: Sequence[ValueType], layouts: Sequence[Layout]
) -> list[Layout] | None:
    """Copies that lie as the originals do, if that suits their types."""
    origin = max(layouts, key=lambda layout: layout.itemsize).address
    copies = []
    for expected, layout in zip(types, layouts, strict=True):
        shape, size, offset = layout.shape, layout.itemsize, layout.address - origin
        wanted = expected.strides or dense_strides(shape)
        if offset % size or any(
            n > 1 and (stride % size or want not in (None, stride // size))
            for n, stride, want in zip(shape, layout.strides, wanted, strict=True)
        ):
            return None
        copies.append(Layout(offset, shape, layout.strides, size))
    return copies


def _rearrange(
    types: Sequence[ValueType], layouts: Sequence[Layout]
) -> list[Layout] | None:
    """Copies with new strides, if these share just the elements that they did."""
    size, copies = layouts[0].itemsize, []
    old = new = np.empty(0, np.int64)
    for expected, layout in zip(types, layouts, strict=True):
        copy = lay_out(expected, layout)
        if copy is None or layout.itemsize != size:
            return None
        own, placed = layout.addresses(), copy.addresses()
        _, there, here = np.intersect1d(old, own, return_indices=True)
        offset = int(new[there[0]] - placed[here[0]]) if there.size else 0
        copies.append(Layout(offset, copy.shape, copy.strides, size))
        old, new = np.append(old, own), np.append(new, placed + offset)
    order = np.argsort(old)
    gaps, moves = np.diff(old[order]), np.diff(new[order])
    stays_shared = np.where(gaps == 0, moves == 0, gaps >= size).all()
    stays_apart = np.unique(new).size == np.count_nonzero(gaps) + 1
    return copies if stays_shared and stays_apart else None


def lay_out_together(
    types: Sequence[ValueType], layouts: Sequence[Layout]
) -> list[Layout] | None:
    """Copies in one buffer, for arrays of which each overlaps an earlier one."""
    first = layouts[0]
    alone = {lay_out(*pair) for pair in zip(types, layouts, strict=True)}
    if len(set(layouts)) == len(alone) == 1 and not first.may_overlap_itself():
        copy = alone.pop()
        return None if copy is None else [copy] * len(layouts)
    kinds = {layout.is_swapped and layout.itemsize for layout in layouts}
    if len(kinds) > 1:
        return None
    return _shift(types, layouts) or _rearrange(types, layouts)
