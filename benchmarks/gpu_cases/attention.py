"""Attention, at several lengths of the sequence."""

from collections.abc import Iterator

from . import layers
from .case import Arguments, Case, Kind, Launch, Scale, blocks, label
from .linalg import Dynamic, Function

DEPTH = 64


def attention(
    element: str, causal: bool, group: int, batch: int, heads: int, length: int
) -> Case:
    """`group` heads of queries share each of the `heads` of keys."""
    f = Function()
    outer, inner = [Dynamic(batch), heads], [Dynamic(length), DEPTH]
    q = f.input([*outer, *([group] if group > 1 else []), *inner], element, 3)
    k, v = (f.input([*outer, *inner], element) for _ in range(2))
    y = layers.attend(f, q, k, v, causal)
    grid = [blocks(length, 64), batch * heads * group]
    threads = 64 if element == "f32" else 128
    arguments: Arguments = [q, k, v, y, length, group, int(causal)]
    pairs = length * (length + 1) // 2 if causal else length * length
    return Case(
        f"attention{'-causal' * causal}{'-grouped' * (group > 1)}-{element}",
        label(*q.shape),
        Kind.ATTENTION,
        f,
        [y],
        [Launch(f"attend_{element}", grid, threads, arguments)],
        multiply_adds=2 * grid[1] * pairs * DEPTH,
    )


def cases(scale: Scale) -> Iterator[Case]:
    """A family's cases differ only in their length, but for those that are timed."""
    for element in ("f32", "f16"):
        for causal, group, heads in ((False, 1, 4), (True, 3, 2)):
            lengths = [(1, 128), (1, 333), (1, 768)]
            for batch, length in scale.pick((1, 19), lengths, [(16, 2048)]):
                yield attention(element, causal, group, batch, heads, length)
