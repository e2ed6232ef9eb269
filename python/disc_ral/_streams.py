"""The CUDA stream that a call works on."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from . import _native
from ._device_array import DEFAULT_STREAM, DeviceArray

_DLPACK_CUDA_DEVICES = (2, 13)
# Their arrays never change, but their capsules do not always say so.
_IMMUTABLE_LIBRARIES = ("jax", "jaxlib", "tensorflow")


def synchronize() -> None:
    """Waits for all the work that calls have left queued on a GPU.

    Raises:
        ExecutionError: If some of it failed, and that has not been raised yet.
    """
    _native.finish_queued_work()
    _native.raise_failures()


def is_immutable(array: Any) -> bool:
    return type(array).__module__.partition(".")[0] in _IMMUTABLE_LIBRARIES


def is_on_gpu(array: Any) -> bool:
    try:
        return array.__dlpack_device__()[0] in _DLPACK_CUDA_DEVICES
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError):
        # Its conversion will say what is wrong.
        return False


def handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    if not 0 <= handle < 1 << 64:
        raise ValueError(f"stream must be a CUDA stream's handle, not {handle}")
    return handle or DEFAULT_STREAM


class Choice(NamedTuple):
    stream: int = 0
    waits: bool = False
    """Whether the call must wait for its work."""
    library: type | None = None
    """The class of arrays whose current stream this is, if the class alone tells."""


def _ask(array: Any, gpu: int) -> Choice:
    """Where the array's library works now, if it tells."""
    is_ours = isinstance(array, DeviceArray)
    library = array._library if is_ours else type(array)
    if library and (stream := _native.current_stream(library, gpu)):
        return Choice(stream, library=library)
    return Choice(getattr(array, "__cuda_array_interface__", {}).get("stream") or 0)


def choose(arrays: Sequence[Any], written: Sequence[bool], gpu: int) -> Choice:
    """For a call that names no stream.

    DLPack orders a library's earlier work before ours. Only a shared stream orders
    its later work after ours.
    """
    foreign = [
        (_ask(array, gpu), is_written)
        for array, is_written in zip(arrays, written, strict=True)
        if not isinstance(array, DeviceArray)
        and not is_immutable(array)
        and is_on_gpu(array)
    ]
    ours = (_ask(array, gpu) for array in arrays if isinstance(array, DeviceArray))
    answers = chain((answer for answer, _ in foreign), ours)
    chosen = next((one for one in answers if one.stream), Choice(DEFAULT_STREAM))
    waits = any(
        answer.stream != chosen.stream if answer.stream else is_written
        for answer, is_written in foreign
    )
    return chosen._replace(waits=waits)
