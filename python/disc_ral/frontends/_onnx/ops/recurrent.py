"""Recurrent layers, as host loops over time."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..code import BOOL, I64
from ..layout import concatenate, each, narrow, permute, pick, put, reshape
from ..loops import for_each
from ..scalars import Scalar, clamp, constant, require, select, unary, wide
from ..tensors import Index, Tensor, conform, convert, empty, fold, full, widen
from .elementwise import relu, sigmoid
from .products import gemm
from .registry import choose, op

_Activation = Callable[[Scalar], Scalar]
_ACTIVATIONS: dict[str, _Activation] = {
    "relu": relu,
    "sigmoid": sigmoid,
    "tanh": partial(unary, "math.tanh"),
}


@dataclass(frozen=True)
class _Direction:
    """What one direction's cell needs, besides its input and its state."""

    number: int
    weights: Tensor
    bias: Tensor | None
    activations: Sequence[_Activation]

    def recur(self, h: Tensor, first: int, count: int) -> list[Tensor]:
        """The state's share in some of the gates."""
        size = self.weights.shape[1]
        weights = narrow(self.weights, 0, size * first, size * count)
        bias = self.bias and narrow(self.bias, 0, size * first, size * count)
        return _split(gemm(h, weights, bias, transB=1), count)


_Cell = Callable[[_Direction, list[Tensor], Sequence[Tensor]], list[Tensor]]


def _split(x: Tensor, count: int) -> list[Tensor]:
    size = x.shape[1] / count
    return [narrow(x, 1, size * i, size) for i in range(count)]


def _activation(name: str, clip: float | None) -> _Activation:
    choose(name.lower(), *_ACTIVATIONS)
    function = _ACTIVATIONS[name.lower()]
    return function if clip is None else lambda x: function(clamp(x, -clip, clip))


def _checked_lengths(lengths: Tensor, steps: Scalar, batch: Scalar) -> Tensor:
    """As a column."""
    ends = convert(conform(lengths, [batch]), I64)
    (fit,) = fold(
        [],
        [batch],
        [constant(True, BOOL)],
        lambda _, j, fit: [fit & (ends[j] >= 0) & (ends[j] <= steps)],
    )
    require(fit.item(), "a sequence's length is out of bounds")
    return reshape(ends, [batch, 1])


def _sweep(
    cell: Callable[[Tensor, Sequence[Tensor]], list[Tensor]],
    inputs: Tensor,
    state: list[Tensor],
    ends: Tensor | None,
    is_reverse: bool,
) -> Sequence[Tensor]:
    """Returns the output at each time, and the last state."""
    steps = inputs.shape[0]
    # An empty sequence leaves a state of zeros, as in ONNX Runtime.
    counts = ends or full([], steps)
    state = [each(lambda n, h: select(n > 0, h, 0), counts, h) for h in state]

    def step(i: Index, outputs: Tensor, *old: Tensor) -> list[Tensor]:
        time = steps - 1 - i[0] if is_reverse else i[0]
        new = cell(pick(inputs, 0, time), old)
        output = new[0]
        if ends:
            runs = each(lambda end: time < end, ends)
            output = each(lambda test, h: select(test, h, 0), runs, output)
            new = [each(select, runs, *pair) for pair in zip(new, old, strict=True)]
        return [put(outputs, time, output), *new]

    return for_each(
        [steps], [empty(inputs.dtype, [steps, *state[0].shape]), *state], step
    )


def _run_layer(
    cell: _Cell,
    gates: int,
    defaults: list[str],
    tensors: Sequence[Any],
    *,
    direction: str,
    hidden_size: int = 0,
    activations: list[str] | None = None,
    activation_alpha: list[float] | None = None,
    activation_beta: list[float] | None = None,
    clip: float | None = None,
    layout: int = 0,
) -> tuple[Tensor, ...]:
    """None of the supported activations takes an alpha or a beta."""
    choose(direction, "forward", "reverse", "bidirectional")
    source, w, r, bias, lengths, *initial = tensors
    x = widen(permute(source, [1, 0, 2]) if layout else source)
    (steps, batch, width), ways = x.shape, 1 + (direction == "bidirectional")
    size = constant(hidden_size) if hidden_size else r.shape[2]
    w, r = (
        conform(w, [ways, size * gates, width]),
        conform(r, [ways, size * gates, size]),
    )
    lengths = lengths and _checked_lengths(lengths, steps, batch)
    bias = bias and conform(bias, [ways, size * gates * 2])
    initial = [h and (permute(h, [1, 0, 2]) if layout else h) for h in initial]
    names, count = activations or defaults * ways, len(defaults)
    require(len(names) >= count * ways, "it has too few activations")
    results = []
    for way in range(ways):
        biases: Sequence[Any] = [None, None]
        if bias:
            biases = [pick(b, 0, way) for b in _split(widen(bias), 2)]
        # The third is for an LSTM's cell, which is no gate and is not clipped.
        own = [*map(_activation, names[way * count :][:count], [clip, clip, None])]
        layer = _Direction(way, _weights(r, way), biases[1], own)
        state = [
            widen(pick(conform(h, [ways, batch, size]), 0, way))
            if h
            else full([batch, size], constant(0, wide(x.dtype)))
            for h in initial
        ]
        swept = _sweep(
            lambda row, old, layer=layer: cell(layer, _split(row, gates), old),  # type: ignore[misc]
            gemm(x, _weights(w, way), biases[0], transB=1),
            state,
            lengths,
            direction == "reverse" or way == 1,
        )
        results.append([reshape(y, [1, *y.shape]) for y in swept])
    y, *last = (concatenate(parts, 0) for parts in zip(*results, strict=True))
    y = permute(y, [2, 1, 0, 3] if layout else [1, 0, 2, 3])
    last = [permute(h, [1, 0, 2]) if layout else h for h in last]
    return tuple(convert(result, source.dtype) for result in (y, *last))


def _weights(x: Tensor, way: int) -> Tensor:
    """A constant stays one, so that it is packed at compile time."""
    return widen(pick(x, 0, way) if x.constant is None else Tensor.of(x.constant[way]))


def _padded(inputs: Sequence[Any], count: int) -> list[Any]:
    return [*inputs, *[None] * (count - len(inputs))]


@op("RNN", like=_run_layer)
def _rnn(*inputs: Any, **options: Any) -> tuple[Tensor, ...]:
    def cell(d: _Direction, x: list[Tensor], state: Sequence[Tensor]) -> list[Tensor]:
        return [
            each(lambda a, b: d.activations[0](a + b), *x, *d.recur(state[0], 0, 1))
        ]

    return _run_layer(cell, 1, ["Tanh"], _padded(inputs, 6), **options)


@op("GRU", like=_run_layer)
def _gru(*inputs: Any, linear_before_reset: int, **options: Any) -> tuple[Tensor, ...]:
    def cell(d: _Direction, x: list[Tensor], state: Sequence[Tensor]) -> list[Tensor]:
        (f, g), (h,) = d.activations, state
        pairs = zip(x[:2], d.recur(h, 0, 2), strict=True)
        z, reset = (each(lambda a, b: f(a + b), *pair) for pair in pairs)
        if linear_before_reset:
            share = each(operator.mul, reset, *d.recur(h, 2, 1))
        else:
            (share,) = d.recur(each(operator.mul, reset, h), 2, 1)
        return [each(lambda z, a, b, h: (1 - z) * g(a + b) + z * h, z, x[2], share, h)]

    return _run_layer(cell, 3, ["Sigmoid", "Tanh"], _padded(inputs, 6), **options)


@op("LSTM", like=_run_layer)
def _lstm(*inputs: Any, input_forget: int, **options: Any) -> tuple[Tensor, ...]:
    *tensors, peepholes = _padded(inputs, 8)

    def cell(d: _Direction, x: list[Tensor], state: Sequence[Tensor]) -> list[Tensor]:
        (f, g, last), (h, old) = d.activations, state
        sums = [
            each(operator.add, *pair) for pair in zip(x, d.recur(h, 0, 4), strict=True)
        ]

        def gate(number: int, c: Tensor) -> Tensor:
            if not peepholes:
                return each(f, sums[number])
            hole = _split(narrow(peepholes, 0, d.number, 1), 3)[number]
            return each(lambda a, p, c: f(a + p * c), sums[number], hole, c)

        admit = gate(0, old)
        keep = each(lambda i: 1 - i, admit) if input_forget else gate(2, old)
        c = each(lambda k, c, i, a: k * c + i * g(a), keep, old, admit, sums[3])
        return [each(lambda o, c: o * last(c), gate(1, c), c), c]

    return _run_layer(cell, 4, ["Sigmoid", "Tanh", "Tanh"], tensors, **options)
