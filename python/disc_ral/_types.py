"""The types of an entry's values, and NumPy's counterparts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native

Array = npt.NDArray[Any]


def _numpy_name(spelling: str) -> str:
    """NumPy's name for the type that call names spell so."""
    if spelling.startswith("f8"):
        return f"float8_{spelling[2:].lower()}"
    odd = {
        "i1": "bool",
        "bf16": "bfloat16",
        "cf32": "complex64",
        "cf64": "complex128",
        "pvoid": "uintp",
    }
    if spelling in odd:
        return odd[spelling]
    return {"i": "int", "u": "uint", "f": "float"}[spelling[0]] + spelling.lstrip("uif")


_NUMPY_NAMES = {
    element: _numpy_name(spelling) for spelling, element in _native.ELEMENTS.items()
}
ML_DTYPES = {
    name: element
    for element, name in _NUMPY_NAMES.items()
    if name.startswith(("bfloat", "float8_"))
}
"""The elements that NumPy has only with `ml_dtypes`, by their names there."""
_dtypes: dict[int, np.dtype[Any]] = {}


def dtype_of(element: int) -> np.dtype[Any]:
    if element not in _dtypes:
        if _NUMPY_NAMES[element] in ML_DTYPES:
            import ml_dtypes  # noqa: F401  (it teaches NumPy the name)
        _dtypes[element] = np.dtype(_NUMPY_NAMES[element])
    return _dtypes[element]


@dataclass(frozen=True)
class ValueType:
    """The type of an input or a result. Its `str` is as MLIR prints it."""

    text: str
    _element: int = field(repr=False)
    shape: tuple[int | None, ...] | None
    """None for a scalar. A dynamic size is None."""
    strides: tuple[int | None, ...] | None = None
    """In elements; None for row-major without gaps. A dynamic stride is None."""
    _access: int = field(default=0, repr=False)
    name: str | None = field(default=None, compare=False)
    """What the program calls this input or result, if anything."""

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """None for an input that the entry never receives."""
        return dtype_of(self._element) if self._element else None

    @property
    def written(self) -> bool:
        """Whether the entry may write this input."""
        return self.shape is not None and bool(self._access & _native.WRITTEN)

    def __str__(self) -> str:
        return self.text


def buffer_of(array: Array, element: int) -> _native.Buffer:
    """Describes an array whose strides are whole elements."""
    strides = [stride // array.itemsize for stride in array.strides]
    return _native.Buffer(
        array.ctypes.data,
        element,
        array.shape,
        strides,
        _native.HOST,
        0,
        not array.flags.writeable,
        array,
    )


class SmallFloatArray(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that, unlike NumPy's, exports `ml_dtypes` through DLPack."""

    def __dlpack__(self, /, **options: Any) -> Any:
        element = ML_DTYPES.get(self.dtype.name)
        if element is None or self.dtype != dtype_of(element):
            return super().__dlpack__(**options)
        if options.get("stream") is not None:
            raise ValueError("an array in host memory takes no stream")
        if options.get("dl_device") not in (None, self.__dlpack_device__()):
            raise BufferError("cannot export this array to another device")
        copy = bool(options.get("copy"))
        buffer = buffer_of(self.copy() if copy else self, element)
        version = options.get("max_version") or (0, 0)
        return _native.export_capsule(buffer, version[0] >= 1, copy)


# Results that were pickled name their class so.
BFloat16Array = SmallFloatArray
