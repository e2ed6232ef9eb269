"""Layers of neural networks."""

import math
from typing import Any

import torch

from .pooling import per_axis
from .rules import aten, rule
from .scatters import reduce_slices


@rule(aten.convolution.default)
def _convolution(x: Any, weight: Any, bias: Any, *options: Any) -> Any:
    """torch-mlir transposes only in two dimensions, and without groups."""
    stride, padding, dilation, transposed, extra, groups = options
    rank = x.ndim - 2
    if not transposed or (rank == 2 and groups == 1):
        return NotImplemented
    axes = range(2, x.ndim)
    pads: list[Any] = []
    settings = (per_axis(values, rank) for values in (stride, padding, dilation, extra))
    for axis, step, pad, gap, more in zip(axes, *settings, strict=True):
        zeros = [0, 0] * (x.ndim - 1 - axis) + [0, step - 1]
        x = aten.constant_pad_nd(x.unsqueeze(axis + 1), zeros).flatten(axis, axis + 1)
        margin = gap * (weight.shape[axis] - 1) - pad
        pads = [margin, margin + more - (step - 1), *pads]
    weight = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
    x, weight = aten.constant_pad_nd(x, pads), weight.flip([*axes])
    plain = [1] * rank, [0] * rank, dilation, False, [0] * rank, groups
    return aten.convolution(x, weight, bias, *plain)


def convolve_without_zeros(x: Any, weight: Any, bias: Any, *options: Any) -> Any:
    """For weights that may not be finite, and so must not meet a zero between pixels.

    Multiplies each pixel by each tap, and then adds the products up where they land.
    """
    stride, padding, dilation, transposed, extra, groups = options
    if not transposed:
        return NotImplemented
    rank, taps = x.ndim - 2, weight.shape[2:]
    filters = weight.unflatten(0, (groups, -1)).flatten(2).transpose(1, 2)
    exact = torch.promote_types(x.dtype, torch.float32)
    y = filters.to(exact) @ x.unflatten(1, (groups, -1)).flatten(3).to(exact)
    y = y.reshape(x.shape[0], groups * weight.shape[1], *taps, *x.shape[2:])
    settings = (per_axis(values, rank) for values in (stride, padding, dilation, extra))
    for count, step, pad, gap, more in zip(taps, *settings, strict=True):
        # The next axis of pixels is always here, since each turn removes one of taps.
        axis, later = rank + 1, [0, 0] * (y.ndim - rank - 3)
        size = (y.shape[axis + 1] - 1) * step + gap * (count - 1) + 1 + more - 2 * pad
        rows = (gap * (count - 1) + more) // step
        phases = [
            [
                aten.constant_pad_nd(y.select(2, tap), [*later, row, rows - row])
                for tap in range(count)
                for row, place in [divmod(tap * gap, step)]
                if place == phase
            ]
            for phase in range(step)
        ]
        sums = [sum(terms, torch.zeros_like(phases[0][0])) for terms in phases]
        y = torch.stack(sums, axis + 1).flatten(axis, axis + 1).narrow(axis, pad, size)
    return (y if bias is None else y + bias.view(-1, *[1] * rank)).to(x.dtype)


@rule(aten._assert_async.default)
def _assert(holds: Any) -> Any:
    return aten._assert_async.msg(holds, "an assertion of the module failed")


@rule(aten._assert_async.msg)
def _assert_on_a_bool(holds: Any, message: str) -> Any:
    if holds.dtype == torch.bool and not holds.ndim:
        return NotImplemented
    return aten._assert_async.msg(holds.reshape(()) != 0, message)


@rule(aten.one_hot.default)
def _one_hot(x: Any, count: Any) -> Any:
    fits = ((x >= 0) & (x < count)).all()
    aten._assert_async.msg(fits, "a class of one_hot is out of range")
    return (x[..., None] == torch.arange(count)).long()


def _standardize(x: Any, dims: Any, eps: float) -> tuple[Any, Any, Any]:
    """In at least f32. Also returns the mean, and the factor that it has applied."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    mean = wide.mean(dims, keepdim=True)
    centred = wide - mean
    scale = torch.rsqrt((centred * centred).mean(dims, keepdim=True) + eps)
    return centred * scale, mean, scale


@rule(aten.var_mean.correction)
def _moments(
    x: Any, dim: Any = None, *, correction: Any = None, keepdim: bool = False
) -> Any:
    """torch-mlir would compute in f64, for which a GPU has few units."""
    correction = 1 if correction is None else correction
    count = math.prod(x.shape[d] for d in dim) if dim and x.ndim else x.numel()
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    rough = wide.mean(dim, True)
    # The deviations' own mean is the rounding error of the first.
    error = (wide - rough).mean(dim, True)
    centred = wide - rough - error
    total = (centred * centred).sum(dim, keepdim)
    mean = rough.where(error.isnan(), rough + error).reshape(total.shape)
    divisor = (torch.scalar_tensor(count, dtype=total.dtype) - correction).clamp(min=0)
    return (total / divisor).to(x.dtype), mean.to(x.dtype)


@rule(aten.var.correction)
def _variance(*args: Any, **options: Any) -> Any:
    return _moments(*args, **options)[0]


@rule(aten.native_layer_norm.default)
def _layer_norm(x: Any, shape: Any, weight: Any, bias: Any, eps: float) -> Any:
    """As two sums over each row, which fuse into one kernel."""
    dims = [*range(x.ndim - len(shape), x.ndim)]
    result, mean, scale = _standardize(x, dims, eps)
    if weight is not None:
        result = result * weight
    if bias is not None:
        result = result + bias
    kept = x.dtype if x.is_cpu else mean.dtype
    return result.to(x.dtype), mean.to(kept), scale.to(kept)


@rule(aten.embedding_bag.default, aten.embedding_bag.padding_idx)
def _embedding_bag(
    weight: Any,
    indices: Any,
    offsets: Any,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Any = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> tuple[Any, ...]:
    """torch-mlir ignores the options. The other results serve only the gradient."""
    count = offsets.shape[0] - include_last_offset
    bags = torch.searchsorted(offsets, torch.arange(indices.shape[0]), right=True) - 1
    if padding_idx is not None:
        # To a spare bag.
        bags = bags.where(indices != padding_idx % weight.shape[0], count)
    rows = aten.embedding(weight, indices)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights[:, None]
    zeros, how = rows.new_zeros(count + 1, rows.shape[1]), ("sum", "mean", "amax")[mode]
    result = reduce_slices(zeros, 0, bags, rows, how, include_self=False)
    return result[:count], None, None, None


@rule(aten.rrelu_with_noise_functional.default)
def _randomized_relu(
    x: Any,
    noise: Any,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Any = None,
) -> Any:
    """It is random only in training."""
    if training:
        return NotImplemented
    return aten.leaky_relu(x, (lower + upper) / 2), noise


@rule(aten.native_dropout.default)
def _dropout(x: Any, p: float, train: bool | None) -> Any:
    if p and train is not False:
        return NotImplemented
    return x.clone(), torch.ones_like(x, dtype=torch.bool)


@rule(aten._int_mm.default)
def _integer_product(a: Any, b: Any) -> Any:
    return a.int() @ b.int()


@rule(aten.addbmm.default)
def _addbmm(x: Any, a: Any, b: Any, **factors: Any) -> Any:
    return torch.addmm(x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **factors)


@rule(aten._cdist_forward.default)
def _distances(a: Any, b: Any, p: float, mode: int | None) -> Any:
    return torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, -1)


@rule(aten.native_group_norm.default)
def _group_norm(
    x: Any, weight: Any, bias: Any, n: Any, c: Any, pixels: Any, groups: int, eps: float
) -> tuple[Any, Any, Any]:
    """PyTorch's own uses `as_strided`, which torch-mlir takes only if static."""
    grouped = x.reshape(n, groups, c // groups, pixels)
    result, mean, scale = _standardize(grouped, (2, 3), eps)
    if weight is not None:
        result = result * weight.reshape(groups, -1, 1)
    if bias is not None:
        result = result + bias.reshape(groups, -1, 1)
    return (
        result.to(x.dtype).reshape(x.shape),
        mean.reshape(n, groups).to(x.dtype),
        scale.reshape(n, groups).to(x.dtype),
    )
