"""Ops of `tensor`, which move elements, and the control flow around them."""

import math
from dataclasses import dataclass, replace

from scalars import I1, I32, Number

from .elementwise import apply, choose_binary
from .values import (
    NUMBERS,
    UNSIGNED,
    Builder,
    Point,
    Tensor,
    listed,
    need,
    points,
    tabulate,
    typed,
)

ANY = [*NUMBERS, *UNSIGNED, I1]


@dataclass(frozen=True)
class Slice:
    text: str
    shape: list[int]
    dynamic: list[bool]
    # Of its elements, in the whole.
    positions: list[int]


def choose_slice(b: Builder, x: Tensor) -> Slice:
    ranges = []
    for extent in x.shape:
        first, last = sorted(b.rng.randint(0, extent) for _ in range(2))
        whole = (
            range(extent)
            if b.chance(0.4)
            else range(first, min(last + b.chance(0.9), extent))
        )
        ranges.append(whole[:: b.rng.choice([1, 1, 1, 1, 2, 3, -1, -2])])
    sizes, hidden = [*map(len, ranges)], b.hide(x.rank)
    # The verifier refuses some empty slices whose numbers it can see.
    offsets = b.mixed(
        [r.start for r in ranges], [not r or b.chance(0.4) for r in ranges]
    )
    strides = b.mixed(
        [r.step for r in ranges], [r.step < 0 or b.chance(0.15) for r in ranges]
    )
    kept = [
        i for i, size in enumerate(sizes) if size != 1 or hidden[i] or b.chance(0.6)
    ]
    return Slice(
        f"[{offsets}] [{b.mixed(sizes, hidden)}] [{strides}]",
        [sizes[i] for i in kept],
        [hidden[i] for i in kept],
        [
            x.position([r[i] for r, i in zip(ranges, at, strict=True)])
            for at in points(sizes)
        ],
    )


def extract_slice(b: Builder) -> Tensor:
    x = b.pick(ANY)
    need(x.rank)
    part = choose_slice(b, x)
    data = [x.data[position] for position in part.positions]
    result = Tensor("", x.element, tuple(part.shape), tuple(part.dynamic), data)
    return b.define(
        result, f"tensor.extract_slice {x}{part.text} : {x.type} to {result.type}"
    )


def insert_slice(b: Builder, x: Tensor | None = None) -> Tensor:
    x = x or b.pick(ANY)
    need(x.rank)
    part, data = choose_slice(b, x), [*x.data]
    y = b.cast(b.operand(x.element, part.shape), part.dynamic)
    for position, value in zip(part.positions, y.data, strict=True):
        data[position] = value
    return b.define(
        replace(x, data=data),
        f"tensor.insert_slice {y} into {x}{part.text} : {y.type} into {x.type}",
    )


def choose_element(b: Builder, x: Tensor) -> tuple[str, int]:
    need(x.data)
    at = [b.rng.randrange(size) for size in x.shape]
    return f"{x}[{listed(map(b.index, at))}] : {x.type}", x.position(at)


def extract(b: Builder, x: Tensor) -> tuple[str, Number]:
    text, position = choose_element(b, x)
    return b.emit(f"tensor.extract {text}"), x.data[position]


def insert(b: Builder, x: Tensor | None = None) -> Tensor:
    x = x or b.pick(ANY)
    (name, value), data = extract(b, b.operand(x.element, x.shape)), [*x.data]
    text, position = choose_element(b, x)
    data[position] = value
    return b.define(replace(x, data=data), f"tensor.insert {name} into {text}")


def insertions(b: Builder) -> Tensor:
    """A chain, some of whose links are used again."""
    x = b.pick(ANY)
    need(len(x.data) < 100)
    for _ in range(b.rng.choice([2, 3, 4, 40])):
        x = insert(b, x) if b.chance(0.8) else insert_slice(b, x)
        if b.chance(0.2):
            b.pool.append(x)
    return x


def from_scalars(b: Builder) -> Tensor:
    x = b.pick(ANY)
    if b.chance(0.5):
        (name, value), shape = extract(b, x), b.shape()
        result = tabulate(x.element, shape, b.hide(len(shape)), lambda _: value)
        sizes = f"[{b.sizes_of(result)}]" if any(result.dynamic) else ""
        return b.define(result, f"tensor.splat {name}{sizes} : {result.type}")
    shape = b.rng.choice([(), (1,), (3,), (2, 2)])
    names, data = zip(*(extract(b, x) for _ in points(shape)), strict=True)
    result = Tensor("", x.element, shape, (False,) * len(shape), [*data])
    return b.define(result, f"tensor.from_elements {listed(names)} : {result.type}")


def pad(b: Builder) -> Tensor:
    x = b.pick()
    need(x.rank)
    low, high = (b.rng.choices([0, 0, 0, 1, 1, 2, -1], k=x.rank) for _ in range(2))
    shape = [*map(sum, zip(x.shape, low, high, strict=True))]
    need(min(shape) >= 0)
    hidden, value = b.hide(x.rank), b.number(x.element, 0.3)

    def compute(at: Point) -> Number:
        inner = [i - before for i, before in zip(at, low, strict=True)]
        return (
            x[inner]
            if all(0 <= i < n for i, n in zip(inner, x.shape, strict=True))
            else value
        )

    result = tabulate(x.element, shape, [*map(max, hidden, x.dynamic)], compute)
    arguments = listed(f"%i{axis}: index" for axis in range(x.rank))
    return b.define(
        result,
        f"tensor.pad {x} low[{b.mixed(low, hidden)}] high[{b.mixed(high, hidden)}] {{\n"
        f"^bb0({arguments}):\ntensor.yield {b.scalar(x.element, value)} : {x.element}\n"
        f"}} : {x.type} to {result.type}",
    )


def join(parts: list[Tensor], axis: int) -> Tensor:
    x, layers = parts[0], [(part, k) for part in parts for k in range(part.shape[axis])]
    dynamic = [
        (any if i == axis else all)(part.dynamic[i] for part in parts)
        for i in range(x.rank)
    ]

    def compute(at: Point) -> Number:
        part, k = layers[at[axis]]
        return part[[*at[:axis], k, *at[axis + 1 :]]]

    return tabulate(
        x.element,
        [*x.shape[:axis], len(layers), *x.shape[axis + 1 :]],
        dynamic,
        compute,
    )


def concat(b: Builder) -> Tensor:
    x = b.pick(ANY)
    need(x.rank)
    axis, parts = b.rng.randrange(x.rank), [x]
    for _ in range(18 if b.chance(0.03) else b.rng.randint(0, 2)):
        size = b.rng.choice([0, 1, 2, x.shape[axis]])
        parts.append(
            b.operand(x.element, [*x.shape[:axis], size, *x.shape[axis + 1 :]])
        )
    b.rng.shuffle(parts)
    result, types = join(parts, axis), listed(part.type for part in parts)
    return b.define(
        result,
        f"tensor.concat dim({axis}) {listed(parts)} : ({types}) -> {result.type}",
    )


def factor(b: Builder, size: int) -> list[int]:
    if size == 0:
        return b.rng.sample([0, b.rng.randint(0, 3)], 2)
    first = b.rng.choice([n for n in range(1, size + 1) if size % n == 0])
    return [first, size // first]


def reshape(b: Builder) -> Tensor:
    x = b.pick(ANY)
    shape = factor(b, len(x.data))
    shape[1:] = b.rng.choice([shape[1:], factor(b, shape[1])])
    result = replace(x, shape=tuple(shape), dynamic=b.hide(len(shape)))
    kind = f"tensor<{len(shape)}xindex>"
    sizes = b.emit(f"tensor.from_elements {listed(map(b.index, shape))} : {kind}")
    if b.chance(0.2):
        given = b.cast(b.fresh(I32, [len(shape)], shape), [False])
        sizes, kind = given.name, given.type
    return b.define(
        result, f"tensor.reshape {x}({sizes}) : ({x.type}, {kind}) -> {result.type}"
    )


def regroup(b: Builder) -> Tensor:
    x = b.pick(ANY)
    need(x.rank)
    axis = b.rng.randrange(x.rank)
    is_split = axis == x.rank - 1 or (x.rank < 4 and b.chance(0.4))
    shape, dynamic = [*x.shape], [*x.dynamic]
    if is_split:
        shape[axis : axis + 1] = factor(b, shape[axis])
        dynamic[axis : axis + 1] = b.rng.sample(
            [dynamic[axis], dynamic[axis] and b.chance(0.5)], 2
        )
    else:
        shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
        dynamic[axis : axis + 2] = [any(dynamic[axis : axis + 2])]
    groups = [[i] for i in range(max(len(shape), x.rank))]
    groups[axis : axis + 2] = [[axis, axis + 1]]
    result = replace(x, shape=tuple(shape), dynamic=tuple(dynamic))
    text = f"tensor.collapse_shape {x} {groups}"
    if is_split:
        text = (
            f"tensor.expand_shape {x} {groups} output_shape [{b.mixed(shape, dynamic)}]"
        )
    return b.define(result, f"{text} : {x.type} into {result.type}")


def gather(b: Builder) -> Tensor:
    x = b.pick(ANY)
    need(x.rank)
    axis = b.rng.randrange(x.rank)
    count = b.shape(1)[0] if x.shape[axis] else 0
    ids = b.fresh(I32, [count], [b.rng.randrange(x.shape[axis]) for _ in range(count)])
    place = listed("%at" if i == axis else f"%i{i}" for i in range(x.rank))
    shape = [*x.shape[:axis], count, *x.shape[axis + 1 :]]
    result = tabulate(
        x.element,
        shape,
        b.hide(x.rank),
        lambda at: x[[*at[:axis], ids.data[at[axis]], *at[axis + 1 :]]],
    )
    return b.define(
        result,
        f"""tensor.generate {b.sizes_of(result)} {{
        ^bb0({listed(f"%i{i}: index" for i in range(x.rank))}):
          %id = tensor.extract {ids}[%i{axis}] : {ids.type}
          %at = arith.index_cast %id : i32 to index
          %e = tensor.extract {x}[{place}] : {x.type}
          tensor.yield %e : {x.element}
        }} : {result.type}""",
    )


def branch(b: Builder) -> Tensor:
    x = b.pick()
    y, taken = b.like(x), b.chance(0.5)
    name, function = choose_binary(b, x.element)
    condition = b.emit(f"arith.cmpi eq, %zero, {b.index(int(not taken))} : index")
    return b.define(
        apply(x.element, function, x, y) if taken else x,
        f"""scf.if {condition} -> {x.type} {{
          %r = {name} {x}, {y} : {x.type}
          scf.yield %r : {x.type}
        }} else {{
          scf.yield {typed(x)}
        }}""",
    )


def recurrence(b: Builder) -> Tensor:
    """Two carried tensors, which change places."""
    x = b.pick()
    y, turns, loop = b.like(x), b.rng.randint(0, 3), b.name()
    name, function = choose_binary(b, x.element)
    b.lines.append(
        f"""{loop}:2 = scf.for %i = %zero to {b.index(turns)} step {b.index(1)}
            iter_args(%x = {x}, %y = {y}) -> ({x.type}, {x.type}) {{
          %r = {name} %x, %y : {x.type}
          scf.yield %y, %r : {x.type}, {x.type}
        }}"""
    )
    for _ in range(turns):
        x, y = y, apply(x.element, function, x, y)
    b.pool.append(replace(x, name=f"{loop}#0"))
    return replace(y, name=f"{loop}#1")


def row_loop(b: Builder) -> Tensor:
    """Joins each row with the one before, in turn or all at once."""
    x = b.pick(rank=2)
    (rows, columns), t, is_parallel = x.shape, x.element, b.chance(0.4)
    # The verifier refuses the offset zero in a size that it knows to be zero.
    need(rows and (columns or x.dynamic[1]))
    name, function = choose_binary(b, t)
    data = [*x.data]
    for i in range(columns, len(data)):
        data[i] = t.fit(
            function((x.data if is_parallel else data)[i - columns], data[i])
        )
    row = Tensor("", t, (columns,), b.hide(1), [])
    count, rest = b.index(rows - 1), f"0] [1, {b.mixed(row.shape, row.dynamic)}] [1, 1]"
    source, one = x.name if is_parallel else "%x", b.emit("arith.constant 1 : index")
    body = f"""%j = arith.addi %i, {one} : index
          %a = tensor.extract_slice {source}[%i, {rest} : {x.type} to {row.type}
          %b = tensor.extract_slice {source}[%j, {rest} : {x.type} to {row.type}
          %r = {name} %a, %b : {row.type}"""
    insertion = f"insert_slice %r into %x[%j, {rest} : {row.type} into {x.type}"
    if is_parallel:
        text = f"""scf.forall (%i) in ({count}) shared_outs(%x = {x}) -> {x.type} {{
          {body}
          scf.forall.in_parallel {{ tensor.parallel_{insertion} }}
        }}"""
    else:
        text = f"""scf.for %i = %zero to {count} step {one}
            iter_args(%x = {x}) -> {x.type} {{
          {body}
          %y = tensor.{insertion}
          scf.yield %y : {x.type}
        }}"""
    return b.define(replace(x, data=data), text)


def cast(b: Builder) -> Tensor:
    x = b.pick(ANY)
    return b.cast(x, b.hide(x.rank))


STEPS = [
    *[extract_slice, insert_slice, pad, concat, reshape, regroup] * 2,
    *[insert, insertions, from_scalars, gather, cast, branch, recurrence, row_loop],
]
