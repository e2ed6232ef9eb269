"""How an op is declared."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import onnx

from ..code import DType, Refusal

_F = TypeVar("_F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Op:
    function: Callable[..., Any]
    """Returns a value, or a tuple with one for each output."""
    inputs: frozenset[str]
    options: frozenset[str]


OPS: dict[str, Op] = {}


def op(*names: str, like: Any = None) -> Callable[[_F], _F]:
    """Declares a function that takes a node's inputs, and its attributes by keyword.

    An attribute that it does not name is refused. It may also ask for `version`, the
    opset in which the node's op last changed, for the number of `outputs`, and for the
    rank that the graph has `declared` for the first, or None.
    With `like`, it takes that function's attributes too.
    """

    def declare(function: _F) -> _F:
        spec = inspect.getfullargspec(function)
        options = spec.kwonlyargs + inspect.getfullargspec(like or function).kwonlyargs
        for name in names:
            OPS[name] = Op(function, frozenset(spec.args), frozenset(options))
        return function

    return declare


def to_dtype(element: int) -> DType:
    if element not in onnx.helper.get_all_tensor_dtypes():
        raise Refusal(f"ONNX has no type {element}")
    dtype: DType = onnx.helper.tensor_dtype_to_np_dtype(element)
    return dtype


def choose(value: str, *choices: str) -> None:
    if value not in choices:
        raise Refusal(f"'{value}' is not one of {', '.join(choices)}")
