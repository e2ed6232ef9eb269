"""Counts the n-grams of integer tokens."""

import numpy as np

from ..code import F32, I64
from ..scalars import Scalar, constant, minimum
from ..tensors import Index, Tensor, compute, full, total
from .registry import choose, op
from .scatters import scatter


@op("TfIdfVectorizer")
def _count_ngrams(
    x: Tensor,
    *,
    mode: str,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: list[int],
    ngram_indexes: list[int],
    pool_int64s: list[int],
    weights: list[float] | None = None,
) -> Tensor:
    choose(mode, "TF", "IDF", "TFIDF")
    rows, size = x.shape[:-1], x.shape[-1]
    places, ends = np.array(ngram_indexes), [*ngram_counts[1:], len(pool_int64s)]

    def add(y: Tensor, grams: Tensor, targets: Tensor) -> Tensor:
        length = int(grams.shape[1])

        def matches(i: Index, j: Index) -> Scalar:
            found = j[1] + (j[0] + 1) * (length - 1) < size
            for n in range(length):
                token = x[[*i[:-1], minimum(j[1] + (j[0] + 1) * n, size - 1)]]
                found &= token.to(I64).eq(grams[[i[-1], n]])
            return found.to(F32)

        skips = max_skip_count + 1 if length > 1 else 1
        counts = total(rows + targets.shape, [skips, size], F32, matches)
        return scatter(y, counts, lambda i: [*i[:-1], targets[i[-1:]]], "add")

    y = full([*rows, max(ngram_indexes) + 1], constant(0, F32))
    for length, (start, end) in enumerate(zip(ngram_counts, ends, strict=True), 1):
        grams = np.array(pool_int64s[start:end], I64).reshape(-1, length)
        own, places = np.split(places, [len(grams)])
        if min_gram_length <= length <= max_gram_length and len(grams):
            y = add(y, Tensor.of(grams), Tensor.of(own))
    if mode == "TF":
        return y
    factors = Tensor.of(np.array(weights or [1] * int(y.shape[-1]), F32))
    return compute(
        y.shape,
        lambda i: (minimum(y[i], 1) if mode == "IDF" else y[i]) * factors[i[-1:]],
    )
