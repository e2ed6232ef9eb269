"""The architectures of ResNet-50, all-MiniLM-L6-v2 and SmolLM2-135M, in f32.

The transformers take their weights as inputs. ResNet's are constants, because only
constant filters go to cuDNN.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import layers
from .case import Case, Kind, Scale, label, random_weights
from .linalg import Dynamic, Function, Tensor


def resnet(
    batch: int, side: int, width: int, depths: Sequence[int], classes: int
) -> Case:
    """Each batch norm is folded into its convolution, which leaves a bias."""
    f = Function()

    def constant(*shape: int) -> Tensor:
        bound = math.sqrt(3 / math.prod(shape[1:]))
        return f.constant(
            random_weights(math.prod(shape), "f32", bound, len(f.lines)), shape, "f32"
        )

    def convolve(x: Tensor, filters: int, taps: int, stride: int = 1) -> Tensor:
        y = layers.convolve(f, x, constant(filters, taps, taps, x.shape[3]), stride)
        return f.map(lambda a, bias: a + bias, y, constant(filters))

    def relu(x: Tensor) -> Tensor:
        return f.map(lambda a: a.max(0), x)

    x = f.generic("nchw->nhwc", [f.input([Dynamic(batch), 3, side, side])], lambda a: a)
    x = layers.max_pool(f, relu(convolve(x, width, 7, 2)), 3, 2)
    for stage, depth in enumerate(depths):
        inner = width << stage
        for block in range(depth):
            stride = 2 if stage and not block else 1
            y = relu(convolve(relu(convolve(x, inner, 1)), inner, 3, stride))
            shortcut = x if block else convolve(x, 4 * inner, 1, stride)
            x = relu(f.map(lambda a, b: a + b, convolve(y, 4 * inner, 1), shortcut))
    means = f.map(lambda a: a / math.prod(x.shape[1:3]), layers.total(f, "nhwc->nc", x))
    y = layers.contract(f, "mk,nk->mn", means, constant(classes, x.shape[3]))
    y = f.map(lambda a, bias: a + bias, y, constant(classes))
    return Case(
        "ResNet-50", str(batch), Kind.MODEL, f, [y], libraries=("cublas", "cudnn")
    )


@dataclass(frozen=True)
class Transformer:
    layers: int
    heads: int
    depth: int
    inner: int
    vocabulary: int

    @property
    def width(self) -> int:
        return self.heads * self.depth


def linear(f: Function, x: Tensor, outputs: int, has_bias: bool = False) -> Tensor:
    terms = x.shape[-1]
    y = layers.contract(
        f, "bsk,nk->bsn", x, f.input([outputs, terms], bound=math.sqrt(3 / terms))
    )
    return f.map(lambda a, b: a + b, y, f.input([outputs])) if has_bias else y


def embed(f: Function, table: Tensor, batch: int, length: int) -> Tensor:
    ids = f.input([Dynamic(batch), Dynamic(length)], "i64", table.shape[0])
    return f.generic(
        "bs->bse",
        [ids],
        lambda row: f.extract(table, row, f.index(2)),
        "f32",
        sizes={"e": table.shape[1]},
    )


def split_heads(f: Function, x: Tensor, *sizes: int) -> Tensor:
    heads = "hg"[: len(sizes) - 1]
    return f.generic(f"bs{heads}d->b{heads}sd", [f.split_last(x, sizes)], lambda a: a)


def merge_heads(f: Function, x: Tensor) -> Tensor:
    heads = "hg"[: len(x.shape) - 3]
    return f.merge_from(f.generic(f"b{heads}sd->bs{heads}d", [x], lambda a: a), 2)


def minilm(batch: int, length: int, t: Transformer) -> Case:
    f = Function()

    def add_and_norm(x: Tensor, y: Tensor) -> Tensor:
        both = f.map(lambda a, b: a + b, x, y)
        return layers.layer_norm(f, both, f.input([t.width]), f.input([t.width]))

    x = embed(f, f.input([t.vocabulary, t.width]), batch, length)
    places, mask = f.input([512, t.width]), f.input(x.shape[:2])
    x = add_and_norm(x, f.map(lambda _: f.extract(places, f.index(1), f.index(2)), x))
    for _ in range(t.layers):
        q, k, v = (
            split_heads(f, linear(f, x, t.width, True), t.heads, t.depth) for _ in "qkv"
        )
        y = merge_heads(f, layers.attend(f, q, k, v, causal=False, mask=mask))
        x = add_and_norm(x, linear(f, y, t.width, True))
        y = f.map(
            lambda a: a * 0.5 * ((a * 0.5**0.5).apply("math.erf") + 1),
            linear(f, x, t.inner, True),
        )
        x = add_and_norm(x, linear(f, y, t.width, True))
    return Case(
        "MiniLM", label(batch, length), Kind.MODEL, f, [x], libraries=("cublas",)
    )


def smollm(batch: int, length: int, t: Transformer) -> Case:
    """A prompt's pass. Three heads of queries share each head of keys."""
    f = Function()
    table = f.input([t.vocabulary, t.width])
    x = embed(f, table, batch, length)
    cosines, sines = (f.input([Dynamic(length), t.depth]) for _ in range(2))

    def project(x: Tensor, *group: int) -> Tensor:
        sizes = t.heads // 3, *group, t.depth
        return split_heads(f, linear(f, x, math.prod(sizes)), *sizes)

    def rotate(x: Tensor) -> Tensor:
        low, high = (f.half(x, which) for which in range(2))
        turned = f.concat(f.map(lambda a: a.apply("arith.negf"), high), low)
        return f.map(lambda a, b, c, s: a * c + b * s, x, turned, cosines, sines)

    def norm(x: Tensor) -> Tensor:
        return layers.rms_norm(f, x, f.input([t.width]))

    for _ in range(t.layers):
        y = norm(x)
        y = layers.attend(
            f, rotate(project(y, 3)), rotate(project(y)), project(y), causal=True
        )
        x = f.map(lambda a, b: a + b, x, linear(f, merge_heads(f, y), t.width))
        y = norm(x)
        gate, up = linear(f, y, t.inner), linear(f, y, t.inner)
        y = f.map(
            lambda a, b: a / (a.apply("arith.negf").apply("math.exp") + 1) * b, gate, up
        )
        x = f.map(lambda a, b: a + b, x, linear(f, y, t.width))
    y = layers.contract(f, "bsk,nk->bsn", norm(x), table)
    return Case(
        "SmolLM2", label(batch, length), Kind.MODEL, f, [y], libraries=("cublas",)
    )


def cases(scale: Scale) -> Iterator[Case]:
    if scale is Scale.TINY:
        yield resnet(2, 16, 4, [2, 1], 10)
        yield minilm(2, 5, Transformer(1, 2, 16, 48, 50))
        yield smollm(2, 5, Transformer(1, 6, 16, 48, 50))
        return
    for batch in (1, 8, 64):
        case = resnet(batch, 224, 64, [3, 4, 6, 3], 1000)
        case.lacks_weights = True
        yield case
    for shape in ((1, 128), (8, 77)):
        yield minilm(*shape, Transformer(6, 12, 32, 1536, 30522))
    for shape in ((1, 16), (1, 128)):
        yield smollm(*shape, Transformer(30, 9, 64, 1536, 49152))
