"""Compiles PyTorch and ONNX models, by way of linalg."""

import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._options import CompileOptions, Options, StrPath
from .._program import Program, _build, compile
from .._source import Recipe, Source
from .._target import Target
from ._onnx_snapshot import Snapshot
from ._progress import Progress

if TYPE_CHECKING:
    from onnx import ModelProto
    from typing_extensions import Unpack

__all__ = ["from_onnx", "from_torch"]


def _require(extra: str, *packages: str) -> None:
    missing = [name for name in packages if importlib.util.find_spec(name) is None]
    if missing:
        raise ModuleNotFoundError(
            f"compiling this model needs {' and '.join(missing)}: "
            f"pip install 'disc-ral[{extra}]'",
            name=missing[0],
        )


def from_torch(
    module: Any,
    example_args: Sequence[Any] = (),
    example_kwargs: Mapping[str, Any] | None = None,
    *,
    dynamic_shapes: Any = None,
    target: Target | None = None,
    **options: "Unpack[CompileOptions]",
) -> Program:
    """Compiles a PyTorch module's forward pass, with its weights as they are now.

    The program takes the example's tensors, in their order, and returns those that
    the module returns, flattened.

    Args:
        module: A `torch.nn.Module`, or a `torch.export.ExportedProgram`.
        example_args, example_kwargs, dynamic_shapes: As for `torch.export.export`.
            A dimension that is not declared dynamic has the example's size.
        target, options: As for `compile`.

    Raises:
        CompileError: If the model has an op that is not supported.
    """
    Options().updated("from_torch", CompileOptions, options).retargeted(target)
    _require("torch", "torch", "torch_mlir")
    from . import _torch

    with Progress(type(module).__name__) as progress:
        load = _torch.export(
            module, example_args, example_kwargs, dynamic_shapes, progress.start
        )
        source = _torch.translate(load, progress.start)
        progress.start("compiling")
        return compile(source, target, **options)


def from_onnx(
    path: "StrPath | ModelProto",
    target: Target | None = None,
    **options: "Unpack[CompileOptions]",
) -> Program:
    """Compiles an ONNX model, or takes it from the cache without importing it.

    The program takes the graph's inputs and returns its outputs, in their order and
    with their names. Symbolic dimensions stay dynamic.

    Args:
        path: The `.onnx` file, with any external data beside it, or a `ModelProto`.
        target, options: As for `compile`. The name is by default the file's stem.

    Raises:
        CompileError: If it is no ONNX model, or has an op that is not supported.
    """
    parsed = Options().updated("from_onnx", CompileOptions, options).retargeted(target)
    _require("onnx", "onnx")
    model = Snapshot.of(path)
    if parsed.name is None and model.file:
        parsed = replace(parsed, name=model.file.stem)
    with Progress(model.file.name if model.file else "ModelProto") as progress:

        def translate() -> bytes:
            from . import _onnx

            source = _onnx.translate(model, progress.start)
            progress.start("compiling")
            return source

        progress.start("loading")
        return _build(Source(Recipe(model.digest, translate)), parsed)
