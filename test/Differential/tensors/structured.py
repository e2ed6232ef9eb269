"""Ops of `linalg`: maps, reductions, products and windows."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

import scalars
from scalars import F32, F64, I1, I32, Function, Number, Type

from .elementwise import choose_binary, exp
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

MAX_TERMS = 12000


def add_up(t: Type, terms: list[Number]) -> Number:
    """Only sums that are the same in any order."""
    if not t.is_float:
        return t.fit(sum(terms))
    finite = [abs(term) for term in terms if math.isfinite(term)]
    limit = min(2**t.precision, 2**16)
    need(sum(finite) < limit and all(term.is_integer() for term in finite))
    return sum(terms, 0.0)


def combine(t: Type, name: str, terms: list[Number]) -> Number:
    if name == "addf":
        return add_up(t, terms)
    result, function = terms[0], scalars.binary_ops(t)[name]
    for term in terms[1:]:
        result = t.fit(function(result, term))
    return result


def accumulate(
    out: Tensor, name: str, inner: Sequence[int], term: Callable[[Point, Point], Number]
) -> Tensor:
    """Combines each element of `out` with a term for each point of `inner`."""
    need(len(out.data) * math.prod(inner) <= MAX_TERMS)

    def compute(at: Point) -> Number:
        return combine(
            out.element, name, [out[at], *(term(at, k) for k in points(inner))]
        )

    return tabulate(out.element, out.shape, out.dynamic, compute)


def start(b: Builder, t: Type, shape: Sequence[int]) -> Tensor:
    if b.chance(0.3):
        return b.operand(t, shape)
    return b.filled(
        t, shape, b.number(t) if b.chance(0.3) else t.fit(0.0 if t.is_float else 0)
    )


def merge(axes: Sequence[int], kept: Point, reduced: Point) -> Point:
    others, own = iter(kept), iter(reduced)
    return [next(own if i in axes else others) for i in range(len(kept) + len(reduced))]


def header(
    loops: int, maps: Sequence[Sequence[object]], reduced: Sequence[int] = ()
) -> str:
    dims = listed(f"d{i}" for i in range(loops))
    texts = listed(f"affine_map<({dims}) -> ({listed(results)})>" for results in maps)
    kinds = listed(
        '"reduction"' if i in reduced else '"parallel"' for i in range(loops)
    )
    return f"linalg.generic {{indexing_maps = [{texts}], iterator_types = [{kinds}]}}"


def choose_access(b: Builder, loop: int, size: int) -> tuple[str, Function, int]:
    """An index, as text and as a function, and the size that it needs."""
    plain: tuple[str, Function, int] = (f"d{loop}", operator.pos, size)
    # Upstream's verifier takes an empty loop's last index to be -1.
    if size == 0 or b.chance(0.6):
        return plain
    return b.rng.choice(
        [
            ("0", lambda _: 0, 1),
            (f"d{loop} * 2 + 1", lambda i: 2 * i + 1, 2 * size + 1),
            (f"d{loop} floordiv 2", lambda i: i // 2, size // 2 + 1),
            (f"d{loop} mod 3", lambda i: i % 3, 3),
        ]
    )


def generic(b: Builder) -> Tensor:
    """Joins a tensor with one that is permuted, broadcast or strided."""
    x = b.pick()
    t, loops = x.element, range(x.rank)
    used, order = b.rng.sample(loops, b.rng.randint(0, x.rank)), [*loops]
    accesses = [choose_access(b, loop, x.shape[loop]) for loop in used]
    y = b.operand(t, [size for _, _, size in accesses])
    if b.chance(0.3):
        b.rng.shuffle(order)
    out = b.empty(t, [x.shape[loop] for loop in order])
    name, function = choose_binary(b, t)
    body, counted = f"%c = {name} %a, %b : {t}\n", None
    if x.rank and b.chance(0.2):
        counted = b.rng.choice(loops)
        body = f"""%d = {name} %a, %b : {t}
            %i = linalg.index {counted} : index
            %n = arith.index_cast %i : index to i16
            %odd = arith.trunci %n : i16 to i1
            %c = arith.select %odd, %a, %d : {t}\n"""

    def compute(at: Point) -> Number:
        point = [at[order.index(loop)] for loop in loops]
        if counted is not None and point[counted] % 2:
            return x[point]
        other = [
            get(point[loop]) for loop, (_, get, _) in zip(used, accesses, strict=True)
        ]
        return t.fit(function(x[point], y[other]))

    maps = [
        [f"d{i}" for i in loops],
        [text for text, _, _ in accesses],
        [f"d{i}" for i in order],
    ]
    return b.define(
        tabulate(t, out.shape, out.dynamic, compute),
        f"{header(x.rank, maps)} ins({typed(x, y)}) outs({typed(out)}) {{\n"
        f"^bb0(%a: {t}, %b: {t}, %o: {t}):\n"
        f"{body}linalg.yield %c : {t}\n}} -> {out.type}",
    )


def permuted(x: Tensor, order: Sequence[int], dynamic: Sequence[bool]) -> Tensor:
    shape = [x.shape[axis] for axis in order]
    return tabulate(
        x.element,
        shape,
        dynamic,
        lambda at: x[[at[order.index(i)] for i in range(x.rank)]],
    )


def transpose(b: Builder) -> Tensor:
    x = b.pick([*NUMBERS, *UNSIGNED, I1])
    need(x.rank > 1)
    order = b.rng.sample(range(x.rank), x.rank)
    result = permuted(x, order, [x.dynamic[axis] for axis in order])
    out = b.cast(b.empty(x.element, result.shape), result.dynamic)
    return b.define(
        result,
        f"linalg.transpose ins({typed(x)}) outs({typed(out)}) permutation = {order}",
    )


def spread(b: Builder, x: Tensor, axes: Sequence[int], sizes: Sequence[int]) -> Tensor:
    shape, hidden = (
        merge(axes, x.shape, sizes),
        merge(axes, x.dynamic, b.hide(len(axes))),
    )
    out = b.cast(b.empty(x.element, shape), [*map(bool, hidden)])
    result = tabulate(
        x.element,
        shape,
        out.dynamic,
        lambda at: x[[n for i, n in enumerate(at) if i not in axes]],
    )
    return b.define(
        result,
        f"linalg.broadcast ins({typed(x)}) outs({typed(out)}) dimensions = {[*axes]}",
    )


def broadcast(b: Builder) -> Tensor:
    x = b.pick([*NUMBERS, *UNSIGNED, I1])
    need(x.rank < 4)
    return spread(b, x, [b.rng.randint(0, x.rank)], b.shape(1))


def reduce(b: Builder) -> Tensor:
    """Sometimes the result meets its input again, as in a normalisation."""
    x = b.pick([*NUMBERS, I1])
    need(x.rank)
    t, axes = x.element, sorted(b.rng.sample(range(x.rank), b.rng.randint(1, x.rank)))
    axes = [x.rank - 1] if b.chance(0.4) else axes
    names = [op for op in scalars.binary_ops(t) if op[:3] not in ("sub", "div", "rem")]
    name = b.rng.choice([op.replace("mulf", "addf") for op in names])
    kept, inner = (
        [i for i in range(x.rank) if i not in axes],
        [x.shape[i] for i in axes],
    )
    out = b.cast(start(b, t, [x.shape[i] for i in kept]), [x.dynamic[i] for i in kept])
    result = b.define(
        accumulate(out, name, inner, lambda at, k: x[merge(axes, at, k)]),
        f"linalg.reduce {{ arith.{name} }} ins({typed(x)}) outs({typed(out)})"
        f" dimensions = {axes}",
    )
    if b.chance(0.6):
        return result
    b.pool.append(result)
    y = b.cast(spread(b, result, axes, inner), x.dynamic)
    name, function = choose_binary(b, t)
    data = [t.fit(function(*pair)) for pair in zip(x.data, y.data, strict=True)]
    return b.define(replace(x, data=data), f"{name} {x}, {y} : {x.type}")


def arg_max(b: Builder) -> Tensor:
    """An op with two results."""
    x = b.pick()
    need(x.rank)
    t, axis = x.element, b.rng.randrange(x.rank)
    kept = [i for i in range(x.rank) if i != axis]
    shape = [x.shape[i] for i in kept]
    best, place = start(b, t, shape), b.filled(I32, shape, -1)

    def search(at: Point) -> tuple[Number, int]:
        found = best[at], -1
        for k in range(x.shape[axis]):
            value = x[merge([axis], at, [k])]
            found = (value, k) if value > found[0] else found
        return found

    name, results = b.name(), [f"d{i}" for i in kept]
    maps = [[f"d{i}" for i in range(x.rank)], results, results]
    b.lines.append(
        f"""{name}:2 = {header(x.rank, maps, [axis])}
        ins({typed(x)}) outs({typed(best, place)}) {{
        ^bb0(%a: {t}, %best: {t}, %place: i32):
          %i = linalg.index {axis} : index
          %n = arith.index_cast %i : index to i32
          %more = arith.{"cmpf ogt" if t.is_float else "cmpi sgt"}, %a, %best : {t}
          %value = arith.select %more, %a, %best : {t}
          %at = arith.select %more, %n, %place : i32
          linalg.yield %value, %at : {t}, i32
        }} -> ({best.type}, {place.type})"""
    )
    found = [search(at) for at in points(shape)]
    b.pool.append(replace(best, name=f"{name}#0", data=[value for value, _ in found]))
    return replace(place, name=f"{name}#1", data=[k for _, k in found])


# The letters of each op's two inputs and its result. In a window, `H` stands for the
# pixel `h` with the tap `p`, and `W` for `w` with `q`.
PRODUCTS = {
    "matmul": ("mk", "kn", "mn"),
    "batch_matmul": ("bmk", "bkn", "bmn"),
    "batch_reduce_matmul": ("bmk", "bkn", "mn"),
    "matvec": ("mk", "k", "m"),
    "vecmat": ("k", "kn", "n"),
    "dot": ("k", "k", ""),
    "conv_1d_nwc_wcf": ("nWc", "qcf", "nwf"),
    "conv_2d_nhwc_hwcf": ("nHWc", "pqcf", "nhwf"),
    "conv_2d_nchw_fchw": ("ncHW", "fcpq", "nfhw"),
    "depthwise_conv_2d_nhwc_hwc": ("nHWc", "pqc", "nhwc"),
    "depthwise_conv_2d_nchw_chw": ("ncHW", "cpq", "nchw"),
    "pooling_nhwc_sum": ("nHWc", "pq", "nhwc"),
    "pooling_nchw_max": ("ncHW", "pq", "nchw"),
}
WINDOWS = {"H": ("h", "p"), "W": ("w", "q")}


def product(b: Builder) -> Tensor:
    name = b.rng.choice([*PRODUCTS, "matmul", "matmul", "batch_matmul"])
    left, right, result = PRODUCTS[name]
    x = b.pick([F32] * 12 + NUMBERS, len(left))
    t, sizes = x.element, dict(zip(left, x.shape, strict=True))
    steps = {
        letter: (b.rng.choice([1, 1, 2]), b.rng.choice([1, 1, 2]))
        for letter in left
        if letter in WINDOWS
    }
    for letter, (stride, dilation) in steps.items():
        pixel, tap = WINDOWS[letter]
        sizes[tap] = b.rng.randint(1, min(3, max(1, (sizes[letter] + 1) // dilation)))
        sizes[pixel] = max(
            0, (sizes[letter] - (sizes[tap] - 1) * dilation - 1) // stride + 1
        )
        need(sizes[pixel])
    for letter in right:
        sizes.setdefault(letter, b.shape(1)[0])
    y = b.operand(t, [sizes[letter] for letter in right])
    out = start(b, t, [sizes[letter] for letter in result])
    inner = [letter for letter in right if letter not in result]

    def term(at: Point, k: Point) -> Number:
        index = dict(zip([*result, *inner], [*at, *k], strict=True))
        for letter, (stride, dilation) in steps.items():
            pixel, tap = WINDOWS[letter]
            index[letter] = index[pixel] * stride + index[tap] * dilation
        value = x[[index[letter] for letter in left]]
        if name.startswith("pooling"):
            return value
        factor = y[[index[letter] for letter in right]]
        # A scale may go into the weights, which is exact only for small whole numbers.
        add_up(t, [value, factor])
        return value * factor

    combiners = ("maximumf", "maxsi") if name.endswith("max") else ("addf", "addi")
    total = accumulate(
        out, combiners[not t.is_float], [sizes[letter] for letter in inner], term
    )
    attributes = listed(
        f"{key} = dense<{[step[i] for step in steps.values()]}>"
        f" : tensor<{len(steps)}xi64>"
        for i, key in enumerate(["strides", "dilations"] if steps else [])
    )
    return b.define(
        total,
        f"linalg.{name} {{{attributes}}}"
        f" ins({typed(x, y)}) outs({typed(out)}) -> {out.type}",
    )


def softmax(b: Builder) -> Tensor:
    x = b.pick([F32, F32, F64])
    need(x.rank and len(x.data) * max(x.shape) <= 4 * MAX_TERMS)
    axis = b.rng.choice([x.rank - 1, b.rng.randrange(x.rank)])

    def compute(at: Point) -> Number:
        row = [x[[*at[:axis], k, *at[axis + 1 :]]] for k in range(x.shape[axis])]
        return x.element.fit(
            exp(x[at] - max(row)) / sum(exp(v - max(row)) for v in row)
        )

    out = b.cast(b.empty(x.element, x.shape), x.dynamic)
    result = replace(tabulate(x.element, x.shape, x.dynamic, compute), is_rough=True)
    return b.define(
        result,
        f"linalg.softmax dimension({axis})"
        f" ins({typed(x)}) outs({typed(out)}) -> {x.type}",
    )


STEPS = [
    *[generic, product] * 4,
    *[reduce] * 3,
    transpose,
    transpose,
    broadcast,
    arg_max,
    softmax,
]
