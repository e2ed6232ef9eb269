"""Calls an entry on PyTorch's tensors, as one of PyTorch's own ops would run."""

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

    def __init__(self, entry: Entry, result_shapes: ShapeFunction | None) -> None:
        self._entry = entry
        self._shapes = ResultShapes(entry, result_shapes)
        self.find_shapes = result_shapes
        self.dtypes = tuple(
            None if result.shape is None else torch_dtype(result)
            for result in entry.results
        )
        # Inductor's allocator takes half the time of `torch.empty_strided`.
        self.empty_on_host = torch._C._dynamo.guards._empty_strided_cpu

    def empty_on_device(self, shape: Any, strides: Any, dtype: Any) -> Any:
        device = torch.device("cuda", self._entry._module.ordinal)
        return torch.empty_strided(shape, strides, dtype=dtype, device=device)

    @staticmethod
    def make_dense(tensor: Any) -> Any:
        tensor = tensor.detach().resolve_neg().resolve_conj()
        return tensor.contiguous() if tensor.layout == torch.strided else tensor

    def adapt(self, *arguments: Any) -> tuple[Any, ...]:
        """Makes the calls that the native function cannot, or says what is wrong."""
        entry = self._entry
        returned = entry(
            *(x.detach() if isinstance(x, torch.Tensor) else x for x in arguments)
        )
        results = [returned] if len(entry.results) == 1 else returned or ()
        return tuple(
            torch.from_dlpack(result).clone(memory_format=torch.contiguous_format)
            if dtype
            else result
            for result, dtype in zip(results, self.dtypes, strict=True)
        )


def torch_function(
    entry: Entry, result_shapes: ShapeFunction | None = None
) -> _native.TensorFunction:
    """Returns a function from tensors and numbers to a tuple of the entry's results.

    Each array is a new, contiguous tensor from PyTorch's allocator. The entry
    computes it in place if its shape is static or comes from `result_shapes`, and
    otherwise it is copied there. Autograd sees nothing of the call.
    """
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        raise Error(f"disc_ral needs PyTorch 2.10 or later, not {torch.__version__}")
    return _native.TensorFunction(entry, _Library(entry, result_shapes))
