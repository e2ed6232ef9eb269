"""Compiles MLIR for the CPU and for CUDA, and calls it on arrays without copying.

program = disc_ral.compile("saxpy.mlir")
y = program.main(x)
"""

from . import _native
from ._compiler import clear_cache
from ._device_array import DeviceArray
from ._dialect import Dialect
from ._entry import Entry
from ._errors import (
    CompileError,
    CompileWarning,
    Diagnostic,
    Error,
    ExecutionError,
    LoadError,
)
from ._handlers import handler
from ._image import free_unused_memory
from ._program import Program, compile, load
from ._streams import synchronize
from ._target import Target
from ._types import ValueType
from .frontends import from_onnx, from_torch

__version__: str = _native.VERSION

__all__ = [
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Diagnostic",
    "Dialect",
    "Entry",
    "Error",
    "ExecutionError",
    "LoadError",
    "Program",
    "Target",
    "ValueType",
    "clear_cache",
    "compile",
    "free_unused_memory",
    "from_onnx",
    "from_torch",
    "handler",
    "load",
    "synchronize",
]

# Tracebacks then show the public names.
for _class in (CompileError, CompileWarning, Error, ExecutionError, LoadError):
    _class.__module__ = __name__
