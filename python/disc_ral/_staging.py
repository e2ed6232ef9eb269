"""Copies that stand in, during one call, for arguments that do not fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._convert import Operand, is_read_only
from ._device_array import download
from ._layouts import Layout, lay_out, lay_out_together
from ._types import Array, ValueType, buffer_of, dtype_of


def _bits(array: Array) -> Array:
    """What compares equal only if no value changed, a NaN included."""
    if array.dtype == np.bool_:
        return np.asarray(array.view(np.uint8) != 0)
    if array.dtype.kind == "c":
        return np.stack([_bits(array.real), _bits(array.imag)])
    return array.view(
        np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder)
    )


@dataclass
class Argument:
    subject: str
    expected: ValueType
    operand: Operand
    memory: int | None = None
    """Where it needs a copy, if it does."""

    @property
    def is_changeable(self) -> bool:
        return self.expected.written and not is_read_only(self.operand)

    def has_odd_booleans(self) -> bool:
        array = self.operand
        return (
            isinstance(array, np.ndarray)
            and array.dtype == np.bool_
            and bool((array.view(np.uint8) > 1).any())
        )


def _find_group(first: Argument, others: list[Argument]) -> list[Argument]:
    """Takes from `others` those that must see the writes of `first`, or it theirs."""
    group = [first]
    for member in group:
        for i in reversed(range(len(others))):
            if (member.is_changeable or others[i].is_changeable) and Layout.of(
                member.operand
            ).overlaps(Layout.of(others[i].operand)):
                group.append(others.pop(i))
    return group


@dataclass
class _Copy:
    subject: str
    original: Operand
    copy: Operand
    element: int


class Stage:
    """The copies of one call."""

    def __init__(self, module: _native.Module, stream: int) -> None:
        self._module = module
        self._stream = stream
        # Those that the entry may write, in the order in which they go back.
        self._written: list[_Copy] = []

    def move(self, arguments: Iterable[Argument]) -> None:
        """Replaces each operand that needs it by a writable copy that fits its type."""
        left = sorted(arguments, key=lambda argument: argument.memory is None)
        while left and left[0].memory is not None:
            self._move_group(_find_group(left.pop(0), left))

    def check_apart(self, subject: str, output: Operand) -> None:
        """Refuses an output that a copy would overwrite on its way back."""
        for staged in self._written:
            if Layout.of(output).overlaps(Layout.of(staged.original)):
                raise ValueError(
                    f"{subject}: its output overlaps {staged.subject}, which the "
                    "entry writes"
                )

    def finish(self) -> None:
        """Gives the originals what the entry wrote."""
        frozen = [staged for staged in self._written if is_read_only(staged.original)]
        for staged in self._written:
            original = staged.original
            if is_read_only(original):
                continue
            if isinstance(original, np.ndarray) and original.dtype == np.bool_:
                # A true that the entry leaves alone keeps its byte, which may not be 1.
                now = self._read(staged.copy)
                np.copyto(original, now, where=_bits(now) != _bits(original))
            else:
                self._assign(original, staged.copy, staged.element)
        for staged in frozen:
            now, before = self._read(staged.copy), self._read(staged.original)
            if (_bits(now) != _bits(before)).any():
                raise ValueError(
                    f"{staged.subject} is read-only, but the entry writes to it; it is "
                    "unchanged, so pass a writable copy"
                )

    def _move_group(self, group: list[Argument]) -> None:
        first, types = group[0], [member.expected for member in group]
        layouts = [Layout.of(member.operand) for member in group]
        alone = lay_out(first.expected, layouts[0])
        is_shared = len(group) > 1 or (
            first.is_changeable and layouts[0].may_overlap_itself()
        )
        copies = lay_out_together(types, layouts) if is_shared else alone and [alone]
        if not copies and not alone:
            raise ValueError(
                f"{first.subject}: expected {first.expected}, got an array of shape "
                f"{layouts[0].shape}, whose elements would overlap with those strides"
            )
        if not copies:
            other = group[1].subject if len(group) > 1 else "itself"
            raise ValueError(
                f"{first.subject} overlaps {other}, and the entry may write there, but "
                f"no copy that is a {first.expected} can keep that overlap; pass "
                "arrays that fit their types, or that share no memory"
            )
        if len({t._element for t in types}) > 1:
            for member in filter(Argument.has_odd_booleans, group):
                raise ValueError(
                    f"{member.subject} has booleans that are neither 0 nor 1, and "
                    "shares them with an argument of another type; pass a copy"
                )

        memory = first.memory
        if memory == _native.DEVICE and any(
            t._access & _native.HOST_ACCESS for t in types
        ):
            memory = _native.MANAGED
        assert memory is not None
        for member, copy in zip(
            group, self._allocate(types, copies, memory), strict=True
        ):
            element = member.expected._element
            self._assign(copy, member.operand, element)
            if member.expected.written:
                self._written.insert(
                    0, _Copy(member.subject, member.operand, copy, element)
                )
            member.operand = copy

    def _allocate(
        self, types: list[ValueType], layouts: list[Layout], memory: int
    ) -> list[Operand]:
        if memory == _native.HOST and len(types) == 1 and types[0].strides is None:
            return [np.empty(layouts[0].shape, dtype_of(types[0]._element))]
        low = min(layout.span().start for layout in layouts) // 8 * 8
        size = max(layout.span().stop for layout in layouts) - low
        owner: Any
        if memory == _native.HOST:
            owner = np.empty(size // 8 + 1, np.int64)
            address = owner.ctypes.data
        else:
            address, owner = self._module.allocate(size, memory, self._stream)
        buffers = (
            _native.Buffer(
                address - low + layout.address,
                expected._element,
                layout.shape,
                [stride // layout.itemsize for stride in layout.strides],
                memory,
                self._module.ordinal,
                False,
                owner,
            )
            for expected, layout in zip(types, layouts, strict=True)
        )
        return [
            np.asarray(b.on_host()) if memory == _native.HOST else b for b in buffers
        ]

    def _read(self, operand: Operand) -> Array:
        if isinstance(operand, np.ndarray):
            return operand
        return download(self._module, operand)

    def _assign(self, to: Operand, source: Operand, element: int) -> None:
        if isinstance(to, np.ndarray) and isinstance(source, np.ndarray):
            np.copyto(to, _bits(source) if to.dtype == np.bool_ else source)
            return
        first, second = (
            buffer_of(side, element) if isinstance(side, np.ndarray) else side
            for side in (to, source)
        )
        if isinstance(to, np.ndarray):
            second.wait()
        self._module.copy(first, second, self._stream)
