"""Calls an entry on PyTorch's tensors, as one of PyTorch's own ops would run."""

import sys
from typing import Any

import torch

from . import _native
from ._entry import Entry
from ._errors import Error
from ._shapes import ResultShapes, ShapeFunction
from ._types import ValueType


def torch_dtype(value: ValueType) -> Any:
    name = getattr(value.dtype, "name", None)
    if name is not None and not hasattr(torch, name):
        raise TypeError(f"PyTorch has no type for the elements of {value}")
    return name and getattr(torch, name)


class _Library:
    """What the native function needs from PyTorch."""

    types = (torch.Tensor, torch.nn.Parameter)
    """Those whose data are what they seem. The first has DLPack's exchange API."""

    def __init__(self, entry: Entry, shapes: ResultShapes, boxes_numbers: bool) -> None:
        self._entry, self._shapes = entry, shapes
        self.find_shapes, self.check_result = shapes.function, shapes.check_size
        self.dtypes = tuple(
            torch_dtype(result) if boxes_numbers or result.shape is not None else None
            for result in entry.results
        )
        """None for a result that stays a Python number."""
        # Inductor's allocator takes half the time of `torch.empty_strided`.
        self.empty_on_host = torch._C._dynamo.guards._empty_strided_cpu

    def empty_on_device(self, shape: Any, strides: Any, dtype: Any) -> Any:
        device = torch.device("cuda", self._entry._module.ordinal)
        return torch.empty_strided(shape, strides, dtype=dtype, device=device)

    @staticmethod
    def make_dense(tensor: Any) -> Any:
        return tensor.detach().clone(memory_format=torch.contiguous_format)

    def check_shapes(self, returned: Any) -> Any:
        shapes = [
            tuple(None if size is None else int(size) for size in shape)
            for shape in self._shapes.check(returned)
        ]
        return shapes[0] if len(shapes) == 1 else shapes

    def adapt(self, *arguments: Any) -> Any:
        """Makes the calls that the native function cannot, or says what is wrong."""
        if "torch._dynamo" in sys.modules:
            return torch.compiler.disable(self._adapt)(arguments)
        return self._adapt(arguments)

    def _adapt(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        entry = self._entry
        returned = entry(
            *(x.detach() if isinstance(x, torch.Tensor) else x for x in arguments)
        )
        device = find_device(entry, arguments)
        results = [*entry._signature.list_results(returned)]
        for position, shape in enumerate(self._shapes(*arguments)):
            result, dtype = results[position], self.dtypes[position]
            for axis, size in enumerate(shape):
                self.check_result(position, axis, size, result.shape[axis])
            if dtype and entry.results[position].shape is None:
                results[position] = torch.tensor(result, dtype=dtype, device="cpu")
            elif dtype:
                results[position] = _import(result).to(
                    device, memory_format=torch.contiguous_format, copy=True
                )
        return tuple(results)


def _import(array: Any) -> Any:
    """PyTorch has no negative strides."""
    strides = getattr(array, "_buffer", array).strides
    if min(strides, default=0) < 0:
        return torch.from_dlpack(array.__dlpack__(max_version=(1, 1), copy=True))
    return torch.from_dlpack(array)


def find_device(entry: Entry, arguments: tuple[Any, ...]) -> Any:
    """Where the arrays that a call returns are."""
    tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
    if not tensors and entry._module.on_cuda:
        return torch.device("cuda", entry._module.ordinal)
    return next((x.device for x in tensors if not x.is_cpu), torch.device("cpu"))


def torch_function(
    entry: Entry,
    result_shapes: ShapeFunction | None = None,
    *,
    boxes_numbers: bool = False,
) -> _native.TensorFunction:
    """Returns a function from tensors and numbers to a tuple of the entry's results.

    Each array is a new, contiguous tensor from PyTorch's allocator. The entry
    computes it in place if its shape is static or comes from `result_shapes`, and
    otherwise it is copied there. Work on a GPU is left queued on PyTorch's current
    stream. Autograd sees nothing of the call.

    With `boxes_numbers`, a scalar result is a tensor on the CPU.
    """
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        raise Error(f"disc_ral needs PyTorch 2.10 or later, not {torch.__version__}")
    library = _Library(entry, ResultShapes(entry, result_shapes), boxes_numbers)
    return _native.TensorFunction(entry, library)
