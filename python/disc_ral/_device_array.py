"""Arrays in a GPU's memory."""

from typing import Any

import numpy as np

from . import _native
from ._types import ML_DTYPES, Array, SmallFloatArray, buffer_of, dtype_of

_DLPACK_CPU, _DLPACK_CUDA = (1, 0), 2

DEFAULT_STREAM = 1
"""CUDA's legacy default stream, as both the driver and DLPack number it."""


def _consumers_stream(stream: Any) -> int:
    """Zero for a consumer that orders its work itself."""
    if stream is None:
        return DEFAULT_STREAM
    if not isinstance(stream, int) or isinstance(stream, bool):
        raise TypeError(f"stream must be a CUDA stream's handle, not {stream!r}")
    if not -1 <= stream < 1 << 64:
        raise ValueError(f"stream must be a CUDA stream's handle, not {stream}")
    return 0 if stream == -1 else stream or DEFAULT_STREAM


def dense_strides(shape: tuple[int, ...]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return strides


def download(module: _native.Module, buffer: _native.Buffer) -> Array:
    """Waits for the work that writes `buffer`."""
    array = np.empty(buffer.shape, dtype_of(buffer.element))
    module.copy(buffer_of(array, buffer.element), buffer, 0)
    return array


def retyped(buffer: _native.Buffer, element: int, owner: object) -> _native.Buffer:
    return _native.Buffer(
        buffer.address,
        element,
        buffer.shape,
        buffer.strides,
        buffer.memory,
        buffer.ordinal,
        buffer.read_only,
        owner,
    )


class DeviceArray:
    """An array on a CUDA GPU.

    Pass it to an entry, or to `torch.from_dlpack` or `cupy.from_dlpack`, with no
    copy and no wait. The work that makes it may still be queued, and theirs is then
    ordered after it.
    """

    def __init__(
        self,
        buffer: _native.Buffer,
        module: _native.Module,
        library: type | None = None,
    ) -> None:
        self._buffer = buffer
        self._module = module
        # Calls on this array follow the current stream of that class of arrays. A
        # stream's handle would not do, since the stream may be destroyed.
        self._library = library

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._buffer.shape)

    @property
    def ndim(self) -> int:
        return len(self._buffer.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self._buffer.element)

    @property
    def device(self) -> str:
        """Such as "cuda:0"."""
        return f"cuda:{self._buffer.ordinal}"

    def wait(self) -> "DeviceArray":
        """Waits for the work that makes the array, and returns the array.

        Raises:
            ExecutionError: If that work failed, or the work that made its inputs.
        """
        self._buffer.wait()
        return self

    def numpy(self) -> Array:
        """Waits as `wait` does, and copies the array to the host."""
        array = download(self._module, self._buffer)
        return array.view(SmallFloatArray) if array.dtype.name in ML_DTYPES else array

    def item(self) -> Any:
        """The only element, as a Python number."""
        return self.numpy().item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on the GPU cannot reach NumPy without a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._buffer.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        buffer = self._buffer
        if dl_device == _DLPACK_CPU and copy is not False:
            buffer = buffer_of(self.numpy(), buffer.element)
        elif dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"cannot share {self!r} with the device {dl_device}")
        else:
            consumer = _consumers_stream(stream)
            if copy:
                buffer = self._copy(consumer or DEFAULT_STREAM)
            if copy and not consumer:
                buffer.wait()
            buffer.precede(consumer)
        versioned = max_version is not None and max_version[0] >= 1
        copied = buffer is not self._buffer
        return _native.export_capsule(buffer, versioned, copied)

    def _copy(self, stream: int) -> _native.Buffer:
        size = self.dtype.itemsize * int(np.prod(self.shape))
        address, owner = self._module.allocate(size, _native.DEVICE, stream)
        copy = _native.Buffer(
            address,
            self._buffer.element,
            self.shape,
            dense_strides(self.shape),
            _native.DEVICE,
            self._buffer.ordinal,
            False,
            owner,
        )
        self._module.copy(copy, self._buffer, stream)
        return copy

    def __reduce__(self) -> Any:
        raise TypeError("an array on the GPU cannot be pickled; pickle its .numpy()")

    def __repr__(self) -> str:
        return (
            f"DeviceArray(shape={self.shape}, dtype={self.dtype}, "
            f"device='{self.device}')"
        )
