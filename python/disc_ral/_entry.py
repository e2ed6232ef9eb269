"""An entry of a loaded program."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native, _streams
from ._convert import Converter, Operand
from ._device_array import DeviceArray
from ._image import Image
from ._shapes import ShapeFunction
from ._signature import Signature
from ._staging import Argument, Stage
from ._types import ValueType


class Entry(_native.Entry):
    """One public function of a program: `entry(*arguments, out=None, stream=None)`.

    An argument is a NumPy array, a number, or anything with DLPack, and is given by
    position or by name. The call returns None, the one result, or a tuple. If any
    array is on a GPU, it returns with its work queued. Threads may share an entry,
    and it pickles with its program.

    `out` has arrays for the results: one array, a tuple in which None leaves a
    result to the runtime, or a dict by the results' names.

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
        self._signature = Signature(self.name, self.inputs, self.results)

    if TYPE_CHECKING:

        def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...

    def by_name(self, /, *arguments: Any, **keywords: Any) -> dict[str | int, Any]:
        """Calls the entry, and returns a dict of the results by their names.

        A result that has no name of its own has its position instead.
        """
        results = self._signature.list_results(self(*arguments, **keywords))
        return dict(zip(self._signature.result_keys, results, strict=True))

    def as_torch_op(
        self,
        name: str,
        result_shapes: ShapeFunction | None = None,
        *,
        backward: Callable[..., Any] | None = None,
        setup_context: Callable[..., Any] | None = None,
    ) -> Any:
        """Registers the entry as a custom op of PyTorch, and returns the op.

        Args:
            name: Such as "mylib::saxpy", for `torch.ops.mylib.saxpy`.
            result_shapes: Takes the op's arguments, and returns the shape of the
                result, or a tuple of shapes if there are several. It is needed
                unless the entry's types fix them.
            backward, setup_context: As for `torch.library.register_autograd`.
                Without them, a backward pass through the op is an error.
        """
        from ._torch_op import register

        return register(self, name, result_shapes, backward, setup_context)

    def as_jax_function(
        self, result_shapes: ShapeFunction | None = None
    ) -> Callable[..., Any]:
        """Returns a function of JAX arrays that calls the entry through XLA's FFI.

        It works under `jax.jit` and `jax.vmap`. It changes no argument: after the
        entry's results, it returns a new array for each that the entry writes.

        Args:
            result_shapes: As for `as_torch_op`.
        """
        from ._jax import make_function

        return make_function(self, result_shapes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self._image, self._index)

    def __repr__(self) -> str:
        return f"<disc_ral.Entry {self._signature}>"

    def _adapt(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Makes the calls whose arguments do not all fit as they are."""
        signature = self._signature
        ordered, options = signature.bind(arguments, keywords, ("out", "stream"))
        given = signature.bind_outputs(options.get("out"))
        stream = options.get("stream")
        is_tidy = len(arguments) == len(ordered) and (
            not options or given is options.get("out") and len(options) == 1
        )
        if stream is None and not is_tidy:
            return self(*ordered, out=given) if given else self(*ordered)
        if stream is not None and not self._module.on_cuda:
            raise ValueError(f"stream was given, but '{self.name}' is on the CPU")
        return self._convert_and_run(ordered, given, stream)

    def _convert_and_run(
        self, arguments: tuple[Any, ...], given: tuple[Any, ...], stream: Any
    ) -> Any:
        module, signature = self._module, self._signature
        choice = _streams.Choice()
        if stream is not None:
            choice = _streams.Choice(_streams.handle_of(stream))
        elif module.on_cuda:
            written = [t.written for t in self.inputs] + [True] * len(given)
            choice = _streams.choose(arguments + given, written, module.ordinal)
        handle, waits, library = choice

        operands: list[Any] = [
            Converter(signature.subjects[position], expected, handle).convert(argument)
            if expected._element
            else None
            for position, (expected, argument) in enumerate(
                zip(self.inputs, arguments, strict=True)
            )
        ]
        outputs = [self._convert_output(*item, handle) for item in enumerate(given)]
        on_device = self._check_devices(operands + outputs)
        if not on_device and stream is None:
            handle = 0
        originals = operands + outputs
        stage = Stage(module, handle)
        self._fit(operands, stage, on_device)
        for position, output in enumerate(outputs, len(operands)):
            if output is not None:
                stage.check_apart(signature.subjects[position], output)
        results = self._run(
            tuple(operands), tuple(outputs), given, handle, on_device, waits
        )
        stage.finish()
        if not on_device:
            return results
        for original in originals if waits else ():
            if isinstance(original, _native.Buffer):
                original.wait()
        if len(self.results) > 1:
            return tuple(self._wrap(result, library) for result in results)
        return self._wrap(results, library)

    def _convert_output(self, index: int, value: Any, stream: int) -> Operand | None:
        if value is None:
            return None
        position, expected = len(self.inputs) + index, self.results[index]
        subject = self._signature.subjects[position]
        if not expected._element:
            raise TypeError(f"{subject} is never sent; give None for it")
        converter = Converter(subject, expected, stream)
        output = converter.convert_output(value)
        if not self._fits(position, output):
            got = "an array that is misaligned, or has another byte order"
            raise converter.error(ValueError, got)
        return output

    def _check_devices(self, operands: list[Any]) -> bool:
        """Returns whether any argument or output is on the GPU."""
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
                    f"{self._signature.subjects[position]} is on "
                    f"cuda:{operand.ordinal}, but the program is on {here}"
                )
            found = True
        return found

    def _fit(self, operands: list[Any], stage: Stage, on_device: bool) -> None:
        """Replaces the operands that do not fit, first on the host."""
        subjects = self._signature.subjects
        arguments = {
            position: Argument(subjects[position], self.inputs[position], operand)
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

    def _wrap(self, result: Any, library: type | None) -> Any:
        if isinstance(result, _native.Buffer):
            return DeviceArray(result, self._module, library)
        return result
