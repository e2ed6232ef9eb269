"""From a module to a decomposed graph, and the sizes for which that holds."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any
from unittest.mock import patch

import torch
from torch._subclasses import FakeTensor
from torch.utils._pytree import tree_leaves, tree_map_only

from .._child import Report, refuse
from . import branches, dtypes, graph, importer, linalg, small_sizes, strides
from .conditions import Conditions


def _refuse_new_data(tensor: Any, data: Any) -> None:
    """A trace would not record it."""
    raise refuse("the module assigns to a tensor's 'data', which a program cannot do")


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
        examples = tree_leaves(module.example_inputs)
        tensors = [id(x) for x in examples if isinstance(x, torch.Tensor)]
        if len(set(tensors)) < len(tensors):
            raise refuse(
                "the program was exported with one tensor for two inputs, which "
                "PyTorch takes for one input; export it with a tensor for each"
            )
        return module
    if not isinstance(module, torch.nn.Module):
        raise TypeError(
            f"module must be a torch.nn.Module, not {type(module).__name__}"
        )
    args = (args,) if isinstance(args, torch.Tensor) else tuple(args)
    kwargs = dict(kwargs or {})
    if isinstance(dynamic_shapes, torch.export.ShapesCollection):
        # It knows the examples by their identities.
        dynamic_shapes = dynamic_shapes.dynamic_shapes(module, args, kwargs)
    # A trace keeps its examples' strides, and which of them are the same.
    args, kwargs = tree_map_only(torch.Tensor, strides.dense_copy, (args, kwargs))
    data = property(torch.Tensor.data.__get__, _refuse_new_data)
    with patch.object(FakeTensor, "data", data):
        return torch.export.export(
            module, args, kwargs, dynamic_shapes=dynamic_shapes, strict=False
        )


def _check_no_mutation(signature: Any) -> None:
    changed = [s.target for s in signature.output_specs if "MUTATION" in s.kind.name]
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
        trace = partial(_export, module, args, kwargs, dynamic_shapes)
        with branches.noting() as notes:
            exported = trace()
        strides.check_examples((args, kwargs), exported.graph)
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
        for condition in chain(
            small_sizes.find_conditions(exported, eager),
            branches.find_conditions(exported, notes, trace),
        ):
            conditions.require(condition)
    # The importer looks for every buffer here, even one that is not persistent.
    program._state_dict = _on_host({**program.state_dict, **program.constants})
    program._constants = _on_host(program.constants)
    return lambda: importer.load(program, conditions)
