"""The geometry that convolutions and poolings share."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..layout import pad
from ..scalars import Number, Scalar, as_size, constant, minimum, require, scalar
from ..tensors import Index, Shape, Tensor
from .registry import choose


@dataclass(frozen=True)
class Axis:
    """How a window slides along one axis of an image."""

    size: Scalar
    taps: Scalar
    stride: int
    dilation: int
    low: Scalar
    high: Scalar
    rounds_up: bool = False

    @property
    def span(self) -> Scalar:
        return (self.taps - 1) * self.dilation + 1

    @property
    def count(self) -> Scalar:
        """The number of windows."""
        room = self.size + self.low + self.high - self.span
        if not self.rounds_up:
            return as_size(room + self.stride) / self.stride
        # No window starts in the padding at the end.
        room = minimum(room + self.stride - 1, self.size + self.low - 1)
        return as_size(room + self.stride) / self.stride


def plan(
    sizes: Shape,
    kernel: Sequence[Number],
    auto_pad: str = "NOTSET",
    pads: Sequence[Number] | None = None,
    strides: Sequence[int] | None = None,
    dilations: Sequence[int] | None = None,
    ceil_mode: int = 0,
) -> list[Axis]:
    choose(auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    rank, axes = len(sizes), []
    pads = pads if pads and auto_pad == "NOTSET" else [0] * 2 * rank
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    fits = len(kernel) == len(strides) == len(dilations) == rank == len(pads) / 2
    require(fits and rank > 0, f"its window does not have {rank} axes")
    for i, size in enumerate(sizes):
        taps, stride, dilation = scalar(kernel[i]), strides[i], dilations[i]
        low, high = scalar(pads[i]), scalar(pads[rank + i])
        require((taps > 0) & (min(stride, dilation) > 0), "its window is not positive")
        require((low >= 0) & (high >= 0), "its padding is negative")
        if auto_pad.startswith("SAME"):
            last = ((size + stride - 1) / stride - 1) * stride
            both = as_size(last + (taps - 1) * dilation + 1 - size)
            low = (both + (auto_pad == "SAME_LOWER")) / 2
            high = as_size(both - low)
        rounds_up = bool(ceil_mode) and not auto_pad.startswith("SAME")
        axes.append(Axis(size, taps, stride, dilation, low, high, rounds_up))
        require(
            (axes[-1].count > 0) | size.eq(0), "its window is larger than its input"
        )
    return axes


def pad_image(x: Tensor, axes: Sequence[Axis], value: Scalar) -> Tensor:
    """Pads the last dimensions, so that every window is inside."""
    none = [constant(0)] * (x.rank - len(axes))
    highs = [axis.high + (axis.stride - 1) * axis.rounds_up for axis in axes]
    return pad(x, none + [axis.low for axis in axes], none + highs, value)


def slide(axes: Sequence[Axis], pixel: Index, tap: Index) -> Index:
    """A place in the padded image."""
    triples = zip(axes, pixel, tap, strict=True)
    return [i * axis.stride + j * axis.dilation for axis, i, j in triples]
