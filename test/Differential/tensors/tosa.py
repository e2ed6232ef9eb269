"""Ops of TOSA, which has no empty tensors."""

import math
from collections.abc import Sequence
from dataclasses import replace

import scalars
from scalars import BF16, F16, F32, I8, I16, I32, Number, Type

from .elementwise import apply
from .movement import join
from .structured import combine, permuted
from .values import UNSIGNED, Builder, Point, Tensor, listed, need, tabulate

COMPUTED = [F32, F32, F16, BF16, I32]
MOVED = [*COMPUTED, I8, I16, *UNSIGNED]
# What each op is to floats and to integers.
BINARY = {
    "add": ("addf", "addi"),
    "sub": ("subf", "subi"),
    "mul": ("mulf", "muli"),
    "maximum": ("maximumf", "maxsi"),
    "minimum": ("minimumf", "minsi"),
}
REDUCTIONS = {"sum": BINARY["add"], "max": BINARY["maximum"], "min": BINARY["minimum"]}


def pick(b: Builder, types: Sequence[Type], rank: int | None = None) -> Tensor:
    x = b.pick(types, rank)
    need(x.rank and x.data)
    return x


def define(
    b: Builder,
    result: Tensor,
    op: str,
    operands: Sequence[Tensor | tuple[str, str]],
    attributes: str = "",
) -> Tensor:
    pairs = [(o.name, o.type) if isinstance(o, Tensor) else o for o in operands]
    names, types = map(listed, zip(*pairs, strict=True))
    return b.define(
        result, f'"tosa.{op}"({names}) {{{attributes}}} : ({types}) -> {result.type}'
    )


def shape_of(b: Builder, sizes: Sequence[int]) -> tuple[str, str]:
    kind = f"!tosa.shape<{len(sizes)}>"
    values = f"dense<{[*sizes]}> : tensor<{len(sizes)}xindex>"
    return b.emit(f"tosa.const_shape {{values = {values}}} : () -> {kind}"), kind


def single(b: Builder, t: Type, value: Number) -> tuple[str, str]:
    kind = f"tensor<1x{t}>"
    values = f'dense<"0x{t.encode(value).hex()}"> : {kind}'
    return b.emit(f'"tosa.const"() {{values = {values}}} : () -> {kind}'), kind


def binary(b: Builder) -> Tensor:
    """A size of one is broadcast, even if the type hides it."""
    x, op = pick(b, COMPUTED), b.rng.choice([*BINARY])
    t = x.element
    y = b.operand(t, [b.rng.choice([size, size, 1]) for size in x.shape])
    function, shape = scalars.binary_ops(t)[BINARY[op][not t.is_float]], x.shape
    dynamic = [
        all(o.dynamic[i] or o.shape[i] == 1 for o in (x, y))
        and (x.dynamic[i] or y.dynamic[i])
        for i in range(x.rank)
    ]
    operands = b.rng.sample([x, y], 2)

    def compute(at: Point) -> Number:
        return t.fit(
            function(
                *(
                    o[[i % n for i, n in zip(at, o.shape, strict=True)]]
                    for o in operands
                )
            )
        )

    shift = [single(b, I8, 0)] if op == "mul" else []
    return define(b, tabulate(t, shape, dynamic, compute), op, [*operands, *shift])


def reduce(b: Builder) -> Tensor:
    x, op = pick(b, COMPUTED), b.rng.choice([*REDUCTIONS])
    t, axis = x.element, b.rng.randrange(x.rank)

    def compute(at: Point) -> Number:
        row = [x[[*at[:axis], k, *at[axis + 1 :]]] for k in range(x.shape[axis])]
        return combine(t, REDUCTIONS[op][not t.is_float], row)

    shape = [1 if i == axis else size for i, size in enumerate(x.shape)]
    dynamic = [i != axis and hidden for i, hidden in enumerate(x.dynamic)]
    return define(
        b,
        tabulate(t, shape, dynamic, compute),
        f"reduce_{op}",
        [x],
        f"axis = {axis} : i32",
    )


def cast(b: Builder) -> Tensor:
    x = pick(b, [*MOVED, *UNSIGNED * 3])
    old, new = x.element, b.rng.choice([F32, F16, I8, I32])
    need(old != new and (old.bits != new.bits or old.is_float != new.is_float))
    limit = 1 << new.bits - 1

    def convert(value: Number) -> Number:
        if not old.is_float or new.is_float:
            return old.unsigned(value) if old in UNSIGNED else value
        need(not math.isnan(value))
        return round(max(-limit, min(value, limit - 1)))

    return define(b, apply(new, convert, x), "cast", [x])


def rearrange(b: Builder) -> Tensor:
    x = pick(b, MOVED)
    t, axis, op = (
        x.element,
        b.rng.randrange(x.rank),
        b.rng.choice(["reverse", "transpose", "concat", "tile"]),
    )
    if op == "transpose":
        order = b.rng.sample(range(x.rank), x.rank)
        result = permuted(x, order, [x.dynamic[i] for i in order])
        return define(b, result, op, [x], f"perms = array<i32: {listed(order)}>")
    if op == "reverse":
        result = tabulate(
            t,
            x.shape,
            x.dynamic,
            lambda at: x[[*at[:axis], x.shape[axis] - 1 - at[axis], *at[axis + 1 :]]],
        )
        return define(b, result, op, [x], f"axis = {axis} : i32")
    if op == "tile":
        multiples = shape_of(b, [3 if i == axis else 1 for i in range(x.rank)])
        return define(b, join([x] * 3, axis), op, [x, multiples])
    parts = [x, b.like(x)]
    return define(b, join(parts, axis), op, parts, f"axis = {axis} : i32")


def resize(b: Builder) -> Tensor:
    x = pick(b, MOVED)
    t, low = x.element, [b.rng.randrange(min(size, 3)) for size in x.shape]
    if b.chance(0.5):
        shape = [
            b.rng.randint(1, size - first)
            for size, first in zip(x.shape, low, strict=True)
        ]
        result = tabulate(
            t,
            shape,
            [False] * x.rank,
            lambda at: x[[*map(sum, zip(at, low, strict=True))]],
        )
        return define(b, result, "slice", [x, shape_of(b, low), shape_of(b, shape)])
    value = b.number(t, 0.3)

    def compute(at: Point) -> Number:
        inner = [i - before for i, before in zip(at, low, strict=True)]
        return x[inner] if min(inner) >= 0 else value

    result = tabulate(
        t, [*map(sum, zip(x.shape, low, strict=True))], x.dynamic, compute
    )
    amounts = shape_of(b, [amount for before in low for amount in (before, 0)])
    return define(b, result, "pad", [x, amounts, single(b, t, value)])


def gather(b: Builder) -> Tensor:
    x = pick(b, MOVED, 3)
    shape = (x.shape[0], b.rng.randint(1, 4))
    ids = b.fresh(
        I32, shape, [b.rng.randrange(x.shape[1]) for _ in range(math.prod(shape))]
    )
    dynamic = [x.dynamic[0] and ids.dynamic[0], ids.dynamic[1], x.dynamic[2]]
    result = tabulate(
        x.element,
        [*shape, x.shape[2]],
        dynamic,
        lambda at: x[at[0], ids[at[:2]], at[2]],
    )
    return define(b, result, "gather", [x, ids])


def clamp(b: Builder) -> Tensor:
    x = pick(b, [F32, F16, BF16, I8, I16])
    t = x.element
    low, high = (-1.0, 2.0) if t.is_float else (-1, 2)
    data = [low if value < low else high if value > high else value for value in x.data]
    return define(
        b,
        replace(x, data=data),
        "clamp",
        [x],
        f"min_val = {low} : {t}, max_val = {high} : {t}",
    )


STEPS = [binary, reduce, cast, rearrange, resize, gather, clamp]
