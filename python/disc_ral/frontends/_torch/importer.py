"""From a decomposed graph to torch-mlir's dialect."""

from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch._subclasses import FakeTensorMode
from torch_mlir import ir
from torch_mlir.extras import fx_importer

from . import dtypes, graph, linalg, primitives
from .conditions import Conditions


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


class _NamedLocations(fx_importer.ContextCache):  # type: ignore[misc]
    """Names each op's location after the op that the module called."""

    def get_node_location(self, node: Any) -> Any:
        with self._c:
            place = graph.place_of(node)
            location = ir.Location.file(*place) if place else ir.Location.unknown()
            return ir.Location.name(f"op {graph.called_op(node)}", location)


def _prepare(module: Any) -> None:
    # This process is a fork, without OpenMP's threads.
    torch.set_num_threads(1)
    mode = detect_fake_mode([node.meta.get("val") for node in module.graph.nodes])
    for each in module.modules():
        graph.tidy(each.graph)
        graph.check_not_random(each.graph)
        with FakeTensorMode() if mode is None else mode:
            dtypes.spell_out(each.graph)


def _import(context: Any, hooks: Any, method: str, source: Any) -> Any:
    importer = fx_importer.FxImporter(context=context, hooks=hooks)
    importer._cc = _NamedLocations(context, py_attr_tracker=importer._py_attr_tracker)
    try:
        function = getattr(importer, method)(source, func_name="main")
    except Exception as error:
        raise graph.blame(error) from error
    # In a trace, no dynamic dimension is ever broadcast.
    function.attributes["torch.assume_strict_symbolic_shapes"] = ir.UnitAttr.get(
        context
    )
    module = importer.module.operation
    primitives.lower(module)
    return module


def load(program: Any, conditions: Conditions) -> linalg.Model:
    inputs = graph.user_inputs(program)
    ends = [*inputs, *program.graph.output_node().args[0]]
    elements = [dtypes.element_name(getattr(n, "meta", {}).get("val")) for n in ends]
    _prepare(program.graph_module)
    graph.take_weights_out_of_lists(program.graph)
    context = linalg.create_context()
    module = _import(context, _SharedWeights(), "import_frozen_program", program)

    def finish(main: Any) -> None:
        conditions.emit(main)
        with context:
            names = ({"disc_ral.name": ir.StringAttr.get(n.name)} for n in inputs)
            main.attributes["arg_attrs"] = ir.ArrayAttr.get(
                list(map(ir.DictAttr.get, names))
            )

    return linalg.Model(module, elements, finish)


def load_graph(module: Any, context: Any) -> Any:
    """Imports a `GraphModule` that has no weights."""
    _prepare(module)
    return _import(context, None, "import_graph_module", module)
