"""Registers an entry as a custom op of PyTorch."""

import keyword
import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch._library import autograd
from torch.autograd import forward_ad

from . import _native
from ._entry import Entry
from ._shapes import ResultShapes, ShapeFunction
from ._torch_call import find_device, torch_dtype, torch_function
from ._types import ValueType

_IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]*"
_SCHEMA_TYPES = {"r": "Tensor", "f": "float", "i": "SymInt", "b": "bool"}


def _find_kind(subject: str, value: ValueType) -> str:
    """The letter by which the native kernel knows how the op takes an input."""
    if value.dtype is None:
        return "-"
    if value._element == _native.ELEMENTS["pvoid"]:
        raise TypeError(
            f"{subject} is a pointer, so PyTorch cannot know what the op would change"
        )
    if value.shape is not None or value.dtype.kind == "c":
        torch_dtype(value)
        return "w" if value.written else "r"
    return {"b": "b", "i": "i", "u": "i"}.get(value.dtype.kind, "f")


def _choose_names(entry: Entry) -> list[str]:
    names: list[str] = []
    for position, value in enumerate(entry.inputs):
        name = re.sub("[^A-Za-z0-9]+", "_", value.name or "").strip("_")
        if not name[:1].isalpha():
            name = f"arg{position}"
        while keyword.iskeyword(name) or name in names:
            name += "_"
        names.append(name)
    return names


def _make_schema(entry: Entry, kinds: str) -> str:
    parameters = (
        f"{_SCHEMA_TYPES.get(kind, f'Tensor(a{position}!)')} {name}"
        for position, (kind, name) in enumerate(
            zip(kinds, _choose_names(entry), strict=True)
        )
        if kind != "-"
    )
    results = ", ".join(["Tensor"] * len(entry.results))
    returned = results if len(entry.results) == 1 else f"({results})"
    return f"({', '.join(parameters)}) -> {returned}"


class _Rules:
    """What PyTorch needs to know of an op without running it."""

    def __init__(self, entry: Entry, name: str, shapes: ResultShapes) -> None:
        self._entry, self._name, self._shapes = entry, name, shapes
        self.kinds = "".join(map(_find_kind, entry._signature.subjects, entry.inputs))

    def check_writes(self, *arguments: Any) -> None:
        """Autograd cannot follow a write to a tensor that the op does not return."""
        if "w" not in self.kinds or not torch.is_grad_enabled():
            return
        subjects = self._entry._signature.subjects
        for subject, argument in zip(subjects, arguments, strict=False):
            if getattr(argument, "requires_grad", False):
                raise RuntimeError(
                    f"{self._name} writes to its arguments, so it has no derivative, "
                    f"but {subject} requires grad; call it under torch.no_grad()"
                )

    def fake(self, *given: Any) -> Any:
        entry, rest = self._entry, iter(given)
        arguments = tuple(None if kind == "-" else next(rest) for kind in self.kinds)
        self.check_writes(*arguments)
        device = find_device(entry, arguments)
        results = tuple(
            torch.empty(
                [_open_size() if size is None else size for size in shape],
                dtype=torch_dtype(result),
                device="cpu" if result.shape is None else device,
            )
            for result, shape in zip(
                entry.results, self._shapes(*arguments), strict=True
            )
        )
        return results[0] if len(results) == 1 else results or None


def _open_size() -> Any:
    return torch.library.get_ctx().new_dynamic_size()


@dataclass
class _Op:
    schema: str
    definition: Any
    """It stays, since graphs and users refer to the op."""
    rules: Any = None
    kernel: _native.TorchKernel | None = None


_ops: dict[str, _Op] = {}
_lock = threading.Lock()


def _define(name: str, schema: str) -> _Op:
    space, short = name.split("::")
    if name not in _ops:
        if hasattr(getattr(torch.ops, space), short):
            raise ValueError(f"PyTorch has an op called {name} already")
        definition = torch.library.Library(space, "FRAGMENT")
        definition.define(short + schema, tags=[torch.Tag.pt2_compliant_tag])
        _ops[name] = _Op(schema, definition)
    if _ops[name].schema != schema:
        raise ValueError(
            f"{name} is registered as {_ops[name].schema}, and cannot become {schema}"
        )
    return _ops[name]


def _make_recorder(op: Any, derivative: Any) -> Callable[..., Any]:
    """As `register_autograd` does, but that would drop a tangent without a word."""
    record = autograd.make_autograd_impl(op, derivative)

    def recorder(keys: Any, *arguments: Any) -> Any:
        if forward_ad._current_level >= 0 and any(
            torch.is_tensor(x) and forward_ad.unpack_dual(x).tangent is not None
            for x in arguments
        ):
            raise NotImplementedError(f"{op} has no derivative in forward mode")
        return record(keys, *arguments)

    return recorder


def register(
    entry: Entry,
    name: str,
    result_shapes: ShapeFunction | None,
    backward: Callable[..., Any] | None,
    setup_context: Callable[..., Any] | None,
) -> Any:
    if not isinstance(name, str) or not re.fullmatch(
        f"{_IDENTIFIER}::{_IDENTIFIER}", name
    ):
        raise ValueError(f"an op's name must be like 'mylib::saxpy', not {name!r}")
    shapes = ResultShapes(entry, result_shapes)
    shapes.require()
    rules = _Rules(entry, name, shapes)
    if backward is None and setup_context is not None:
        raise TypeError("setup_context was given without backward")
    if backward is not None and "w" in rules.kinds:
        raise TypeError(
            f"'{entry.name}' writes to its arguments, so it has no backward"
        )
    kernel = _native.TorchKernel(
        os.fsencode(torch._C.__file__),
        torch_function(entry, result_shapes, boxes_numbers=True),
        rules.kinds,
        rules.check_writes,
        torch._C._increment_version,
    )

    space, short = name.split("::")
    with _lock:
        op = _define(name, _make_schema(entry, rules.kinds))
        if op.kernel is not None:
            op.kernel.withdraw()
            op.rules._destroy()
        op.kernel, op.rules = kernel, torch.library.Library(space, "FRAGMENT")
        kernel.serve(space, short, backward is not None)
        torch.library.register_fake(name, rules.fake, lib=op.rules)
        overload = getattr(getattr(torch.ops, space), short).default
        if backward is not None:
            recorder = _make_recorder(overload, autograd.Info(backward, setup_context))
            op.rules.impl(short, recorder, "Autograd", with_keyset=True)
    return overload
