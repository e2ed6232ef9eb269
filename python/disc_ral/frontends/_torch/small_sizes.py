"""Finds out whether an export holds for sizes of 1 and 0.

PyTorch traces its ops as if each dynamic size were 2 or more, and records no guard
for a `squeeze()` or for an op that refuses an empty tensor. A batch of one is too
common to refuse, so the module and its graph are run at those sizes, and compared.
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
from .strides import is_strided, may_copy, name_of, writes


def _resized(example: Any, traced: Any, sizes: dict[Any, int]) -> Any:
    def resolve(old: int, dynamic: Any) -> int:
        if (
            isinstance(dynamic, int)
            or not sizes.keys() & dynamic.node.expr.free_symbols
        ):
            return old
        return max(int(dynamic.node.expr.subs(sizes)), 0)

    if not isinstance(example, torch.Tensor):
        return resolve(example, traced) if isinstance(traced, torch.SymInt) else example
    shape = [resolve(*pair) for pair in zip(example.shape, traced.shape, strict=True)]
    if example.is_floating_point():
        # The example may be all zeros, on which two branches would agree.
        generator = torch.Generator().manual_seed(0)
        return (torch.rand(shape, generator=generator) / 2 + 0.25).to(example)
    return example[tuple(map(slice, shape))].clone()


class _Graph(torch.fx.Interpreter):  # type: ignore[misc]
    """Notes a write to what was traced as a copy, but is a view at these sizes."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.writes_to_view = False
        self._views: list[Any] = []

    def run_node(self, node: Any) -> Any:
        result = super().run_node(node)
        if may_copy(node):
            source = node.args[0]
            if (
                torch._C._is_alias_of(result, self.env[source])
                and is_strided(source.meta["val"])
                and not is_strided(node.meta["val"])
            ):
                self._views.append(result)
        elif writes(node):
            aliases = (torch._C._is_alias_of(result, view) for view in self._views)
            self.writes_to_view |= any(aliases)
        return result


def _find_squeezed(graph: Any) -> Iterator[Any]:
    """The dynamic sizes that a `squeeze` keeps, and would drop if they were 1."""
    for node in graph.nodes:
        if name_of(node) in ("squeeze", "squeeze_", "squeeze_copy"):
            shape = node.args[0].meta["val"].shape
            axes = tree_leaves((node.args[1:], node.kwargs)) or range(len(shape))
            sizes = [shape[axis] for axis in axes if shape]
            yield from (n.node.expr for n in sizes if isinstance(n, torch.SymInt))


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


def in_child(test: Callable[[], Any]) -> Any:
    """Keeps the module's prints, changes and failures, which give False, from here."""

    def work(report: _child.Report) -> Any:
        torch.set_num_threads(1)
        return test()

    try:
        return test() if torch.cuda.is_initialized() else _child.run(work)
    except Exception:
        return False


def _find_minimums(program: Any, module: Any) -> Iterator[Any]:
    """Yields conditions such as `s0 >= 2`. Without a module, runs only the graph."""
    if program.example_inputs is None:
        return
    specs = program.graph_signature.input_specs
    nodes = zip(program.graph.find_nodes(op="placeholder"), specs, strict=True)
    inputs = [node for node, spec in nodes if spec.kind == InputKind.USER_INPUT]
    examples, structure = tree_flatten(program.example_inputs)
    weights = {**program.state_dict, **program.constants}

    def holds(symbols: list[Any], size: int) -> bool:
        given = [
            _resized(example, node.meta["val"], dict.fromkeys(symbols, size))
            for example, node in zip(examples, inputs, strict=True)
        ]
        rest = iter(given)
        every = [weights[spec.target] if spec.target else next(rest) for spec in specs]
        graph = _Graph(program.graph_module)
        exported = _attempt(graph.run, *every, enable_io_processing=False)
        # At size 1, the example's indices may be what is wrong.
        if graph.writes_to_view or (exported is None and size == 0):
            return False
        if module is None:
            return True
        args, kwargs = structure.unflatten(given)
        return _agree(exported, _attempt(module, *args, **kwargs))

    def fails(symbols: list[Any], size: int) -> bool:
        return not in_child(partial(holds, symbols, size))

    def at_least(size: int, symbols: list[Any]) -> Any:
        return sympy.Or(*(sympy.Ge(each, size, evaluate=False) for each in symbols))

    # Each size that may be small, and what it is in the example.
    small = {
        symbol: examples[place.argument].shape[place.axis]
        for place, size in find_places(inputs).items()
        if place.axis is not None
        for symbol in size.free_symbols
        if not (bounds := program.range_constraints.get(symbol)) or bounds.lower <= 2
    }
    ones = []
    for symbol, example in small.items():
        if fails([symbol], 1):
            # A mask's batch may be a size of its own, which shrinks only with the ids'.
            peers = [s for s in small if s != symbol and small[s] == example]
            if not peers or fails([symbol, *peers], 1):
                yield at_least(2, [symbol])
                continue
            together = (sympy.Le(peer, 1, evaluate=False) for peer in peers)
            yield at_least(2, [symbol]) | sympy.And(*together)
        ones.append(symbol)
        if fails([symbol], 0):
            yield at_least(1, [symbol])
    if len(ones) > 1 and fails(ones, 1):
        yield at_least(2, ones)


def find_conditions(program: Any, module: Any) -> Iterator[Any]:
    yield from _find_minimums(program, module)
    for each in program.graph_module.modules():
        yield from (sympy.Ne(size, 1) for size in _find_squeezed(each.graph))
