"""The choice among overlapping boxes."""

from ..code import BOOL
from ..layout import permute, reshape
from ..loops import repeat
from ..scalars import Scalar, constant, maximum, minimum, product, select
from ..tensors import Index, Tensor, compute, conform, fold
from .ordering import find_true
from .registry import op


def _overlap(a: list[Scalar], b: list[Scalar], is_centred: int) -> Scalar:
    """The intersection of two boxes over their union."""

    def edges(box: list[Scalar], axis: int) -> tuple[Scalar, Scalar]:
        p, q = box[axis], box[axis + 2]
        return (p - q / 2, p + q / 2) if is_centred else (minimum(p, q), maximum(p, q))

    def area(sides: list[tuple[Scalar, Scalar]]) -> Scalar:
        height, width = (maximum(end - start, 0) for start, end in sides)
        return height * width

    first, second = ([edges(box, axis) for axis in (0, 1)] for box in (a, b))
    pairs = zip(first, second, strict=True)
    both = area([(maximum(p[0], q[0]), minimum(p[1], q[1])) for p, q in pairs])
    return both / (area(first) + area(second) - both)


@op("NonMaxSuppression")
def _suppress(
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    most_overlap: Tensor | None = None,
    least_score: Tensor | None = None,
    *,
    center_point_box: int,
) -> Tensor:
    """Each round takes the best box that is left of each class of each image."""
    images, classes, count = scores.shape
    boxes = conform(boxes, [images, count, 4])
    limit, overlap, least = (
        x.item() if x and 0 not in x.shape else None
        for x in (most, most_overlap, least_score)
    )
    true = constant(True, BOOL)

    def run_round(
        _: Scalar, state: list[Tensor]
    ) -> tuple[Scalar, list[Tensor], list[Tensor]]:
        def search(i: Index, j: Index, best: Scalar) -> list[Scalar]:
            wins = (best < 0) | (scores[i + j] > scores[[*i, maximum(best, 0)]])
            return [select(state[0][i + j] & wins, j[0], best)]

        (taken,) = fold([images, classes], [count], [constant(-1)], search)

        def stays(i: Index) -> Scalar:
            a, b = (
                [boxes[[i[0], box, n]] for n in range(4)]
                for box in (i[2], maximum(taken[i[:2]], 0))
            )
            share = _overlap(a, b, center_point_box)
            is_hidden = share > (0 if overlap is None else overlap)
            return state[0][i] & ~is_hidden & ~taken[i[:2]].eq(i[2])

        (found,) = fold([], taken.shape, [~true], lambda _, j, x: [x | (taken[j] >= 0)])
        return found.item(), [compute(scores.shape, stays)], [taken]

    left = compute(scores.shape, lambda i: true if least is None else scores[i] > least)
    _, rounds = repeat(constant(0) if limit is None else limit, true, [left], run_round)
    chosen = reshape(permute(rounds, [1, 2, 0]), [product(rounds.shape)])
    places = find_true(compute(chosen.shape, lambda i: chosen[i] >= 0))

    def element(i: Index) -> Scalar:
        line = places[i[:1]] / maximum(rounds.shape[0], 1)
        where = select(i[1].eq(0), line / classes, line.remainder(classes))
        return select(i[1].eq(2), chosen[[places[i[:1]]]], where)

    return compute([*places.shape, 3], element)
