"""Python functions that serve `disc_ral.dispatch`."""

import ctypes
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from . import _native
from ._convert import Converter
from ._device_array import DeviceArray
from ._errors import LoadError
from ._types import ValueType, buffer_of, dtype_of

Function = Callable[..., Any]
Handlers = Function | Iterable[Function] | Mapping[str, Function]
_F = TypeVar("_F", bound=Function)

_MARK = "_disc_ral_serves"
_POINTER = "pvoid"


@overload
def handler(target: _F, /) -> _F: ...
@overload
def handler(
    target: str | None = None, /, *, device: str | None = None
) -> Callable[[_F], _F]: ...


def handler(target: Any = None, /, *, device: str | None = None) -> Any:
    """Marks a function as the handler of a dispatch, to be passed in `handlers=`.

        @disc_ral.handler("scale")
        def scale(x, factor):
            return x * factor

    It gets arrays that view the program's memory, and numbers, and returns the
    dispatch's results. A parameter called `config` gets the `backend_config`, and
    one called `stream` the CUDA stream. An exception reaches the entry's caller.

    Args:
        target: The dispatch's target; by default, the function's name.
        device: Serve only the dispatches for this device, such as "gpu".
    """
    if callable(target):
        return handler(device=device)(target)
    if not isinstance(target, str | None):
        raise TypeError(f"a handler's target must be a string, not {target!r}")

    def mark(function: Function) -> Function:
        name = function.__name__ if target is None else target
        # A plain function stays itself, so that it still pickles by name.
        marked = (
            function if inspect.isfunction(function) else functools.partial(function)
        )
        setattr(marked, _MARK, (*getattr(function, _MARK, ()), (name, device)))
        return marked

    return mark


@dataclass(frozen=True)
class Registration:
    target: str
    device: str | None
    function: Function


def collect_handlers(handlers: Handlers) -> tuple[Registration, ...]:
    found: dict[tuple[str, str | None], Function] = {}
    if isinstance(handlers, Mapping):
        found = {(target, None): function for target, function in handlers.items()}
    else:
        for function in handlers if isinstance(handlers, Iterable) else [handlers]:
            if not hasattr(function, _MARK):
                raise TypeError(
                    f"{function!r} is not a handler: decorate it with "
                    "@disc_ral.handler, or pass handlers={target: function}"
                )
            for key in getattr(function, _MARK):
                if found.setdefault(key, function) is not function:
                    raise ValueError(f"handlers has two functions for '{key[0]}'")
    for (target, _), function in found.items():
        if not isinstance(target, str) or not callable(function):
            raise TypeError(f"handlers must map targets to functions, not {target!r}")
    return tuple(Registration(*key, function) for key, function in found.items())


def _parse_type(spelling: str) -> ValueType:
    """Reads a type of a call name."""
    match = re.fullmatch(r"(?:m(\d+)d)?(\w+)", spelling)
    if spelling == _POINTER:
        return ValueType("a pointer", _native.ELEMENTS[_POINTER], None)
    if not match or match[2] not in _native.ELEMENTS:
        raise LoadError(f"a Python handler cannot take the type '{spelling}'")
    element = _native.ELEMENTS[match[2]]
    if match[1] is None:
        return ValueType(spelling, element, None)
    rank = int(match[1])
    return ValueType(f"memref<{'?x' * rank}{match[2]}>", element, (None,) * rank)


def _for_runtime(types: list[ValueType]) -> list[tuple[int, int]]:
    return [(t._element, -1 if t.shape is None else len(t.shape)) for t in types]


class Adapter:
    """Serves one call name. The runtime holds it weakly."""

    def __init__(self, context: _native.Context, name: str, function: Function) -> None:
        self._target, device, inputs, outputs = name.rsplit("___", 3)
        self._function = function
        operands = [_parse_type(text) for text in inputs.split("_")[1:]]
        self._results = [_parse_type(t) for t in outputs.split("_") if t != "void"]
        self._inspect(name, len(operands), inputs.endswith(f"_{_POINTER}"))
        context.register(
            name,
            self,
            device == "gpu",
            _for_runtime(operands),
            _for_runtime(self._results),
        )

    def _inspect(self, name: str, count: int, may_have_config: bool) -> None:
        self._takes_config = self._takes_stream = False
        try:
            signature = inspect.signature(self._function)
        except (TypeError, ValueError):
            return
        self._takes_config = may_have_config and "config" in signature.parameters
        self._takes_stream = "stream" in signature.parameters
        keywords = ["config"] * self._takes_config + ["stream"] * self._takes_stream
        try:
            signature.bind(
                *range(count - self._takes_config), **dict.fromkeys(keywords)
            )
        except TypeError as error:
            hint = may_have_config and not self._takes_config
            raise LoadError(
                f"the handler {self._target}{signature} cannot serve '{name}': {error}"
                + "; a backend_config needs a parameter called 'config'" * hint
            ) from None

    def __call__(
        self, operands: list[Any], stream: int, module: _native.Module
    ) -> list[_native.Buffer]:
        keywords: dict[str, Any] = {}
        if self._takes_config:
            text = ctypes.string_at(operands.pop())
            keywords["config"] = text.decode(errors="surrogateescape")
        if self._takes_stream:
            keywords["stream"] = stream or None
        for position, operand in enumerate(operands):
            if isinstance(operand, _native.Buffer):
                operands[position] = DeviceArray(operand, module)
        returned = self._function(*operands, **keywords)

        count = len(self._results)
        if count == 0 and returned is None:
            return []
        values = [returned] if count == 1 else returned
        if not isinstance(values, tuple | list) or len(values) != count:
            many = isinstance(returned, tuple | list)
            raise TypeError(
                f"the handler '{self._target}' must return "
                f"{f'a tuple of {count} results' if count else 'None'}, not "
                f"{len(returned) if many else type(returned).__name__}"
            )
        return [self._convert(i, value, stream) for i, value in enumerate(values)]

    def _convert(self, position: int, value: Any, stream: int) -> _native.Buffer:
        expected = self._results[position]
        subject = f"result {position} of the handler '{self._target}'"
        converter = Converter(subject, expected, stream)
        result = converter.convert(value)
        if isinstance(result, _native.Buffer):
            if not stream:
                raise converter.error(ValueError, "an array on the GPU")
            result.precede(stream)
            return result
        element = expected._element
        if result.dtype == np.bool_:
            result = np.asarray(result.view(np.uint8) != 0)
        # An aligned array of complex numbers may still step by half of one.
        steps_evenly = all(stride % result.itemsize == 0 for stride in result.strides)
        wanted = "A" if steps_evenly else "AC"
        return buffer_of(np.require(result, dtype_of(element), [*wanted]), element)


def register(
    context: _native.Context, names: Iterable[str], handlers: Iterable[Registration]
) -> list[Adapter]:
    """Serves those of the call `names` that have a handler. Keep the result alive."""
    functions = {(h.target, h.device): h.function for h in handlers}
    adapters = []
    for name in names:
        target, device, *_ = name.rsplit("___", 3)
        function = functions.get((target, device), functions.get((target, None)))
        if function is not None:
            adapters.append(Adapter(context, name, function))
    return adapters
