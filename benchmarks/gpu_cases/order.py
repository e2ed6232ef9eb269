"""Scans, sorts, top-k, gathers and scatters."""

from collections.abc import Iterator

from .case import Case, Kind, Launch, Scale, blocks, label, scratch
from .linalg import Dynamic, Function, Tensor
from .memory import matrix, summing


def scan(rows: int, columns: int) -> Case:
    f = Function()
    x = matrix(f, rows, columns)
    y = f.tensor(f"disc_ral.scan add {x.name} axis 1 : $T", x.shape, "f32")
    peer = [Launch("scan", [rows], 256, [x, None, y, columns, x.count])]
    if rows == 1:
        parts = scratch("parts", blocks(columns, 8192))
        scanning = Launch("scan", parts.shape, 256, [x, parts, y, 8192, columns])
        peer = [summing(x, parts, 8192), scanning]
    return Case("scan-f32", label(rows, columns), Kind.ORDER, f, [y], peer)


def sort(rows: int, columns: int, kept: int = 0) -> Case:
    """The positions of each row's largest `kept` elements, or of all, in order."""
    f = Function()
    x = matrix(f, rows, columns)
    first = f"first {f.number(kept, 'index').name}" if kept else ""
    text = f"disc_ral.argsort descending {x.name} {first} : {x.type} -> $T"
    y = f.tensor(text, [x.shape[0], kept or x.shape[1]], "i64")

    def sorting(parts: int, length: int, *buffers: Tensor | None) -> Launch:
        kernel = "sort_4" if length <= 1024 else "sort_16"
        return Launch(kernel, [parts, rows], 256, [*buffers, length, y.shape[1]])

    peer = [sorting(1, columns, x, None, None, y)]
    if (parts := blocks(columns, 4096)) > 1:
        values = scratch("values", rows * parts * kept)
        places = scratch("places", values.count, "i64")
        peer = [
            sorting(parts, columns, x, None, values, places),
            sorting(1, parts * kept, values, places, None, y),
        ]
    family = f"top-{kept}-f32" if kept else "sort-f32"
    return Case(family, label(rows, columns), Kind.ORDER, f, [y], peer)


def scatter(count: int, rows: int, columns: int) -> Case:
    """Adds rows to a table, as an embedding's gradient does."""
    f = Function()
    table, x = f.input([rows, columns]), matrix(f, count, columns)
    ids = f.input([Dynamic(count)], "i64", rows)
    text = f"disc_ral.scatter add {x.name} into {table.name}[{ids.name}] axis 0"
    y = f.tensor(f"{text} : {x.type} into $T[{ids.type}]", table.shape, "f32")
    peer = [
        Launch("copyFours", [blocks(y.count, 4 * 256)], 256, [table, y, y.count]),
        Launch("addToRows", [blocks(x.count, 256)], 256, [x, ids, y, count, columns]),
    ]
    return Case(
        "scatter-add-f32",
        f"{count}-to-{label(rows, columns)}",
        Kind.ORDER,
        f,
        [y],
        peer,
    )


def gather(count: int, rows: int, columns: int) -> Case:
    """An embedding's lookup."""
    f = Function()
    table = f.input([rows, columns])
    ids = f.input([Dynamic(count)], "i64", rows)
    y = f.generic(
        "i->ij",
        [ids],
        lambda row: f.extract(table, row, f.index(1)),
        "f32",
        sizes={"j": columns},
    )
    peer = Launch(
        "gatherRows", [blocks(y.count, 4 * 256)], 256, [table, ids, y, count, columns]
    )
    sizes = f"{count}-of-{label(rows, columns)}"
    return Case(
        "gather-f32", sizes, Kind.ORDER, f, [y], [peer], traffic=2 * y.bytes + ids.bytes
    )


def cases(scale: Scale) -> Iterator[Case]:
    for shape in scale.pick(
        (3, 67), [(1024, 1024), (1031, 1021), (1, 4194304)], [(16384, 4096)]
    ):
        yield scan(*shape)
    for shape in scale.pick((3, 67), [(256, 1024), (63, 4093)], [(4096, 4096)]):
        yield sort(*shape)
    # A batch of a vocabulary's logits, and of a router's.
    for choice in scale.pick(
        (2, 4100, 5), [(8, 49152, 50), (1024, 256, 8)], [(256, 49152, 50)]
    ):
        yield sort(*choice)
    for update in scale.pick((7, 5, 24), [(2731, 2048, 384)], [(16384, 32000, 1024)]):
        yield scatter(*update)
    lookups = [(2731, 30522, 384), (1024, 2000, 4096)]
    for lookup in scale.pick((7, 11, 24), lookups, [(16384, 32000, 4096)]):
        yield gather(*lookup)
