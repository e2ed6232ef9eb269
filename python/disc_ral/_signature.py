"""Matches what a call gives, by position or by name, to an entry's values."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import Any

from ._bundle import format_signature
from ._types import ValueType


def _list_keys(values: Sequence[ValueType]) -> list[str | int]:
    """Each value's name, or its position if it has no name of its own."""
    counts = Counter(value.name for value in values)
    return [
        value.name if value.name is not None and counts[value.name] == 1 else position
        for position, value in enumerate(values)
    ]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _show(keys: Sequence[str | int]) -> str:
    return ", ".join(map(repr, keys)) or "none"


class Signature:
    def __init__(
        self, name: str, inputs: Sequence[ValueType], results: Sequence[ValueType]
    ) -> None:
        self._name, self._inputs, self._results = name, inputs, results
        self.input_keys, self.result_keys = _list_keys(inputs), _list_keys(results)
        self.subjects = [
            f"{noun} {position}{f' ({value.name!r})' * bool(value.name)} of '{name}'"
            for noun, values in (("argument", inputs), ("result", results))
            for position, value in enumerate(values)
        ]
        """What errors call each input, and then each result."""

    def __str__(self) -> str:
        types = [*map(str, self._inputs)], [*map(str, self._results)]
        return self._name + format_signature(*types)

    def bind(
        self,
        arguments: tuple[Any, ...],
        keywords: Mapping[str, Any],
        known: Container[str] = (),
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Returns the arguments in order, and the `known` keywords that are left.

        An input that the positions leave open has the first claim on its name.
        """
        rest, options = self.input_keys[len(arguments) :], dict(keywords)
        missing = [key for key in rest if key not in keywords]
        named = [options.pop(str(key)) for key in rest if key in keywords]
        for key in options:
            if key in known:
                continue
            if key in self.input_keys:
                raise TypeError(f"'{self._name}' got two values for argument {key!r}")
            names = [key for key in self.input_keys if isinstance(key, str)]
            raise TypeError(
                f"'{self._name}' got an unexpected keyword argument {key!r}"
                + f"; its arguments are {_show(names)}" * bool(names)
            )
        if missing or len(arguments) > len(self._inputs):
            raise TypeError(
                f"{self} takes {_count(len(self._inputs), 'argument')}, but got "
                f"{len(arguments) + len(named)}"
                + f"; it lacks {_show(missing)}"
                * any(isinstance(key, str) for key in missing)
            )
        return (*arguments, *named), options

    def bind_outputs(self, out: Any) -> tuple[Any, ...]:
        """Returns an array or None for each result, or nothing if `out` is None."""
        keys = self.result_keys
        if out is None:
            return ()
        if isinstance(out, Mapping):
            for key in out:
                if key not in keys:
                    raise TypeError(
                        f"'{self._name}' has no result {key!r}; it has {_show(keys)}"
                    )
            return tuple(out.get(key) for key in keys)
        outputs = tuple(out) if isinstance(out, tuple | list) else (out,)
        if len(outputs) != len(keys):
            raise TypeError(
                f"{self} has {_count(len(keys), 'result')}, but out has {len(outputs)}"
            )
        return outputs

    def list_results(self, returned: Any) -> tuple[Any, ...]:
        """Takes what a call returned."""
        return (returned,) if len(self._results) == 1 else returned or ()
