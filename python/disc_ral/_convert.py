"""Turns what the user passes into arrays of an exact type, without copying."""

import cmath
import numbers
from typing import Any, cast

import numpy as np

from . import _native
from ._device_array import DeviceArray, retyped
from ._streams import is_immutable, is_on_gpu
from ._types import Array, ValueType, dtype_of

Operand = Array | _native.Buffer
"""A NumPy array for host memory, and a Buffer for the GPU's."""


def is_read_only(operand: Operand) -> bool:
    if isinstance(operand, np.ndarray):
        return not operand.flags.writeable
    return operand.read_only


class Converter:
    """Converts one value. `subject` names it in errors."""

    def __init__(self, subject: str, expected: ValueType, stream: int) -> None:
        self._subject = subject
        self._expected = expected
        self._dtype = dtype_of(expected._element)
        self._stream = stream

    def error(self, kind: type[Exception], got: str) -> Exception:
        return kind(f"{self._subject}: expected {self._expected}, got {got}")

    def convert(self, value: Any) -> Operand:
        """A scalar becomes an array of rank zero."""
        shape = self._expected.shape
        if shape is None:
            return self._scalar(value)
        if shape == () and isinstance(value, int | float | complex | np.generic):
            array = self._scalar(value)
            array.flags.writeable = False
            return array
        operand = self._array(value)
        actual = tuple(operand.shape)
        if isinstance(operand, np.ndarray):
            operand = self._with_dtype(operand)
        elif operand.element != self._expected._element:
            self.check_dtype(dtype_of(operand.element), actual)
            operand = retyped(operand, self._expected._element, operand)
        self.check_shape(actual)
        return operand

    def convert_output(self, value: Any) -> Operand:
        """The array that `out=` gives for a result."""
        if self._expected.shape is None:
            raise TypeError(
                f"{self._subject} is a number, which is returned; give None for it"
            )
        if isinstance(value, int | float | complex | np.generic):
            raise self.error(TypeError, f"{type(value).__name__}, which is a number")
        operand = self.convert(value)
        if is_read_only(operand):
            raise self.error(ValueError, "a read-only array")
        return operand

    def check_shape(self, actual: tuple[int, ...]) -> None:
        shape = self._expected.shape or ()
        if actual != shape and (
            len(actual) != len(shape)
            or any(want not in (None, n) for want, n in zip(shape, actual, strict=True))
        ):
            raise self.error(ValueError, f"an array of shape {actual}")

    def check_dtype(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        """MLIR's integers are signless, so they take unsigned data too."""
        wanted = self._dtype
        if dtype.newbyteorder("=") != wanted and not (
            (dtype.kind, wanted.kind, dtype.itemsize) == ("u", "i", wanted.itemsize)
            and "si" not in self._expected.text
        ):
            raise self.error(TypeError, f"an array of {dtype} with shape {shape}")

    def _with_dtype(self, array: Array) -> Array:
        if array.dtype is self._dtype:
            return array
        self.check_dtype(array.dtype, array.shape)
        native = array.dtype.isnative
        return array.view(self._dtype if native else self._dtype.newbyteorder())

    def _array(self, value: Any) -> Operand:
        if isinstance(value, np.ndarray):
            if type(value) is not np.ndarray and hasattr(value, "mask"):
                raise self.error(TypeError, "a masked array, whose mask would be lost")
            return np.asarray(value)
        if isinstance(value, DeviceArray):
            return value._buffer
        if hasattr(value, "__dlpack__"):
            try:
                return self._import(value)
            except (BufferError, RuntimeError, TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                got = f"a {type(value).__name__} that cannot be shared: {error}"
                raise self.error(kind, got) from error
        try:
            if not isinstance(value, np.generic):
                return np.asarray(memoryview(value))
        except (TypeError, ValueError):
            pass
        raise self.error(TypeError, f"{type(value).__name__}, which is not an array")

    def _import(self, value: Any) -> Operand:
        options: dict[str, Any] = {}
        if self._stream and is_on_gpu(value):
            options["stream"] = self._stream
        # DLPack cannot describe a view that PyTorch has yet to negate or conjugate.
        if getattr(value, "is_neg", bool)() or getattr(value, "is_conj", bool)():
            value = value.resolve_neg().resolve_conj()
            frozen = True
        else:
            frozen = is_immutable(value)
        try:
            capsule = value.__dlpack__(max_version=(1, 1), **options)
        except TypeError:
            capsule = value.__dlpack__(**options)
        buffer = _native.import_capsule(capsule)
        buffer.read_only |= frozen
        # A subclass of NumPy's array would be copied.
        return np.asarray(buffer.on_host()) if buffer.memory == _native.HOST else buffer

    def _number(self, value: Any) -> Any:
        if isinstance(value, np.generic | numbers.Number):
            return value.item() if isinstance(value, np.generic) else value
        if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
            return value.item()
        if hasattr(value, "shape"):
            raise self.error(TypeError, f"an array of shape {tuple(value.shape)}")
        if hasattr(value, "__dlpack__"):
            array = self._array(value)
            if isinstance(array, np.ndarray):
                return self._number(array)
        return value

    def _scalar(self, value: Any) -> Array:
        number, dtype = self._number(value), self._dtype
        is_integer, is_complex = dtype.kind in "biu", dtype.kind == "c"
        inexact = numbers.Complex if is_complex else numbers.Real
        if not isinstance(number, numbers.Integral if is_integer else inexact):
            raise self.error(TypeError, type(number).__name__)
        if is_integer:
            number = int(cast(int, number))
            low, high = (0, 1)
            if dtype.kind != "b":
                low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            if not low <= number <= high:
                shown = number if number.bit_length() < 256 else "a huge integer"
                raise self.error(ValueError, f"{shown}, outside {low} to {high}")
            return np.array(number, dtype)
        try:
            given = complex(number) if is_complex else float(cast(float, number))
        except OverflowError:
            raise self.error(ValueError, "an integer that overflows it") from None
        with np.errstate(over="ignore"):
            array = np.array(given, dtype)
        held = array.item()
        # Most 8-bit floats have no infinity, and one has only positive numbers.
        if cmath.isnan(held) and not cmath.isnan(given):
            raise self.error(ValueError, f"{given}, which is outside its range")
        if cmath.isfinite(given) and not cmath.isfinite(held):
            raise self.error(ValueError, f"{given}, which overflows it")
        return array
