"""Loops and branches in host code."""

from collections.abc import Callable, Sequence
from typing import Any

from .code import BOOL, Refusal, current
from .layout import pad, put
from .scalars import Number, Scalar, as_size, constant, scalar, select, variable
from .tensors import (
    Index,
    Sizes,
    Tensor,
    conform,
    empty,
    operands,
    tensor_type,
    types,
)


def _like(value: Tensor | Scalar, number: int) -> Tensor | Scalar:
    if isinstance(value, Scalar):
        return variable(number, value.dtype)
    return Tensor(value.dtype, value.shape, f"%{number}")


def for_each(
    shape: Sequence[Number], state: Sequence[Any], step: Callable[..., Sequence[Any]]
) -> Sequence[Any]:
    """`state = step(index, *state)` in order, on tensors and scalars of fixed sizes."""
    if not shape:
        return step([], *state)
    code, count = current.get(), scalar(shape[0])
    if count == 0:
        return state
    i = variable(code.new_value(), is_size=True)
    inner = [_like(value, code.new_value()) for value in state]

    def step_within(index: Index, *values: Any) -> Sequence[Any]:
        return step([i, *index], *values)

    with code.nested() as body:
        results = zip(for_each(shape[1:], inner, step_within), state, strict=True)
        new = [conform(a, b.shape) if isinstance(a, Tensor) else a for a, b in results]
        code.emit(f"scf.yield {operands(new)}")
    carried = (f"{a.name} = {b.name}" for a, b in zip(inner, state, strict=True))
    op = (
        f"scf.for {i.name} = {constant(0).name} to {count.name} "
        f"step {constant(1).name} iter_args({', '.join(carried)}) "
        f"-> ({types(state)}) : i64 {{\n{body}\n}}"
    )
    return [*map(_like, state, code.emit(op, len(state)))]


def _shared(sizes: Sequence[Scalar | None], old: Tensor, new: Tensor) -> Sizes:
    if not isinstance(old, Tensor) or not isinstance(new, Tensor):
        raise Refusal("only tensors can depend on a condition at run time")
    if (old.dtype, old.rank) != (new.dtype, new.rank):
        raise Refusal("a value's type or rank is only known at run time")
    return [a if a == b else None for a, b in zip(sizes, new.shape, strict=True)]


def _loosely(tensors: Sequence[Tensor], sizes: Sequence[Sizes]) -> list[Tensor]:
    """The tensors under types in which the varying sizes are dynamic."""
    unknown = variable(0)
    return [
        Tensor(x.dtype, [unknown if n is None else n for n in own], x.name_as(own))
        for x, own in zip(tensors, sizes, strict=True)
    ]


def _measure(
    numbers: Sequence[int], tensors: Sequence[Tensor], sizes: Sequence[Sizes]
) -> list[Tensor]:
    triples = zip(numbers, tensors, sizes, strict=True)
    return [Tensor.measure(f"%{n}", x.dtype, own) for n, x, own in triples]


def branch(
    test: Scalar, yes: Callable[[], list[Any]], no: Callable[[], list[Any]]
) -> list[Any]:
    if test.value is not None:
        return yes() if test else no()
    code = current.get()
    with code.nested() as first:
        a = yes()
    with code.nested() as second:
        b = no()
    sizes = [_shared(getattr(x, "shape", ()), x, y) for x, y in zip(a, b, strict=True)]
    for block, results in ((first, a), (second, b)):
        with code.nested(block):
            yielded = _loosely(results, sizes)
            code.emit(f"scf.yield {operands(yielded)}")
    regions = f"{{\n{first}\n}} else {{\n{second}\n}}"
    op = f"scf.if {test.name} -> ({types(yielded)}) {regions}"
    return _measure(code.emit(op, len(a)), a, sizes)


def repeat(
    limit: Scalar | None,
    starts: Scalar,
    state: list[Tensor],
    step: Callable[[Scalar, list[Tensor]], tuple[Scalar, list[Tensor], list[Tensor]]],
) -> list[Tensor]:
    """A loop whose tensors may change their sizes. Returns the state and the stacks.

    `step` gives whether to go on, the next state, and a row for each stack.
    """
    code = current.get()
    sizes = [_shared(getattr(x, "shape", ()), x, x) for x in state]
    first_inner = code.count + 1
    while True:
        i = variable(code.new_value(), is_size=True)
        numbers = [code.new_value() for _ in state]
        with code.nested() as body:
            goes_on, new, rows = step(i, _measure(numbers, state, sizes))
        tried, sizes = sizes, [*map(_shared, sizes, state, new)]
        if sizes == tried:
            break

    def is_fixed(size: Scalar) -> bool:
        return all(each.number < first_inner for each in size.variables)

    # A stack grows by a copy in each round, unless its sizes are known beforehand.
    rounds = None
    if limit is not None and goes_on == 1:
        rounds = select(starts, as_size(limit), 0)
    first = list(state)
    for row in rows:
        own: Sizes = [n if is_fixed(n) else None for n in row.shape]
        own = [None if None in own else rounds, *own]
        first.append(empty(row.dtype, [constant(0) if n is None else n for n in own]))
        sizes.append(own)
        numbers.append(code.new_value())
        with code.nested(body):
            stack = Tensor.measure(f"%{numbers[-1]}", row.dtype, own)
            if own[0] is None:
                shape = [i + 1, *row.shape]
                more = [as_size(a - b) for a, b in zip(shape, stack.shape, strict=True)]
                stack = pad(stack, [0] * stack.rank, more, constant(0))
                stack = conform(stack, shape)
            new.append(put(stack, i, row))

    flag = variable(code.new_value(), BOOL)
    kinds = [
        "i64",
        "i1",
        *(tensor_type(x.dtype, n) for x, n in zip(first, sizes, strict=True)),
    ]
    names = [i.name, flag.name, *(f"%{number}" for number in numbers)]
    with code.nested(body):
        code.emit(f"scf.yield {operands([i + 1, goes_on, *_loosely(new, sizes)])}")
    with code.nested() as before:
        test = flag if limit is None else flag & (i < limit)
        code.emit(f"scf.condition({test.name}) {', '.join(names)} : {', '.join(kinds)}")
    values: list[Any] = [constant(0), starts, *_loosely(first, sizes)]
    carried = (f"{name} = {x.name}" for name, x in zip(names, values, strict=True))
    arguments = (f"{name}: {kind}" for name, kind in zip(names, kinds, strict=True))
    op = (
        f"scf.while ({', '.join(carried)}) : ({types(values)}) -> ({types(values)}) "
        f"{{\n{before}\n}} do {{\n^bb0({', '.join(arguments)}):\n{body}\n}}"
    )
    return _measure(code.emit(op, len(values))[2:], first, sizes)
