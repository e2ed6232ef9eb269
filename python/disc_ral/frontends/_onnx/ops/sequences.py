"""Sequences and optionals, whose lengths must be known at import."""

from typing import Any

from ..code import BOOL
from ..layout import concatenate, find_axis, pick, reshape
from ..scalars import constant, require
from ..tensors import Tensor, replaced
from .registry import op
from .shapes import split_into


def _place(position: Tensor, count: int, last: int) -> int:
    place = int(position.item())
    require(-count <= place <= last, "its position is out of the sequence's bounds")
    return place + count * (place < 0)


@op("SequenceConstruct", "SequenceEmpty")
def _construct(*items: Tensor, dtype: int = 0) -> list[Tensor]:
    return list(items)


@op("SequenceAt")
def _at(items: list[Tensor], position: Tensor) -> Tensor:
    return items[_place(position, len(items), len(items) - 1)]


@op("SequenceInsert")
def _insert(items: list[Tensor], x: Tensor, at: Tensor | None = None) -> list[Tensor]:
    place = _place(at, len(items), len(items)) if at else len(items)
    return [*items[:place], x, *items[place:]]


@op("SequenceErase")
def _erase(items: list[Tensor], at: Tensor | None = None) -> list[Tensor]:
    last = len(items) - 1
    return replaced(items, _place(at, len(items), last) if at else last)


@op("SequenceLength")
def _length(items: list[Tensor]) -> Tensor:
    return Tensor.listing([constant(len(items))], [])


@op("SplitToSequence")
def _split(
    x: Tensor, split: Tensor | None = None, *, axis: int, keepdims: int
) -> list[Tensor]:
    axis = find_axis(axis, x.rank)
    if split and split.rank:
        return split_into(x, axis, split.integers())
    size, most = int(x.shape[axis]), int(split.item()) if split else 1
    if not split and not keepdims:
        return [pick(x, axis, i) for i in range(size)]
    return split_into(
        x, axis, [constant(min(most, size - i)) for i in range(0, size, most)]
    )


@op("ConcatFromSequence")
def _concat(items: list[Tensor], *, axis: int, new_axis: int) -> Tensor:
    if new_axis:
        axis = find_axis(axis, items[0].rank + 1)
        items = [reshape(x, [*x.shape[:axis], 1, *x.shape[axis:]]) for x in items]
    return concatenate(items, axis)


@op("Optional")
def _optional(value: Any = None, *, type: Any = None) -> Any:
    return value


@op("OptionalHasElement")
def _has_element(value: Any = None) -> Tensor:
    return Tensor.listing([constant(value is not None, BOOL)], [], BOOL)


@op("OptionalGetElement")
def _get_element(value: Any = None) -> Any:
    require(value is not None, "its input is empty")
    return value
