"""The types of an entry's values, and NumPy's counterparts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native

Array = npt.NDArray[Any]

_NUMPY_NAMES = {
    element: {"i1": "bool", "bf16": "bfloat16"}.get(name)
    or {"i": "int", "u": "uint", "f": "float"}[name[0]] + name.lstrip("uif")
    for name, element in _native.ELEMENTS.items()
}
_dtypes: dict[int, np.dtype[Any]] = {}


def dtype_of(element: int) -> np.dtype[Any]:
    if element not in _dtypes:
        if element == _native.ELEMENTS["bf16"]:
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


class BFloat16Array(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that can export bfloat16 through DLPack, as NumPy's cannot."""

    def __dlpack__(self, /, **options: Any) -> Any:
        element = _native.ELEMENTS["bf16"]
        if self.dtype != dtype_of(element):
            return super().__dlpack__(**options)
        if options.get("stream") is not None:
            raise ValueError("an array in host memory takes no stream")
        if options.get("dl_device") not in (None, self.__dlpack_device__()):
            raise BufferError("cannot export this array to another device")
        copy = bool(options.get("copy"))
        buffer = buffer_of(self.copy() if copy else self, element)
        version = options.get("max_version") or (0, 0)
        return _native.export_capsule(buffer, version[0] >= 1, copy)
