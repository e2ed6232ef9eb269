"""From a PyTorch module to linalg."""

import re
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.extras import fx_importer

from .._errors import CompileError, Diagnostic
from . import _graph, _linalg
from ._child import Report, refuse


class _SharedWeights(fx_importer.FxImporterHooks):  # type: ignore[misc]
    """Lends MLIR each tensor's memory. The importer would go through a list."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], tuple[Any, Any]] = {}

    def resolve_literal(self, importer: Any, literal: Any, info: Any = None) -> Any:
        if not isinstance(literal, torch.Tensor) or literal.numel() <= 1:
            return None
        key = (literal.data_ptr(), literal.dtype, literal.shape, literal.stride())
        if key not in self._known:
            data = literal.contiguous().view(-1).view(torch.uint8)
            elements = ir.DenseResourceElementsAttr.get_from_buffer(
                data.numpy(),
                "weights",
                fx_importer.create_mlir_tensor_type(literal),
                alignment=literal.element_size(),
            )
            # With the tensor, so that no other gets its address.
            self._known[key] = elements, literal
        return ir.Operation.create(
            "torch.vtensor.literal",
            results=[importer._cc.tensor_to_vtensor_type(literal)],
            attributes={"value": self._known[key][0]},
        ).result


def _export(
    module: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    dynamic_shapes: Any,
) -> Any:
    if isinstance(module, torch.export.ExportedProgram):
        if len(args) or kwargs or dynamic_shapes is not None:
            raise TypeError("an ExportedProgram has its examples and shapes already")
        return module
    if not isinstance(module, torch.nn.Module):
        raise TypeError(
            f"module must be a torch.nn.Module, not {type(module).__name__}"
        )
    args = (args,) if isinstance(args, torch.Tensor) else tuple(args)
    return torch.export.export(
        module, args, dict(kwargs or {}), dynamic_shapes=dynamic_shapes, strict=False
    )


def _check_no_mutation(signature: Any) -> None:
    changed = [*signature.buffers_to_mutate.values()]
    changed += signature.user_inputs_to_mutate.values()
    if changed:
        raise refuse(
            f"the module changes '{changed[0]}' in place, which a program cannot do; "
            "is it in eval() mode?"
        )


def _blame(error: Exception) -> CompileError:
    """The importer's errors name no op, but its frames hold the one it was at."""
    message, place = f"torch-mlir cannot import the module: {error}", None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        node = frame.f_locals.get("node")
        if isinstance(node, torch.fx.Node) and node.op == "call_function":
            message = f"the op '{node.target}' is not supported: {error}"
            places = re.findall(r'File "(.+)", line (\d+)', node.stack_trace or "")
            place = places[-1] if places else None
    if place is None:
        return refuse(message)
    diagnostic = Diagnostic("error", message, place[0], int(place[1]), 0)
    return CompileError(str(diagnostic), [diagnostic])


def _on_host(weights: Mapping[str, Any]) -> dict[str, Any]:
    """A fork cannot reach a GPU."""
    return {
        name: value.detach().cpu() if isinstance(value, torch.Tensor) else value
        for name, value in weights.items()
    }


def _import(program: Any) -> _linalg.Model:
    # This process is a fork, without OpenMP's threads.
    torch.set_num_threads(1)
    _graph.keep_only_tensors(program.graph)
    _graph.take_weights_out_of_lists(program.graph)

    context = _linalg.create_context()
    importer = fx_importer.FxImporter(context=context, hooks=_SharedWeights())
    try:
        function = importer.import_frozen_program(program, func_name="main")
    except (AssertionError, RuntimeError, ValueError) as error:
        raise _blame(error) from error
    # In an export, no dynamic dimension is ever broadcast.
    function.attributes["torch.assume_strict_symbolic_shapes"] = ir.UnitAttr.get(
        context
    )
    return _linalg.Model(
        importer.module.operation,
        "func.func(torch-match-quantized-custom-ops),"
        "torchdynamo-export-to-torch-backend-pipeline",
    )


def export(
    module: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    dynamic_shapes: Any,
    report: Report,
) -> Callable[[], _linalg.Model]:
    """Runs the module's own code here, and returns the rest of the import."""
    report("exporting")
    with torch.no_grad(), warnings.catch_warnings():
        # PyTorch's warnings about its own internals.
        warnings.simplefilter("ignore", FutureWarning)
        program = _export(module, args, kwargs, dynamic_shapes)
        report("decomposing")
        program = _graph.decompose(program)
    _check_no_mutation(program.graph_signature)
    # The importer looks for every buffer here, even one that is not persistent.
    program._state_dict = _on_host({**program.state_dict, **program.constants})
    program._constants = _on_host(program.constants)
    return lambda: _import(program)
