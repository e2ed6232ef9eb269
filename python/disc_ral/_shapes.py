"""The shapes of an entry's results, which a framework needs before the call."""

import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._entry import Entry

ShapeFunction = Callable[..., Any]
"""Takes an entry's arguments. Returns one shape, or one for each of several results."""

Shape = tuple[Any, ...]
"""A size may be symbolic, or None if only the call can tell. A scalar has no sizes."""


class ResultShapes:
    """A user's function for the shapes, checked against the entry's types."""

    def __init__(self, entry: "Entry", function: ShapeFunction | None) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"result_shapes must be a function, not {function!r}")
        self._name, self._results, self.function = entry.name, entry.results, function
        self.subjects = entry._signature.subjects[len(entry.inputs) :]

    def require(self) -> None:
        """Raises unless there is a way to know every shape before a call."""
        for subject, result in zip(self.subjects, self._results, strict=True):
            if not result._element:
                raise TypeError(f"{subject} is never sent, so it has no type")
            if self.function is None and None in (result.shape or ()):
                raise TypeError(
                    f"{subject} is a {result}, so pass result_shapes, a function from "
                    "the arguments to the shapes"
                )

    def __call__(self, *arguments: Any) -> list[Shape]:
        if self.function is None:
            return [result.shape or () for result in self._results]
        return self.check(self.function(*arguments))

    def check(self, returned: Any) -> list[Shape]:
        """Takes what the function returned."""
        count = len(self._results)
        shapes = [returned] if count == 1 else returned
        if not isinstance(shapes, Sequence) or len(shapes) != count:
            raise ValueError(
                f"result_shapes must return {count} shapes for '{self._name}', but "
                f"returned {returned!r}"
            )
        return [self._check_one(*item) for item in enumerate(shapes)]

    def _check_one(self, position: int, shape: Any) -> Shape:
        result = self._results[position]
        declared = result.shape or ()
        if not (
            isinstance(shape, tuple | list)
            and len(shape) == len(declared)
            and all(map(_suits, shape, declared))
        ):
            raise ValueError(
                f"{self.subjects[position]} is a {result}, but result_shapes gave it "
                f"the shape {shape!r}"
            )
        sizes = (int(n) if isinstance(n, numbers.Integral) else n for n in shape)
        return tuple(
            size if fixed is None else fixed
            for size, fixed in zip(sizes, declared, strict=True)
        )

    def check_size(self, position: int, axis: int, promised: Any, size: int) -> None:
        if promised not in (None, size):
            raise ValueError(
                f"{self.subjects[position]} has the size {size} in dimension {axis}, "
                f"but result_shapes gave {promised}"
            )


def _suits(size: Any, fixed: int | None) -> bool:
    if isinstance(size, numbers.Integral):
        return int(size) >= 0 and fixed in (None, size)
    return not isinstance(size, numbers.Number | Sequence)
