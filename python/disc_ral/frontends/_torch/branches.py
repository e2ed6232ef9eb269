"""Finds the tests on sizes that a trace took for granted.

PyTorch traces a dynamic size as if it were 2 or more, so it answers a module's
`if n > 1` without a guard. Each such answer becomes a condition of ours, unless the
module traces to the same graph when it is told that the size is 1.
"""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from unittest.mock import patch

import sympy
import torch
from torch._guards import detect_fake_mode
from torch.fx.experimental import sym_node, symbolic_shapes

from .small_sizes import in_child
from .strides import name_of

_PLUMBING = {torch.__file__, sym_node.__file__, symbolic_shapes.__file__}
# Each combination of sizes of 1 may cost a trace.
_MOST_SYMBOLS = 3
_COMPARISONS = ("eq", "ge", "gt", "le", "lt", "ne")
# These do nothing if they keep the shape.
_VIEWS = ("alias", "expand", "slice", "view")


# So that PyTorch's errors name the module's line, and not a hook of ours.
symbolic_shapes.uninteresting_files().add(__file__)


@dataclass
class Notes:
    """The comparisons of sizes that a module made, and what it learned of sizes."""

    tests: list[Any] = field(default_factory=list)
    facts: list[Any] = field(default_factory=list)
    settled: list[Any] = field(default_factory=list)
    """Facts that SymPy would reduce to True, as it takes each size to be positive."""


def _callers() -> list[str] | None:
    """The files that led to a hook, up to the module's. None if it was an op's."""
    files, frame = [], sys._getframe(2)
    while frame.f_code.co_filename in _PLUMBING and frame.f_back:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    own = os.path.dirname(torch.__file__) + os.sep
    return None if frame.f_code.co_filename.startswith(own) else files


@contextlib.contextmanager
def noting(answer: Callable[[Any], Any] = lambda test: None) -> Iterator[Notes]:
    """Watches a trace. `answer` may give the result of a comparison."""
    notes = Notes()
    evaluate = sym_node.SymNode.evaluate

    def hook(name: str, compare: Any) -> Any:
        def on_comparison(*operands: Any) -> Any:
            result = compare(*operands)
            if not isinstance(result, torch.SymBool) or _callers() is None:
                return result
            notes.tests.append(test := result.node.expr)
            if not test.free_symbols:
                sides = (sympy.sympify(side) for side in operands)
                fact = sympy.Rel(*sides, name, evaluate=False)
                notes.settled.append(fact if test else fact.negated)
            return result if (given := answer(test)) is None else given

        return on_comparison

    def on_decision(node: Any, *args: Any, **kwargs: Any) -> Any:
        test, result = node.expr, evaluate(node, *args, **kwargs)
        # An op in C++ comes here without a `SymBool` or a `SymInt`.
        if torch.__file__ in (_callers() or ()):
            if node.is_bool():
                notes.facts.append(test if result else sympy.Not(test))
            else:
                notes.facts.append(sympy.Eq(test, result))
        return result

    with contextlib.ExitStack() as hooks:
        hooks.enter_context(patch.object(sym_node.SymNode, "evaluate", on_decision))
        for name in _COMPARISONS:
            hooked = hook(name, getattr(torch.SymInt, f"__{name}__"))
            hooks.enter_context(patch.object(torch.SymInt, f"__{name}__", hooked))
        yield notes


def _at_one(test: Any, symbols: Collection[Any]) -> bool | None:
    """The answer to a test of one of `symbols` alone, if that is 1."""
    if len(test.free_symbols) == 1 and test.free_symbols <= set(symbols):
        with contextlib.suppress(ZeroDivisionError):
            return bool(test.xreplace(dict.fromkeys(symbols, sympy.Integer(1))))
    return None


def _describe(graph: Any, resolve: Callable[[Any], Any]) -> list[str]:
    """The ops, without those that do nothing at the sizes that `resolve` gives."""
    steps: list[str] = []
    known: dict[Any, Any] = {}

    def size_of(size: Any) -> Any:
        return resolve(size.node.expr) if isinstance(size, torch.SymInt) else size

    def shape_of(node: Any) -> list[Any]:
        return [*map(size_of, getattr(node.meta.get("val"), "shape", ()))]

    for node in graph.nodes:
        if name_of(node) == "sym_size":
            known[node] = size_of(node.meta["val"])
        elif (
            name_of(node) in _VIEWS
            and shape_of(node) == shape_of(node.args[0])
            and node.meta["val"].dtype == node.args[0].meta["val"].dtype
        ):
            known[node] = known[node.args[0]]
        else:
            known[node] = sympy.Symbol(f"%{len(steps)}")
            operands = torch.fx.map_arg((node.args, node.kwargs), known.get)
            steps.append(f"{node.target}{operands}{shape_of(node)}")
    return steps


def _is_same(a: Any, b: Any, resolve: Callable[[Any], Any]) -> bool:
    ours, theirs = (
        [_describe(each.graph, resolve) for each in program.graph_module.modules()]
        for program in (a, b)
    )
    return ours == theirs and all(
        x is y or (isinstance(x, torch.Tensor) and x.equal(y))
        for x, y in zip(a.constants.values(), b.constants.values(), strict=True)
    )


def find_conditions(
    program: Any, notes: Notes, trace: Callable[[], Any]
) -> Iterator[Any]:
    """`trace` gave `program`, and `noting` gave `notes`."""
    if not notes.facts:
        return
    values = [node.meta.get("val") for node in program.graph.nodes]
    shapes = detect_fake_mode(values).shape_env
    facts = dict.fromkeys(map(shapes.replace, notes.facts))
    doubtful = dict.fromkeys(
        symbol
        for fact in facts
        for symbol in fact.free_symbols
        if shapes.var_to_range[symbol].lower == 2 and _at_one(fact, [symbol]) is False
    )
    symbols = [*doubtful][:_MOST_SYMBOLS]
    kept = [fact for fact in facts if _at_one(fact, symbols) is not False]
    yield from kept
    for fact in notes.settled:
        yield fact.func(*map(shapes.replace, fact.args), evaluate=False)
    yield from (sympy.Ge(symbol, 1, evaluate=False) for symbol in symbols)

    def retrace(ones: Collection[Any]) -> Any:
        """Whether the same tests are made, and when the graph holds at these ones."""
        with noting(lambda test: _at_one(shapes.replace(test), ones)) as new:
            other = trace()
        sizes = dict.fromkeys(ones, sympy.Integer(1))
        if not _is_same(program, other, lambda n: shapes.replace(n).xreplace(sizes)):
            return None
        more = set(map(shapes.replace, new.facts)).difference(kept)
        return new.tests == notes.tests and not more, sympy.And(*more)

    for count in range(len(symbols), 0, -1):
        for ones in itertools.combinations(symbols, count):
            same_tests, holds = in_child(partial(retrace, ones)) or (False, False)
            if same_tests and count == len(symbols):
                # No answer led to another test or another op.
                return
            yield sympy.Or(*(sympy.Ge(s, 2, evaluate=False) for s in ones), holds)
