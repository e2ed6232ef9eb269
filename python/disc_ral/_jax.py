"""Makes an entry a function of JAX arrays. python/native/XlaTarget.cpp serves it."""

import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from . import _native
from ._convert import Converter
from ._entry import Entry
from ._shapes import ResultShapes, ShapeFunction
from ._types import ValueType

_TARGET = "disc_ral"

for _platform, _handler in _native.XLA_HANDLERS.items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)

# Nothing tells us when XLA drops the last executable that calls an entry.
_targets: dict[Entry, tuple[str, _native.XlaTarget]] = {}
_lock = threading.Lock()


def _offer(entry: Entry) -> str:
    """Returns the name by which an executable asks for `entry`.

    The name is the same in each run of a script, so JAX's persistent cache works. It
    has the bundle's digest, so a saved executable never reaches another program.
    """
    with _lock:
        if entry not in _targets:
            bundle = entry._image.bundle
            digest = bundle.files[bundle.origin.name].digest()
            stem = f"{entry.name!a}:{digest}:"
            # Two loads of one bundle have their own globals and handlers.
            twins = sum(key.startswith(stem) for key, _ in _targets.values())
            key = f"{stem}{twins}"
            _targets[entry] = key, _native.XlaTarget(entry, key)
        return _targets[entry][0]


def _require_dtype(subject: str, value: ValueType) -> Any:
    if jax.dtypes.canonicalize_dtype(value.dtype) != value.dtype:
        raise TypeError(
            f"{subject} is a {value}, and JAX has {value.dtype} only with "
            "jax_enable_x64"
        )
    return value.dtype


def _convert_array(subject: str, expected: ValueType, argument: Any) -> Any:
    converter = Converter(subject, expected, 0)
    dtype = _require_dtype(subject, expected)
    if expected.shape == () and isinstance(argument, int | float | complex):
        return converter.convert(argument)
    if not isinstance(argument, jax.Array | np.ndarray | np.generic):
        raise converter.error(
            TypeError, f"{type(argument).__name__}, which is not an array"
        )
    converter.check_dtype(argument.dtype, argument.shape)
    converter.check_shape(argument.shape)
    return argument if argument.dtype == dtype else argument.view(dtype)


def _convert_scalar(subject: str, expected: ValueType, argument: Any) -> Any:
    """Takes a JAX array. The handler widens a number of 32 bits."""
    converter = Converter(subject, expected, 0)
    if argument.shape != ():
        raise converter.error(TypeError, f"an array of shape {argument.shape}")
    assert expected.dtype is not None
    kind = expected.dtype.kind
    dtype = _require_dtype(subject, expected) if kind == "c" else expected.dtype
    dtype = jax.dtypes.canonicalize_dtype(dtype)
    if kind in "biu":
        # Its value is unknown, so its type must show that it is in range.
        suits = np.can_cast(argument.dtype, dtype)
    else:
        suits = kind == "c" or argument.dtype.kind != "c"
    if not suits:
        raise converter.error(TypeError, f"a JAX scalar of {argument.dtype}")
    return argument.astype(dtype)


class _Call:
    """What XLA gets for one call."""

    def __init__(self, entry: Entry, arguments: tuple[Any, ...]) -> None:
        self.operands: list[Any] = []
        self.written: list[int] = []
        """Positions in `operands`."""
        self.constants = b""
        subjects = entry._signature.subjects
        for position, expected in enumerate(entry.inputs):
            subject, argument = subjects[position], arguments[position]
            if expected.dtype is None:
                continue
            if expected.written:
                self.written.append(len(self.operands))
            if expected.shape is not None:
                self.operands.append(_convert_array(subject, expected, argument))
            elif isinstance(argument, jax.Array):
                self.operands.append(_convert_scalar(subject, expected, argument))
            else:
                number = np.asarray(Converter(subject, expected, 0).convert(argument))
                self.constants += np.int64(position).tobytes()
                self.constants += number.tobytes().ljust(16, b"\0")


def make_function(
    entry: Entry, result_shapes: ShapeFunction | None
) -> Callable[..., Any]:
    shapes = ResultShapes(entry, result_shapes)
    shapes.require()
    values = entry.inputs + entry.results
    for subject, value in zip(entry._signature.subjects, values, strict=True):
        if value._element == _native.ELEMENTS["pvoid"]:
            raise TypeError(f"{subject} is a pointer, which JAX cannot pass")
    key = _offer(entry)

    def function(*arguments: Any, **keywords: Any) -> Any:
        arguments, _ = entry._signature.bind(arguments, keywords)
        call = _Call(entry, arguments)
        types = []
        for subject, result, shape in zip(
            shapes.subjects, entry.results, shapes(*arguments), strict=True
        ):
            if any(size is None for size in shape):
                raise ValueError(f"{subject}: JAX needs every size, but got {shape}")
            types.append(jax.ShapeDtypeStruct(shape, _require_dtype(subject, result)))
        aliases = {operand: len(types) + n for n, operand in enumerate(call.written)}
        for operand in (call.operands[position] for position in call.written):
            types.append(jax.ShapeDtypeStruct(operand.shape, operand.dtype))
        results = jax.ffi.ffi_call(
            _TARGET,
            tuple(types),
            has_side_effect=not types,
            vmap_method="sequential",
            input_output_aliases=aliases,
        )(*call.operands, entry=key, constants=np.frombuffer(call.constants, np.int64))
        return results[0] if len(results) == 1 else results or None

    function.__name__ = function.__qualname__ = entry.name
    return function
