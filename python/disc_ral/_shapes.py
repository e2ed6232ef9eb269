"""The shapes of an entry's results, which a framework needs before the call."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._entry import Entry

ShapeFunction = Callable[..., Any]
"""Takes an entry's arguments. Returns one shape, or one for each of several results."""


class ResultShapes:
    """A user's function for the shapes, checked against the entry's types."""

    def __init__(self, entry: "Entry", function: ShapeFunction | None) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"result_shapes must be a function, not {function!r}")
        self._name, self._results, self.function = entry.name, entry.results, function

    def require(self) -> None:
        """Raises unless every shape can be known before a call."""
        for position, result in enumerate(self._results):
            if self.function is None and None in (result.shape or ()):
                raise TypeError(
                    f"result {position} of '{self._name}' is a {result}, so pass "
                    "result_shapes, a function from the arguments to the shapes"
                )

    def __call__(self, *arguments: Any) -> list[tuple[Any, ...]]:
        """A size may be symbolic. A scalar's shape is empty."""
        if self.function is None:
            return [result.shape or () for result in self._results]
        return self.check(self.function(*arguments))

    def check(self, returned: Any) -> list[tuple[Any, ...]]:
        count = len(self._results)
        shapes = [returned] if count == 1 else returned
        if not isinstance(shapes, Sequence) or len(shapes) != count:
            raise ValueError(
                f"result_shapes must return {count} shapes for '{self._name}', but "
                f"returned {returned!r}"
            )
        for position, (result, shape) in enumerate(
            zip(self._results, shapes, strict=True)
        ):
            if not _suits(shape, result.shape or ()):
                raise ValueError(
                    f"result {position} of '{self._name}' is a {result}, but "
                    f"result_shapes gave it the shape {shape!r}"
                )
        return [tuple(shape) for shape in shapes]


def _suits(shape: Any, declared: tuple[int | None, ...]) -> bool:
    if not isinstance(shape, tuple | list) or len(shape) != len(declared):
        return False
    for size, fixed in zip(shape, declared, strict=True):
        if isinstance(size, float | Sequence | None):
            return False
        if isinstance(size, int) and (size < 0 or fixed not in (None, size)):
            return False
    return True
