"""An entry of a loaded program."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._bundle import format_signature
from ._convert import Converter, Operand
from ._device_array import DeviceArray
from ._image import Image
from ._staging import Argument, Stage
from ._types import ValueType

# CUDA's default stream, as both the driver and DLPack number it.
_LEGACY_STREAM = 1


def _stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    if not 0 <= handle < 1 << 64:
        raise ValueError(f"stream must be a CUDA stream's handle, not {handle}")
    return handle or _LEGACY_STREAM


class Entry(_native.Entry):
    """One public function of a program: `entry(*arguments, stream=None)`.

    An argument is a NumPy array, a number, or anything with DLPack. The call
    returns None, the one result, or a tuple, once its work has finished. Threads
    may share an entry, and it pickles with its program.

    `stream` is the CUDA stream to work on: a handle, or a stream of PyTorch, CuPy
    or cuda.core.
    """

    name: str
    inputs: tuple[ValueType, ...]
    results: tuple[ValueType, ...]
    location: str | None
    """Where it is defined, as "file:line:column"."""

    def __init__(self, image: Image, index: int) -> None:
        loaded = image.load()
        super().__init__(loaded.module, index)
        self._image, self._index, self._module = image, index, loaded.module
        self.name, self.location, inputs, results = loaded.entries[index]
        self.inputs = tuple(ValueType(*fields) for fields in inputs)
        self.results = tuple(ValueType(*fields) for fields in results)
        self.__name__ = self.name

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, stream: Any = None) -> Any: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self._image, self._index)

    def __repr__(self) -> str:
        return f"<disc_ral.Entry {self._signature()}>"

    def _signature(self) -> str:
        types = ([*map(str, self.inputs)], [*map(str, self.results)])
        return self.name + format_signature(*types)

    def _subject(self, position: int) -> str:
        return f"argument {position} of '{self.name}'"

    def _adapt(self, /, *arguments: Any, stream: Any = None, **others: Any) -> Any:
        """Makes the calls whose arguments do not all fit as they are."""
        if others:
            raise TypeError(
                f"'{self.name}' got an unexpected keyword argument '{min(others)}'"
            )
        if len(arguments) != len(self.inputs):
            plural = "" if len(self.inputs) == 1 else "s"
            raise TypeError(
                f"{self._signature()} takes {len(self.inputs)} argument{plural}, "
                f"but got {len(arguments)}"
            )
        module = self._module
        handle = module.stream if module.on_cuda else 0
        if stream is not None:
            if not module.on_cuda:
                raise ValueError(f"stream was given, but '{self.name}' is on the CPU")
            handle = _stream_handle(stream)

        operands: list[Any] = [
            Converter(self._subject(position), expected, handle).convert(argument)
            if expected._element
            else None
            for position, (expected, argument) in enumerate(
                zip(self.inputs, arguments, strict=True)
            )
        ]
        on_device = self._check_devices(operands)
        if not on_device and stream is None:
            handle = 0
        stage = Stage(module, handle)
        self._fit(operands, stage, on_device)
        results = self._run(tuple(operands), handle, on_device)
        stage.finish()
        if not on_device:
            return results
        if isinstance(results, tuple):
            return tuple(map(self._wrap, results))
        return self._wrap(results)

    def _check_devices(self, operands: list[Any]) -> bool:
        """Returns whether any argument is on the GPU."""
        module, found = self._module, False
        for position, operand in enumerate(operands):
            if not isinstance(operand, _native.Buffer):
                continue
            # Every GPU reaches managed memory, to which DLPack gives the index 0.
            is_shared = operand.memory == _native.MANAGED
            if not (
                module.on_cuda and (is_shared or operand.ordinal == module.ordinal)
            ):
                here = f"cuda:{module.ordinal}" if module.on_cuda else "the CPU"
                raise ValueError(
                    f"{self._subject(position)} is on cuda:{operand.ordinal}, but the "
                    f"program is on {here}"
                )
            found = True
        return found

    def _fit(self, operands: list[Any], stage: Stage, on_device: bool) -> None:
        """Replaces the operands that do not fit, first on the host."""
        arguments = {
            position: Argument(self._subject(position), self.inputs[position], operand)
            for position, operand in enumerate(operands)
            if operand is not None
        }
        for position, argument in arguments.items():
            operand = argument.operand
            if isinstance(operand, np.ndarray) and not self._fits(position, operand):
                argument.memory = _native.HOST
        stage.move(arguments.values())
        if on_device:
            for position, argument in arguments.items():
                stays = self._suits_gpu(position, argument.operand)
                argument.memory = None if stays else _native.DEVICE
            stage.move(arguments.values())
        for position, argument in arguments.items():
            operands[position] = argument.operand

    def _suits_gpu(self, position: int, operand: Operand) -> bool:
        access = self.inputs[position]._access
        if isinstance(operand, np.ndarray):
            # Results can stay on the GPU only if kernels need no host array.
            return not access & _native.KERNEL_ACCESS
        is_hidden = access & _native.HOST_ACCESS and operand.memory == _native.DEVICE
        return self._fits(position, operand) and not is_hidden

    def _wrap(self, result: Any) -> Any:
        if isinstance(result, _native.Buffer):
            return DeviceArray(result, self._module)
        return result
