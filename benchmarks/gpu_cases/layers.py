"""The layers of neural networks, in the ops that frameworks decompose them to."""

import math
from collections.abc import Callable

from .linalg import Function, Scalar, Tensor, join

EPSILON = 1e-5


def total(f: Function, spec: str, x: Tensor) -> Tensor:
    return f.generic(spec, [x], lambda a, so_far: so_far + a.to("f32"), "f32", 0)


def along_rows(
    f: Function, body: Callable[..., Scalar], x: Tensor, *rows: Tensor
) -> Tensor:
    """Each of `rows` has one value for each row of `x`."""
    loops = "abcdef"[: len(x.shape)]
    return f.generic(
        f"{loops}{f',{loops[:-1]}' * len(rows)}->{loops}", [x, *rows], body
    )


def by_rows(x: Tensor) -> str:
    loops = "abcdef"[: len(x.shape)]
    return f"{loops}->{loops[:-1]}"


def row_means(f: Function, x: Tensor) -> Tensor:
    length = f.size(x, len(x.shape) - 1).to("i64").to("f32")
    return f.map(lambda a: a / length, total(f, by_rows(x), x))


def softmax(f: Function, x: Tensor) -> Tensor:
    peaks = f.generic(by_rows(x), [x], lambda a, peak: peak.max(a), start=-math.inf)
    powers = along_rows(f, lambda a, peak: (a - peak).apply("math.exp"), x, peaks)
    return along_rows(f, lambda a, b: a / b, powers, total(f, by_rows(x), powers))


def rms_norm(f: Function, x: Tensor, weights: Tensor) -> Tensor:
    squares = row_means(f, f.map(lambda a: a * a, x))
    scales = f.map(lambda a: (a + EPSILON).apply("math.rsqrt"), squares)
    scaled = along_rows(f, lambda a, scale: a * scale, x, scales)
    return f.map(lambda a, weight: a * weight.to("f32"), scaled, weights)


def layer_norm(f: Function, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    centred = along_rows(f, lambda a, mean: a - mean, x, row_means(f, x))
    return f.map(lambda a, b: a + b.to("f32"), rms_norm(f, centred, weights), bias)


def contract(f: Function, spec: str, a: Tensor, b: Tensor) -> Tensor:
    """The sums are in f32, or in i32 for integers."""
    wide = "i32" if a.element == "i8" else "f32"
    return f.generic(spec, [a, b], lambda x, y, z: z + x.to(wide) * y.to(wide), wide, 0)


def slide(
    f: Function, op: str, x: Tensor, window: Tensor, stride: int, start: float
) -> Tensor:
    """A named op on an NHWC image, which is padded by half of the square window."""
    batch, height, width, channels = x.shape
    taps = window.shape[1]
    if edge := taps // 2:
        value = f.number(start, x.element).name
        edges = f"[0, {edge}, {edge}, 0]"
        x = f.tensor(
            f"tensor.pad {x.name} low{edges} high{edges} {{\n"
            "  ^bb0(%n: index, %h: index, %w: index, %c: index):\n"
            f"  tensor.yield {value} : {x.element}\n  }} : {x.type} to $T",
            [batch, height + 2 * edge, width + 2 * edge, channels],
            x.element,
        )
    if len(window.shape) == 4:
        channels = window.shape[0]
    sizes = [(size - 1) // stride + 1 for size in (height, width)]
    out = f.empty([(x, 0), *sizes, channels], "f32", start)
    return f.tensor(
        f"linalg.{op} {{strides = dense<{stride}> : tensor<2xi64>, dilations = "
        f"dense<1> : tensor<2xi64>}} ins({join([x, window])}) "
        f"outs({join([out])}) -> $T",
        out.shape,
        "f32",
    )


def convolve(f: Function, x: Tensor, filters: Tensor, stride: int) -> Tensor:
    return slide(f, "conv_2d_nhwc_fhwc", x, filters, stride, 0)


def max_pool(f: Function, x: Tensor, taps: int, stride: int) -> Tensor:
    window = f.empty([taps, taps], "f32")
    return slide(f, "pooling_nhwc_max", x, window, stride, -math.inf)


def attend(
    f: Function,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool,
    mask: Tensor | None = None,
) -> Tensor:
    """`k` and `v` are [batch, heads, length, depth]. With grouped heads, `q` has one
    more axis after the heads, for the queries that share a key. `mask` is added to
    the scores, and has a value for each key of each batch."""
    heads = "bhg" if len(q.shape) == 5 else "bh"
    scores = contract(f, f"{heads}sd,bhtd->{heads}st", q, k)
    scores = f.map(lambda a: a * q.shape[-1] ** -0.5, scores)
    if mask:
        scores = f.generic(
            f"{heads}st,bt->{heads}st", [scores, mask], lambda a, b: a + b
        )

    def hide_future(score: Scalar) -> Scalar:
        query, key = f.index(len(heads)), f.index(len(heads) + 1)
        seen = key.apply("arith.cmpi sle,", query).name
        names = f"{seen}, {score.name}, {score.lift(-math.inf).name}"
        return f.scalar(f"arith.select {names} : f32", "f32")

    weights = f.convert(
        softmax(f, f.map(hide_future, scores) if causal else scores), q.element
    )
    return f.convert(contract(f, f"{heads}st,bhtd->{heads}sd", weights, v), q.element)
