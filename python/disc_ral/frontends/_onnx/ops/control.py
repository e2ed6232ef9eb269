"""Ops that run a graph."""

from collections.abc import Callable
from typing import Any

from ..code import BOOL, Refusal
from ..layout import cut, find_axis, permute, pick
from ..loops import branch, repeat
from ..scalars import Scalar, constant, require
from ..tensors import MISMATCH, Tensor, replaced
from .registry import op

Graph = Callable[..., list[Any]]
_Round = tuple[Scalar, list[Tensor], list[Tensor]]


@op("If")
def _if(
    condition: Tensor, *, then_branch: Graph, else_branch: Graph
) -> tuple[Any, ...]:
    return tuple(branch(condition.item(), then_branch, else_branch))


@op("Loop")
def _loop(
    limit: Tensor | None = None, starts: Tensor | None = None, *state: Any, body: Graph
) -> tuple[Tensor, ...]:
    true = constant(True, BOOL)

    def step(i: Scalar, values: list[Tensor]) -> _Round:
        goes_on, *rest = body(
            Tensor.listing([i], []), Tensor.listing([true], [], BOOL), *values
        )
        return (
            goes_on.item() if starts else true,
            rest[: len(state)],
            rest[len(state) :],
        )

    require(bool(limit or starts), "it has neither a count nor a condition")
    count = limit.item() if limit else None
    return tuple(repeat(count, starts.item() if starts else true, list(state), step))


@op("Scan")
def _scan(
    *inputs: Tensor,
    body: Graph,
    num_scan_inputs: int,
    scan_input_axes: list[int] | None = None,
    scan_input_directions: list[int] | None = None,
    scan_output_axes: list[int] | None = None,
    scan_output_directions: list[int] | None = None,
    version: int,
) -> tuple[Tensor, ...]:
    if version < 9:
        raise Refusal("its form in opset 8 is not supported")
    carried = len(inputs) - num_scan_inputs
    sources, none = inputs[carried:], [0] * num_scan_inputs
    pairs = zip(scan_input_axes or none, sources, strict=True)
    axes = [find_axis(axis, x.rank) for axis, x in pairs]
    count, true = sources[0].shape[axes[0]], constant(True, BOOL)
    for x, axis in zip(sources, axes, strict=True):
        require(x.shape[axis].eq(count), MISMATCH)

    def step(i: Scalar, state: list[Tensor]) -> _Round:
        places = [
            count - 1 - i if back else i for back in scan_input_directions or none
        ]
        results = body(*state, *map(pick, sources, axes, places))
        return true, results[:carried], results[carried:]

    results = repeat(count, true, list(inputs[:carried]), step)
    for i, stack in enumerate(results[carried:]):
        if scan_output_directions and scan_output_directions[i]:
            starts, steps = [0] * stack.rank, [1] * stack.rank
            starts, steps = replaced(starts, 0, count - 1), replaced(steps, 0, -1)
            stack = cut(stack, starts, stack.shape, steps)
        order = [*range(1, stack.rank)]
        order.insert(
            find_axis(scan_output_axes[i] if scan_output_axes else 0, stack.rank), 0
        )
        results[carried + i] = permute(stack, order)
    return tuple(results)
