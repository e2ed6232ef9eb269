"""The kernels that memory bounds: maps, transposes, reductions and mat-vec."""

from collections.abc import Callable, Iterator

from . import layers
from .case import Arguments, Case, Kind, Launch, Scale, blocks, label, scratch
from .linalg import BYTES, Dynamic, Function, Tensor

# The peers' grids aim for this many blocks of 256 threads.
BLOCKS = 256
# Each with its number of weights.
ROW_LAYERS: dict[str, tuple[Callable[..., Tensor], int]] = {
    "softmax": (layers.softmax, 0),
    "layer-norm": (layers.layer_norm, 2),
    "rms-norm": (layers.rms_norm, 1),
}


def width(columns: int, element: str) -> int:
    """How many elements of a row the peer takes at once."""
    return 1 if columns * BYTES[element] % 16 else 16 // BYTES[element]


def matrix(f: Function, rows: int, columns: int, element: str = "f32") -> Tensor:
    """A model's width is static. One of an odd size stands for a dynamic one."""
    return f.input(
        [Dynamic(rows), Dynamic(columns) if columns % 2 else columns], element
    )


def make(family: str, f: Function, y: Tensor, *peer: Launch) -> Case:
    x = max(f.inputs, key=lambda x: x.count)
    return Case(f"{family}-{x.element}", label(*x.shape), Kind.MEMORY, f, [y], [*peer])


def elementwise(rows: int, columns: int, element: str) -> Case:
    f = Function()
    a, b = (matrix(f, rows, columns, element) for _ in range(2))
    y = f.map(lambda a, b: (a.to("f32") + b.to("f32")).max(0), a, b)
    grid = [blocks(y.bytes, 16 * 256)]
    return make(
        "add-relu", f, y, Launch(f"addRelu_{element}", grid, 256, [a, b, y, y.count])
    )


def bias_add(rows: int, columns: int) -> Case:
    f = Function()
    x = matrix(f, rows, columns)
    bias = f.input(x.shape[1:])
    y = f.map(lambda a, b: a + b, x, bias)
    each = width(columns, "f32")
    grid = [blocks(columns, 128 * each), blocks(rows, 8)]
    return make(
        "bias-add",
        f,
        y,
        Launch(f"addBias_{each}", grid, 128, [x, bias, y, rows, columns]),
    )


def transpose(rows: int, columns: int, element: str) -> Case:
    f = Function()
    x = matrix(f, rows, columns, element)
    y = f.generic("ij->ji", [x], lambda a: a)
    return make("transpose", f, y, transposing(x, y, 1, rows, columns))


def relayout(source: str, target: str, sizes: dict[str, int]) -> Case:
    f = Function()
    x = f.input([Dynamic(sizes["n"]), *(sizes[axis] for axis in source[1:])])
    y = f.generic(f"{source}->{target}", [x], lambda a: a)
    rows = sizes["c"] if source == "nchw" else sizes["h"] * sizes["w"]
    peer = transposing(x, y, sizes["n"], rows, x.count // sizes["n"] // rows)
    return make(f"{source}-to-{target}", f, y, peer)


def transposing(x: Tensor, y: Tensor, batch: int, rows: int, columns: int) -> Launch:
    if 3 in (rows, columns):
        grid = [blocks(rows * columns, 3 * 256), batch]
        return Launch("transposeThree", grid, 256, [x, y, rows, columns])
    grid = [blocks(columns, 32), blocks(rows, 32), batch]
    return Launch(f"transpose_{x.element}", grid, 256, [x, y, rows, columns])


def summing(x: Tensor, y: Tensor, length: int) -> Launch:
    """Sums each `length` elements, with a warp or with a block."""
    arguments: Arguments = [x, y, length, x.count]
    if length <= 1024:
        return Launch("sumByWarps", [blocks(y.count, 8)], 256, arguments)
    return Launch("sumByBlocks", [y.count], 256, arguments)


def row_sums(rows: int, columns: int) -> Case:
    f = Function()
    x = matrix(f, rows, columns)
    y = layers.total(f, "ij->i", x)
    peer = [summing(x, y, columns)]
    if rows < BLOCKS and columns > 8192 and columns % 4 == 0:
        parts = scratch("parts", 4 * rows)
        peer = [summing(x, parts, columns // 4), summing(parts, y, 4)]
    return make("row-sums", f, y, *peer)


def whole_sum(rows: int, columns: int) -> Case:
    f = Function()
    x = matrix(f, rows, columns)
    y = layers.total(f, "ij->", x)
    parts = scratch("parts", blocks(x.count, 8192))
    return make("sum", f, y, summing(x, parts, 8192), summing(parts, y, parts.count))


def down_columns(x: Tensor, factors: Tensor | None, y: Tensor) -> list[Launch]:
    rows, columns = x.shape
    each = width(columns, x.element)
    across = blocks(columns, 32 * each)
    parts = scratch("parts", min(blocks(BLOCKS, across), blocks(rows, 64)) * columns)
    count = parts.count // columns
    return [
        Launch(
            f"sumColumns_{x.element}_{each}",
            [across, count],
            256,
            [x, factors, parts, rows, columns],
        ),
        Launch(
            f"finishColumns_{y.element}",
            [blocks(columns, 32)],
            256,
            [parts, None, y, count, columns],
        ),
    ]


def column_sums(rows: int, columns: int) -> Case:
    f = Function()
    x = matrix(f, rows, columns)
    y = layers.total(f, "ij->j", x)
    return make("column-sums", f, y, *down_columns(x, None, y))


def normalize(family: str, rows: int, columns: int, element: str) -> Case:
    f = Function()
    x = matrix(f, rows, columns, element)
    layer, count = ROW_LAYERS[family]
    weights = [f.input(x.shape[1:], element) for _ in range(count)]
    y = f.convert(layer(f, f.convert(x, "f32"), *weights), element)
    each = width(columns, element)
    items = 8 if columns <= 8192 else 32
    threads = 32 * blocks(columns, 32 * items)
    # A block keeps the weights for several rows.
    grid = [min(rows, blocks(BLOCKS * 256, threads)) if weights else rows]
    kernel = f"{'norm' if weights else 'softmax'}_{element}_{each}_{items}"
    arguments: Arguments = [x, *[*weights, None][:2], y, rows] if weights else [x, y]
    return make(family, f, y, Launch(kernel, grid, threads, [*arguments, columns]))


def mat_vec(layout: str, outputs: int, terms: int, element: str) -> Case:
    f = Function()
    x = f.input([1, terms], element)
    w = f.input([outputs, terms] if layout == "nk" else [terms, outputs], element)
    y = f.convert(layers.contract(f, f"mk,{layout}->mn", x, w), element)
    if layout == "kn":
        return make("mat-vec-kn", f, y, *down_columns(w, x, y))
    kernel = f"dotRows_{element}_{width(terms, element)}"
    peer = Launch(kernel, [blocks(outputs, 8)], 256, [w, x, y, outputs, terms])
    return make("mat-vec-nk", f, y, peer)


def cases(scale: Scale) -> Iterator[Case]:
    large = [(16384, 4096)]
    usual = scale.pick((9, 67), [(2731, 384), (1024, 4096), (1031, 1021)], large)
    halves = scale.pick((5, 72), [(1024, 4096)], large)
    for element, shapes in (("f32", usual), ("f16", halves)):
        for shape in shapes:
            yield elementwise(*shape, element)
            yield transpose(*shape, element)
            for family in ROW_LAYERS:
                yield normalize(family, *shape, element)
    for shape in usual:
        yield from (
            case(*shape) for case in (bias_add, row_sums, column_sums, whole_sum)
        )
    # Attention's scores and a vocabulary's logits.
    for shape in scale.pick((3, 128), [(32768, 128), (128, 32000)]):
        yield normalize("softmax", *shape, "f32")
        yield row_sums(*shape)
        yield column_sums(*shape)

    images = [(5, 64, 56, 56), (8, 3, 224, 224), (43, 2048, 7, 7)]
    for image in scale.pick((2, 35, 3, 5), images, [(64, 256, 56, 56)]):
        sizes = dict(zip("nchw", image, strict=True))
        yield relayout("nchw", "nhwc", sizes)
        yield relayout("nhwc", "nchw", sizes)

    weights = [(1536, 576), (1024, 4096), (1031, 1021)]
    for layout in ("nk", "kn"):
        for shape in scale.pick((37, 70), weights, [(49152, 576), (11008, 4096)]):
            yield mat_vec(layout, *shape, "f32")
        for shape in scale.pick((40, 72), [(2048, 2048)], [(11008, 4096)]):
            yield mat_vec(layout, *shape, "f16")
