"""Brings an exported PyTorch graph into the forms that torch-mlir imports."""

from typing import Any

import torch
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

_aten = torch.ops.aten


def _group_norm(
    x: Any, weight: Any, bias: Any, n: Any, c: Any, pixels: Any, groups: int, eps: float
) -> tuple[Any, Any, Any]:
    """PyTorch's own uses `as_strided`, which torch-mlir takes only if static."""
    exact = torch.promote_types(x.dtype, torch.float32)
    grouped = x.reshape(n, groups, c // groups, pixels).to(exact)
    mean = grouped.mean((2, 3), keepdim=True)
    centred = grouped - mean
    scale = torch.rsqrt((centred * centred).mean((2, 3), keepdim=True) + eps)
    result = centred * scale
    if weight is not None:
        result = result * weight.reshape(groups, -1, 1)
    if bias is not None:
        result = result + bias.reshape(groups, -1, 1)
    return (
        result.reshape(x.shape).to(x.dtype),
        mean.reshape(n, groups).to(x.dtype),
        scale.reshape(n, groups).to(x.dtype),
    )


def decompose(program: Any) -> Any:
    table = {**get_decomposition_table(), _aten.native_group_norm.default: _group_norm}
    # Attention's decomposition has other strides than it, which a view would refuse.
    views = program.graph.find_nodes(op="call_function", target=_aten.view.default)
    try:
        for node in views:
            node.target = _aten.reshape.default
        program.graph_module.recompile()
        return program.run_decompositions(table)
    finally:
        # The program may be the caller's.
        for node in views:
            node.target = _aten.view.default
        program.graph_module.recompile()


def keep_only_tensors(graph: Any) -> None:
    """Drops the options and the Nones that the export has fixed."""
    for node in graph.find_nodes(op="placeholder"):
        is_fixed = isinstance(node.meta.get("val"), bool | int | float | str | None)
        if is_fixed and not node.users:
            graph.erase_node(node)
    (output,) = graph.find_nodes(op="output")
    output.args = (tuple(value for value in output.args[0] if value is not None),)


def take_weights_out_of_lists(graph: Any) -> None:
    """The importer takes a weight as an op's argument, but not in a list of them."""
    for source in graph.find_nodes(op="placeholder"):
        if not isinstance(source.meta.get("val"), torch.Tensor):
            continue
        for user in list(source.users):
            lists = [arg for arg in user.args if isinstance(arg, list | tuple)]
            if any(item is source for items in lists for item in items):
                with graph.inserting_before(user):
                    copy = graph.call_function(_aten.clone.default, (source,))
                copy.meta = {**source.meta}
                user.replace_input_with(source, copy)
