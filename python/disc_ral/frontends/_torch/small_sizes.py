"""Finds out whether an export holds for sizes of 1 and 0.

PyTorch traces a dynamic size as if it were 2 or more, and records no guard for a
branch on `n > 1` or for a `squeeze()`. A batch of one is too common to refuse, so
the module and its graph are run at those sizes, and compared.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import sympy
import torch
from torch.export.graph_signature import InputKind
from torch.utils._pytree import tree_flatten, tree_leaves

from .. import _child
from .conditions import find_places


def _resized(example: Any, traced: Any, symbol: Any, size: int) -> Any:
    def resolve(old: int, dynamic: Any) -> int:
        if isinstance(dynamic, int) or symbol not in dynamic.node.expr.free_symbols:
            return old
        return max(int(dynamic.node.expr.subs(symbol, size)), 0)

    if not isinstance(example, torch.Tensor):
        return resolve(example, traced) if isinstance(traced, torch.SymInt) else example
    shape = [resolve(*pair) for pair in zip(example.shape, traced.shape, strict=True)]
    if example.is_floating_point():
        # The example may be all zeros, on which two branches would agree.
        generator = torch.Generator().manual_seed(0)
        return (torch.rand(shape, generator=generator) / 2 + 0.25).to(example)
    return example[tuple(map(slice, shape))].clone()


class _Graph(torch.fx.Interpreter):  # type: ignore[misc]
    """Notes whether an op, such as a `squeeze`, gives another rank than was traced."""

    keeps_ranks = True

    def run_node(self, node: Any) -> Any:
        result, traced = super().run_node(node), node.meta.get("val")
        if isinstance(result, torch.Tensor) and isinstance(traced, torch.Tensor):
            self.keeps_ranks &= result.ndim == traced.ndim
        return result


def _attempt(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        results = tree_leaves(function(*args, **kwargs))
    except Exception:
        return None
    return [torch.as_tensor(r) for r in results if isinstance(r, torch.Tensor | int)]


def _agree(ours: Any, theirs: Any) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    return len(ours) == len(theirs) and all(
        a.shape == b.shape and torch.allclose(a, b, 1e-2, 1e-3, equal_nan=True)
        for a, b in zip(ours, theirs, strict=True)
    )


def _in_child(test: Callable[[], bool]) -> bool:
    """Keeps the module's prints, changes and crashes from the user's process."""
    if torch.cuda.is_initialized():
        return test()

    def work(report: _child.Report) -> bool:
        torch.set_num_threads(1)
        return test()

    try:
        return _child.run(work)
    except _child.Crash:
        return False


def find_minimums(program: Any, module: Any) -> Iterator[Any]:
    """Yields conditions such as `s0 >= 2`. Without a module, runs only the graph."""
    if program.example_inputs is None:
        return
    specs = program.graph_signature.input_specs
    nodes = zip(program.graph.find_nodes(op="placeholder"), specs, strict=True)
    inputs = [node for node, spec in nodes if spec.kind == InputKind.USER_INPUT]
    examples, structure = tree_flatten(program.example_inputs)
    weights = {**program.state_dict, **program.constants}

    def holds(symbol: Any, size: int) -> bool:
        given = [
            _resized(example, node.meta["val"], symbol, size)
            for example, node in zip(examples, inputs, strict=True)
        ]
        rest = iter(given)
        every = [weights[spec.target] if spec.target else next(rest) for spec in specs]
        graph = _Graph(program.graph_module)
        exported = _attempt(graph.run, *every, enable_io_processing=False)
        # At size 1, the example's indices may be what is wrong.
        if not graph.keeps_ranks or (exported is None and size == 0):
            return False
        if module is None:
            return True
        args, kwargs = structure.unflatten(given)
        return _agree(exported, _attempt(module, *args, **kwargs))

    sizes = [
        size for place, size in find_places(inputs).items() if place.axis is not None
    ]
    for symbol in dict.fromkeys(s for size in sizes for s in size.free_symbols):
        if (bounds := program.range_constraints.get(symbol)) and bounds.lower > 2:
            continue
        for size in (1, 0):
            if not _in_child(partial(holds, symbol, size)):
                yield sympy.Ge(symbol, size + 1, evaluate=False)
                break
