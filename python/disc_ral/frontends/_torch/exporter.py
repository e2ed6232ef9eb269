"""From a module to a decomposed graph, and the sizes for which that holds."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from .._child import Report, refuse
from . import dtypes, graph, importer, linalg, small_sizes
from .conditions import Conditions


def _export(
    module: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    dynamic_shapes: Any,
) -> Any:
    if isinstance(module, torch.export.ExportedProgram):
        if len(args) or kwargs or dynamic_shapes is not None:
            raise TypeError("an ExportedProgram has its examples and shapes already")
        # A loaded program regains its guards only when its examples are traced again.
        if module.example_inputs is None and getattr(module, "_guards_code", None):
            raise refuse("an ExportedProgram with guards needs its example_inputs")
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


def _on_host(weights: Mapping[str, Any]) -> dict[str, Any]:
    """A fork cannot reach a GPU."""
    return {
        name: dtypes.as_signed(value.detach().cpu())
        if isinstance(value, torch.Tensor)
        else value
        for name, value in weights.items()
    }


def export(
    module: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None,
    dynamic_shapes: Any,
    report: Report,
) -> Callable[[], linalg.Model]:
    """Runs the module's own code here, and returns the rest of the import."""
    report("exporting")
    with torch.no_grad(), warnings.catch_warnings():
        # PyTorch's warnings about its own internals.
        warnings.simplefilter("ignore", FutureWarning)
        exported = _export(module, args, kwargs, dynamic_shapes)
        graph.check_resizes(exported.graph)
        report("decomposing")
        try:
            program = graph.decompose(exported)
        except Exception as error:
            raise graph.blame(error) from error
        _check_no_mutation(program.graph_signature)
        graph.keep_only_tensors(program.graph)
        conditions = Conditions(graph.user_inputs(program), exported.range_constraints)
        report("trying sizes of 1 and 0")
        eager = None if exported is module else module
        for minimum in small_sizes.find_minimums(exported, eager):
            conditions.require(minimum)
    # The importer looks for every buffer here, even one that is not persistent.
    program._state_dict = _on_host({**program.state_dict, **program.constants})
    program._constants = _on_host(program.constants)
    return lambda: importer.load(program, conditions)
