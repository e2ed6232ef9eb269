"""Copies that stand in, during one call, for arguments that do not fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._convert import Operand
from ._device_array import dense_strides, download
from ._types import Array, ValueType, buffer_of, dtype_of


def choose_strides(expected: ValueType, shape: tuple[int, ...]) -> list[int] | None:
    """Strides that suit the type; None if its own would make elements overlap."""
    if expected.strides is None:
        return dense_strides(shape)
    span = 1
    fixed = zip(expected.strides, shape, strict=True)
    for step, size in sorted((abs(s), n) for s, n in fixed if s is not None and n > 1):
        if step < span:
            return None
        span += step * (size - 1)
    strides = []
    for stride, size in reversed([*zip(expected.strides, shape, strict=True)]):
        strides.append(span if stride is None else stride)
        span *= max(size, 1) if stride is None else 1
    return strides[::-1]


def _extent(shape: Any, strides: Any) -> tuple[int, int]:
    """The offsets of the lowest element and the highest."""
    reach = [s * max(n - 1, 0) for s, n in zip(strides, shape, strict=True)]
    return sum(min(r, 0) for r in reach), sum(max(r, 0) for r in reach)


def _place(operand: Operand) -> tuple[int, tuple[int, ...], int]:
    """Its address, its strides in bytes, and an element's size."""
    if isinstance(operand, np.ndarray):
        return operand.ctypes.data, operand.strides, operand.itemsize
    size = dtype_of(operand.element).itemsize
    return operand.address, tuple(size * stride for stride in operand.strides), size


def _addresses(operand: Operand) -> range:
    address, strides, size = _place(operand)
    low, high = _extent(operand.shape, strides)
    return range(address + low, address + high + size)


def _may_overlap(first: Operand, second: Operand) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.may_share_memory(first, second)
    one, other = _addresses(first), _addresses(second)
    return one.start < other.stop and other.start < one.stop


def _bits(array: Array) -> Array:
    """A view that compares equal only if nothing changed, a NaN included."""
    return array.view(
        np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder)
    )


def _is_read_only(operand: Operand) -> bool:
    if isinstance(operand, np.ndarray):
        return not operand.flags.writeable
    return operand.read_only


@dataclass
class _Copy:
    original: Operand
    copy: Operand
    element: int
    writer: str | None = None
    """An argument through which the entry may write it."""
    before: Array | None = None


class Stage:
    """The copies of one call. `written` holds each argument that may be written."""

    def __init__(
        self, module: _native.Module, stream: int, written: list[Operand]
    ) -> None:
        self._module = module
        self._stream = stream
        self._written = written
        self._copies: dict[tuple[Any, ...], _Copy] = {}

    def add(
        self, subject: str, expected: ValueType, operand: Operand, memory: int
    ) -> Operand:
        """Returns a writable copy of `operand` in `memory`, laid out as expected."""
        shape = tuple(operand.shape)
        strides = choose_strides(expected, shape)
        if strides is None:
            raise ValueError(
                f"{subject}: expected {expected}, got an array of shape {shape}, "
                "whose elements would overlap with those strides"
            )
        # An array that is passed twice stays one array.
        kind = operand.dtype if isinstance(operand, np.ndarray) else operand.element
        key = (_place(operand), kind, _is_read_only(operand), shape, *strides, memory)
        if key not in self._copies:
            element = expected._element
            if memory == _native.HOST and expected.strides is None:
                copy: Operand = np.empty(shape, dtype_of(element))
            else:
                copy = self._allocate(element, shape, strides, memory)
            self._assign(copy, operand, element)
            self._copies[key] = _Copy(operand, copy, element)
        staged = self._copies[key]
        if expected.written and staged.writer is None:
            staged.writer = subject
            if self._overlaps_another(operand):
                staged.before = self._read(staged.copy).copy()
        return staged.copy

    def finish(self) -> None:
        """Gives the originals what the entry wrote."""
        refused = None
        for staged in reversed(self._copies.values()):
            if staged.writer is None:
                continue
            original, before = staged.original, staged.before
            if before is None and not _is_read_only(original):
                self._assign(original, staged.copy, staged.element)
                continue
            now, target = self._read(staged.copy), self._read(original)
            changed = _bits(now) != _bits(target if before is None else before)
            if not changed.any():
                continue
            if _is_read_only(original):
                refused = staged.writer
                continue
            # What another argument wrote there must stay.
            np.copyto(target, now, where=changed)
            if target is not original:
                self._assign(original, target, staged.element)
        if refused:
            raise ValueError(
                f"{refused} is read-only, but the entry writes to it; it is unchanged, "
                "so pass a writable copy"
            )

    def _overlaps_another(self, operand: Operand) -> bool:
        others = (other for other in self._written if other is not operand)
        return any(_may_overlap(operand, other) for other in others)

    def _allocate(
        self, element: int, shape: tuple[int, ...], strides: list[int], memory: int
    ) -> Operand:
        dtype = dtype_of(element)
        low, high = _extent(shape, strides)
        owner: Any
        if memory == _native.HOST:
            owner = np.empty(high - low + 1, dtype)
            address = owner.ctypes.data
        else:
            size = (high - low + 1) * dtype.itemsize
            address, owner = self._module.allocate(size, memory, self._stream)
        buffer = _native.Buffer(
            address - low * dtype.itemsize,
            element,
            shape,
            strides,
            memory,
            self._module.ordinal,
            False,
            owner,
        )
        return np.asarray(buffer.on_host()) if memory == _native.HOST else buffer

    def _read(self, operand: Operand) -> Array:
        if isinstance(operand, np.ndarray):
            return operand
        return download(self._module, operand, self._stream)

    def _assign(self, to: Operand, source: Operand, element: int) -> None:
        if isinstance(to, np.ndarray) and isinstance(source, np.ndarray):
            np.copyto(to, source)
            return
        first, second = (
            buffer_of(side, element) if isinstance(side, np.ndarray) else side
            for side in (to, source)
        )
        self._module.copy(first, second, self._stream)
