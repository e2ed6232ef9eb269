"""Matmuls and convolutions."""

from collections.abc import Iterator

from . import layers
from .case import Arguments, Case, Kind, Launch, Scale, blocks, label, random_weights
from .linalg import Dynamic, Function


def matmul(precision: str, layout: str, m: int, n: int, k: int) -> Case:
    """The weights' sizes are static, as in a model, unless they are odd."""
    element = "f32" if precision == "tf32" else precision
    if k % 2:
        n, k = Dynamic(n), Dynamic(k)
    f = Function()
    bound = 127 if element == "i8" else 1
    a = f.input([Dynamic(m), k], element, bound)
    b = f.input([n, k] if layout == "nk" else [k, n], element, bound)
    y = layers.contract(f, f"mk,{layout}->mn", a, b)
    y = y if element == "i8" else f.convert(y, element)
    grid = [blocks(n, 128), blocks(m, 128)]
    return Case(
        f"matmul-{layout}-{precision}",
        label(m, n, k),
        Kind.PRODUCT,
        f,
        [y],
        [Launch(f"matmul_{layout}_{precision}", grid, 256, [a, b, y, m, n, k])],
        multiply_adds=m * n * k,
        tf32=precision == "tf32",
        gemm=(m, n, k, int(layout == "nk")),
    )


def convolution(
    element: str,
    batch: int,
    side: int,
    channels: int,
    filters: int,
    taps: int,
    stride: int,
) -> Case:
    """The filters are constants, as cuDNN's handler needs."""
    f = Function()
    x = f.input([Dynamic(batch), side, side, channels], element)
    terms = taps * taps * channels
    data = random_weights(filters * terms, element, 1, seed=terms)
    w = f.constant(data, [filters, taps, taps, channels], element)
    y = f.convert(layers.convolve(f, x, w, stride), element)
    pixels = y.count // filters
    grid = [blocks(filters, 64), blocks(pixels, 128)]
    arguments: Arguments = [x, w, y, pixels, filters, side, channels, taps, stride]
    return Case(
        f"conv-{taps}x{taps}-{element}",
        f"{label(*x.shape)}-to-{label(*y.shape[1:])}",
        Kind.PRODUCT,
        f,
        [y],
        [Launch(f"convolve_{element}", grid, 256, arguments)],
        constants={w: data},
        multiply_adds=y.count * terms,
        libraries=["cudnn"],
    )


def cases(scale: Scale) -> Iterator[Case]:
    # The layers of MiniLM and of SmolLM2, and sizes that no tile divides.
    usual, small, odd = (512, 1536, 384), (128, 576, 1536), (509, 515, 381)
    large = [(4096, 4096, 4096), (2048, 11008, 4096)]
    for precision, layout, shapes in (
        ("f32", "nk", [usual, small]),
        ("f32", "kn", [usual, odd]),
        ("f16", "nk", [usual, small]),
        ("f16", "kn", [usual, odd]),
        ("bf16", "nk", [usual]),
        ("i8", "nk", [usual]),
        ("tf32", "nk", [usual]),
    ):
        tiny = (19, 40, 48) if layout == "nk" else (19, 41, 35)
        for shape in scale.pick(tiny, shapes, large):
            yield matmul(precision, layout, *shape)

    # ResNet-50's: the batch, the side, the channels in and out, the taps, the stride.
    convolutions = [
        (2, 56, 64, 64, 3, 1),
        (3, 56, 256, 128, 1, 1),
        (1, 224, 3, 64, 7, 2),
        (3, 45, 40, 72, 3, 2),
    ]
    batched = [(64, *layer[1:]) for layer in convolutions[:3]]
    for element in ("f32", "f16"):
        for layer in scale.pick((2, 7, 8, 24, 3, 2), convolutions, batched):
            yield convolution(element, *layer)
