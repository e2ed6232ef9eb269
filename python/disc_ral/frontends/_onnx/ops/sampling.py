"""Ops that read an image between its pixels."""

from dataclasses import dataclass
from functools import partial, reduce

from ..code import BOOL, F32, F64, FLOATS, I64, DType
from ..layout import checked_shape, each, find_axis
from ..scalars import (
    Scalar,
    as_size,
    clamp,
    constant,
    maximum,
    minimum,
    require,
    saturate,
    select,
    unary,
    wide,
)
from ..tensors import Index, Tensor, compute, conform, convert, replaced, total
from .indexing import mirror
from .registry import choose, op

_RADII = {"linear": 1, "cubic": 2}
_TIE = 1e-6
"""ONNX Runtime takes a place so near the middle of two pixels for a tie."""


def floor(x: Scalar) -> Scalar:
    """As an integer, which for a NaN or a huge number is far outside any image."""
    return select(abs(x) < 2.0**60, unary("math.floor", x), -(2.0**60)).to(I64)


def weigh(distance: Scalar, mode: str = "linear", a: float = -0.75) -> Scalar:
    """The share of a pixel that is so far from the sample."""
    d = abs(distance)
    if mode == "linear":
        return maximum(1 - d, 0)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, ((d - 5) * d + 8) * d * a - 4 * a
    return select(d.eq(1) | (d >= 2), 0, select(d < 1, near, far))


@dataclass(frozen=True)
class _Scaling:
    """One axis of a `Resize`.

    Places are computed in the scale's type, and round at the same steps as in ONNX
    Runtime. A last bit decides which pixel is the nearest.
    """

    mode: str
    size: Scalar
    count: Scalar
    scale: Scalar
    region: tuple[Scalar, Scalar]
    stays: Scalar
    exact: DType
    """The type of the weights. Only with f64 do integer pixels truncate right."""

    def source(self, position: Scalar) -> Scalar:
        place = self._transform(position.to(self.scale.dtype)).to(self.exact)
        return select(self.stays, position.to(self.exact), place)

    def _transform(self, x: Scalar) -> Scalar:
        size, count = self.size.to(x.dtype), self.count.to(x.dtype)
        if self.mode == "asymmetric":
            return x / self.scale
        if self.mode in ("align_corners", "tf_crop_and_resize"):
            start, end = (bound.to(x.dtype) for bound in self.region)
            place = start * (size - 1) + x * (end - start) * (size - 1) / (count - 1)
            middle = (start + end) * (size - 1) / 2 * (self.mode != "align_corners")
            return select(count > 1, place, middle)
        if self.mode == "half_pixel_symmetric":
            margin = size / 2 * (1 - count / (size * self.scale))
            place = margin.to(F64) + (x.to(F64) + 0.5) / self.scale.to(F64)
            return (place - 0.5).to(x.dtype)
        place = (x + 0.5) / self.scale
        place = place if self.mode == "tf_half_pixel_for_nn" else place - 0.5
        return (
            select(count > 1, place, 0) if self.mode == "pytorch_half_pixel" else place
        )

    def nearest(self, rounding: str, i: Index) -> Scalar:
        x = self.source(i[0])
        part = x - unary("math.floor", x)
        place = {
            "floor": floor(x),
            "ceil": -floor(-x),
            "round_prefer_floor": floor(x) + (part > 0.5 + _TIE).to(I64),
            "round_prefer_ceil": floor(x) + (part >= 0.5 - _TIE).to(I64),
            # As ONNX Runtime reads the op's first version.
            "by_scale": select(self.scale < 1, -floor(-x), floor(x)),
        }[rounding]
        return clamp(select(self.stays, i[0], place), 0, self.size - 1)


def _interpolate(
    x: Tensor, axis: int, s: _Scaling, mode: str, a: float, antialias: int, exclude: int
) -> Tensor:
    shrink = minimum(s.scale.to(F64), 1) if antialias else constant(1, F64)
    reach = as_size(-floor(-_RADII[mode] / shrink))
    shrink = shrink.to(s.exact)
    table = [s.count, reach * 2]

    def place(i: Index) -> Scalar:
        return floor(s.source(i[0])) + 1 - reach + i[1]

    def weight(i: Index) -> Scalar:
        share = weigh((place(i).to(s.exact) - s.source(i[0])) * shrink, mode, a)
        return select((place(i) >= 0) & (place(i) < s.size) | (not exclude), share, 0)

    sums = total([s.count], table[1:], s.exact, lambda i, j: weight(i + j))
    weights = compute(table, lambda i: (weight(i) / sums[i[:1]]).to(wide(x.dtype)))
    places = compute(table, lambda i: clamp(place(i), 0, s.size - 1))

    def term(i: Index, j: Index) -> Scalar:
        share, value = (
            weights[[i[axis], *j]],
            x[replaced(i, axis, places[[i[axis], *j]])],
        )
        # An infinity must not reach a pixel in which it has no share.
        return select(share.eq(0), 0, share * value)

    return total(replaced(x.shape, axis, s.count), table[1:], x.dtype, term)


def _truncate(x: Scalar) -> Scalar:
    """Towards zero, except from just short of a whole number, as a sum may fall."""
    whole = unary("math.floor", abs(x) + 2.0**-13)
    return select(x < 0, -whole, whole)


def _fit(
    sizes: list[Scalar],
    scales: list[Scalar],
    wanted: list[Scalar],
    policy: str,
    real: DType,
) -> list[tuple[Scalar, Scalar]]:
    """The new size of each axis, and its scale. Only in f32 is 0.7 of 10 a full 7."""
    choose(policy, "stretch", "not_larger", "not_smaller")
    require(bool(scales) != bool(wanted), "it needs either scales or sizes")
    require(
        len(scales or wanted) == len(sizes), "it needs a scale or size for each axis"
    )
    fits = []
    for size, scale in zip(sizes, (scale.to(F32) for scale in scales), strict=False):
        require(scale > 0, "a scale is not positive")
        is_whole = scale.value is not None and scale.value % 1 == 0
        count = size * int(scale) if is_whole else floor(size.to(F32) * scale)
        fits.append((count, scale.to(real)))
    for size, count in zip(sizes, wanted, strict=False):
        scale = select(count.eq(size), 1, count.to(real) / size.to(real))
        fits.append((count, scale))
    if scales or policy == "stretch":
        return fits
    keep = minimum if policy == "not_larger" else maximum
    scale = reduce(keep, [scale for _, scale in fits])
    return [(floor((size.to(real) * scale).to(F64) + 0.5), scale) for size in sizes]


@op("Resize")
def _resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    mode: str,
    coordinate_transformation_mode: str = "asymmetric",
    nearest_mode: str = "by_scale",
    cubic_coeff_a: float = 0,
    exclude_outside: int = 0,
    extrapolation_value: float = 0,
    antialias: int = 0,
    axes: list[int] | None = None,
    keep_aspect_ratio_policy: str = "stretch",
    version: int,
) -> Tensor:
    how, crops = coordinate_transformation_mode, False
    choose(mode, "nearest", *_RADII)
    known = (
        "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric"
    )
    choose(how, *known.split(), "tf_half_pixel_for_nn", "tf_crop_and_resize")
    scales = roi if version == 10 else scales
    chosen = [find_axis(axis, x.rank) for axis in axes or range(x.rank)]
    real = F64 if x.dtype == F64 and mode != "nearest" else F32
    region = [constant(end, real) for end in (0, 1) for _ in chosen]
    if crops := how == "tf_crop_and_resize":
        region = [end.to(real) for end in roi.items()] if roi else []
        require(len(region) == 2 * len(chosen), "it needs a region for each axis")
    fits = _fit(
        [x.shape[axis] for axis in chosen],
        scales.items() if scales else [],
        sizes.integers() if sizes else [],
        keep_aspect_ratio_policy,
        real,
    )
    counts, plans = checked_shape([count for count, _ in fits]), {}
    exact = F32 if mode == "nearest" or wide(x.dtype) == F32 else F64
    # ONNX Runtime and PyTorch copy an image that keeps its shape, whatever the scales.
    is_copy = constant(True, BOOL)
    for axis, count in zip(chosen, counts, strict=True):
        is_copy &= count.eq(x.shape[axis])
    for i, (axis, (_, scale)) in enumerate(zip(chosen, fits, strict=True)):
        # With antialiasing, they do so for each axis.
        is_kept = counts[i].eq(x.shape[axis]) if antialias else is_copy
        stays = (is_kept | scale.eq(1)) & (not crops)
        if not stays.value:
            ends = region[i], region[len(chosen) + i]
            scale = select(stays, 1, scale)
            size = x.shape[axis]
            plans[axis] = _Scaling(how, size, counts[i], scale, ends, stays, exact)

    if mode == "nearest":
        places = {
            axis: compute([s.count], partial(s.nearest, nearest_mode))
            for axis, s in plans.items()
        }
        y = compute(
            [plans[i].count if i in plans else n for i, n in enumerate(x.shape)],
            lambda i: x[
                [places[n][[j]] if n in places else j for n, j in enumerate(i)]
            ],
        )
    else:
        y = x if x.dtype in FLOATS else convert(x, F32 if x.dtype.itemsize < 2 else F64)
        for axis, s in plans.items():
            y = _interpolate(
                y, axis, s, mode, cubic_coeff_a, antialias, exclude_outside
            )
        if y.dtype != x.dtype:
            # ONNX does not say how integers round. This is ONNX Runtime's way.
            y = each(_truncate, y) if mode == "linear" and not antialias else y
            y = each(partial(saturate, dtype=x.dtype), y)

    def cropped(i: Index) -> Scalar:
        is_outside = constant(False, BOOL)
        for axis, s in plans.items():
            is_outside |= (s.source(i[axis]) < 0) | (
                s.source(i[axis]) > s.size.to(s.exact) - 1
            )
        filler = saturate(constant(extrapolation_value, F64), x.dtype)
        return select(is_outside, filler, y[i])

    return compute(y.shape, cropped) if crops else y


@op("Upsample")
def _upsample(x: Tensor, scales: Tensor, *, mode: str) -> Tensor:
    return _resize(x, scales, mode=mode, version=10)


@op("GridSample")
def _grid_sample(
    x: Tensor, grid: Tensor, *, align_corners: int, mode: str, padding_mode: str
) -> Tensor:
    mode, rank = mode.removeprefix("bi"), x.rank - 2
    choose(mode, "nearest", *_RADII)
    choose(padding_mode, "zeros", "border", "reflection")
    grid = conform(grid, [x.shape[0], *grid.shape[1:-1], rank])
    exact = wide(x.dtype) if x.dtype in FLOATS else F64
    reach = _RADII.get(mode, 0)

    def term(i: Index, j: Index) -> Scalar:
        index, share, is_inside = i[:2], constant(1, exact), constant(True, BOOL)
        for axis, size in enumerate(x.shape[2:]):
            at = grid[[i[0], *i[2:], rank - 1 - axis]] + 1
            n = size.to(at.dtype)
            at = at / 2 * (n - 1) if align_corners else (at * n - 1) / 2
            if padding_mode == "border":
                margin = 0 if align_corners else 0.5
                is_off = (at < -margin) | (at > n - 1 + margin)
                at = select(is_off, clamp(at, 0, n - 1), at)
            if reach:
                place = floor(at) + 1 - reach + j[axis]
                share *= weigh(place.to(at.dtype) - at, mode).to(exact)
            else:
                place = floor(unary("math.roundeven", at))
            if padding_mode == "reflection":
                place = mirror(place, size, repeats_edge=not align_corners)
            index.append(clamp(place, 0, size - 1))
            is_inside &= index[-1].eq(place) | (padding_mode != "zeros")
        value = select(is_inside, x[index], constant(0, x.dtype))
        return share * value.to(exact) if reach else value

    shape = x.shape[:2] + grid.shape[1:-1]
    if not reach:
        return compute(shape, lambda i: term(i, []))
    return convert(total(shape, [2 * reach] * rank, exact, term), x.dtype)


@op("AffineGrid")
def _affine_grid(theta: Tensor, size: Tensor, *, align_corners: int) -> Tensor:
    batch, _, *sizes = checked_shape(size.integers())
    rank, exact = len(sizes), wide(theta.dtype)
    theta = conform(theta, [batch, rank, rank + 1])

    def element(i: Index) -> Scalar:
        place = theta[[i[0], i[-1], rank]]
        for axis, count in enumerate(sizes):
            j, n = i[1 + axis].to(exact), count.to(exact)
            at = 2 * j / maximum(n - 1, 1) - 1 if align_corners else (2 * j + 1) / n - 1
            place += theta[[i[0], i[-1], rank - 1 - axis]] * at
        return place.to(theta.dtype)

    return compute([batch, *sizes, rank], element)
