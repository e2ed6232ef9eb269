"""Pointwise ops, most of them as the `prims` in which PyTorch's own rules end."""

import functools
from typing import Any

import torch

from . import primitives
from .rules import aten, pytorchs, rule

prims = torch.ops.prims

# The compiler computes a constant of so many elements itself.
_MAX_FOLDED = 16384

# The scalar op for floats, and for integers, which are signed by the time it runs.
_BINARY = {
    "div": ("arith.divf", "arith.divsi"),
    "fmax": ("arith.maxnumf", "arith.maxsi"),
    "fmin": ("arith.minnumf", "arith.minsi"),
    "fmod": ("arith.remf", "arith.remsi"),
    "maximum": ("arith.maximumf", "arith.maxsi"),
    "minimum": ("arith.minimumf", "arith.minsi"),
    "pow": ("math.powf", "math.ipowi"),
}
_UNARY = {
    "cbrt": "math.cbrt",
    "erfc": "math.erfc",
    "exp2": "math.exp2",
}
_USUAL = torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT
_BITS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def _tensors(*operands: Any, dtype: Any = None) -> Any:
    """Of one shape and type, though some may be numbers."""
    dtype = dtype or next(x.dtype for x in operands if isinstance(x, torch.Tensor))
    return torch.broadcast_tensors(
        *(
            x.to(dtype)
            if isinstance(x, torch.Tensor)
            else torch.scalar_tensor(x, dtype=dtype)
            for x in operands
        )
    )


def _binary(ops: tuple[str, str], a: Any, b: Any) -> Any:
    a, b = _tensors(a, b)
    return primitives.binary(a, b, ops[not a.is_floating_point()])


for _name, _ops in _BINARY.items():
    rule(getattr(prims, _name).default)(functools.partial(_binary, _ops))
for _name, _op in _UNARY.items():
    rule(getattr(prims, _name).default)(lambda x, op=_op: primitives.unary(x, op))


@rule(prims.scalar_tensor.default)
def _scalar_tensor(value: Any, *, dtype: Any = None, device: Any = None) -> Any:
    return torch.scalar_tensor(value, dtype=dtype, device=device)


@rule(aten.neg.default)
def _neg(x: Any) -> Any:
    return NotImplemented if x.is_floating_point() else x * -1


@rule(aten.ceil.default, aten.floor.default, aten.round.default)
def _round(x: Any) -> Any:
    return NotImplemented if x.is_floating_point() else x.clone()


@rule(prims.trunc.default)
def _trunc(x: Any) -> Any:
    return primitives.unary(x, "math.trunc") if x.is_floating_point() else x.clone()


@rule(aten.eq.Tensor)
def _equal(a: Any, b: Any) -> Any:
    """torch-mlir folds `x == x` to true, even for a NaN."""
    return ~(a != b) if a.is_floating_point() else NotImplemented


@rule(aten.isinf.default)
def _isinf(x: Any) -> Any:
    if x.is_floating_point():
        return x.abs() == float("inf")
    return torch.zeros_like(x, dtype=torch.bool)


@rule(prims.isfinite.default)
def _isfinite(x: Any) -> Any:
    return x.abs() < float("inf")


@rule(prims.sign.default)
def _sign(x: Any) -> Any:
    return ((x > 0).int() - (x < 0).int()).to(x.dtype)


@rule(aten.view.dtype)
def _view(x: Any, dtype: Any) -> Any:
    if x.element_size() != dtype.itemsize or torch.bool in (x.dtype, dtype):
        return NotImplemented
    return primitives.bitcast(x, dtype)


@rule(prims.signbit.default)
def _signbit(x: Any) -> Any:
    return (x.view(_BITS[x.element_size()]) if x.is_floating_point() else x) < 0


@rule(prims.hypot.default)
def _hypot(a: Any, b: Any) -> Any:
    high, low = torch.maximum(a.abs(), b.abs()), torch.minimum(a.abs(), b.abs())
    length = torch.where(high == 0, 0, high * torch.sqrt(1 + (low / high) ** 2))
    return torch.where(a.isinf() | b.isinf(), float("inf"), length)


@rule(prims.shift_left.default)
def _shift_left(a: Any, b: Any) -> Any:
    a, b = _tensors(a, b)
    fits = (b >= 0) & (b < 8 * a.element_size())
    return torch.where(fits, primitives.binary(a, b * fits, "arith.shli"), 0)


@rule(prims.shift_right_arithmetic.default)
def _shift_right(a: Any, b: Any) -> Any:
    a, b = _tensors(a, b)
    most = 8 * a.element_size() - a.dtype.is_signed
    return primitives.binary(a, b.where((b >= 0) & (b < most), most), "arith.shrsi")


rule(aten.__lshift__.Tensor, aten.__lshift__.Scalar)(torch.bitwise_left_shift)
rule(aten.__rshift__.Tensor, aten.__rshift__.Scalar)(torch.bitwise_right_shift)


@rule(aten.clamp.default, aten.clamp.Tensor)
def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    """PyTorch's own loses a bound that is NaN."""
    bounds = [bound for bound in (min, max) if bound is not None]
    dtype = torch._prims_common.elementwise_dtypes(
        x, *bounds, type_promotion_kind=_USUAL
    )[1]
    for bound, limit in ((min, prims.maximum), (max, prims.minimum)):
        if bound is not None:
            x = limit(*_tensors(x, bound, dtype=dtype))
    return x


@rule(aten.div.Tensor_mode, aten.div.Scalar_mode)
def _divide(a: Any, b: Any, *, rounding_mode: str | None) -> Any:
    dtype = torch.result_type(a, b)
    if rounding_mode == "floor" and not dtype.is_floating_point:
        return primitives.binary(*_tensors(a, b, dtype=dtype), "arith.floordivsi")
    return pytorchs(aten.div.Tensor_mode)(a, b, rounding_mode=rounding_mode)


@rule(aten.floor_divide.default, aten.floor_divide.Scalar)
def _floor_divide(a: Any, b: Any) -> Any:
    if torch.result_type(a, b).is_floating_point:
        return pytorchs(aten.floor_divide.default)(a, b)
    return _divide(a, b, rounding_mode="floor")


@rule(aten.pow.Tensor_Scalar)
def _power(x: Any, exponent: Any) -> Any:
    if not torch.result_type(x, exponent).is_floating_point:
        return prims.pow(*_tensors(x, exponent, dtype=torch.result_type(x, exponent)))
    if isinstance(exponent, float) and abs(exponent) == 0.5:
        return x.sqrt() if exponent > 0 else x.rsqrt()
    return NotImplemented


@rule(aten.gelu.default)
def _gelu(x: Any, approximate: str = "none") -> Any:
    """torch-mlir's approximation has a wrong constant."""
    if approximate == "none":
        return NotImplemented
    return pytorchs(aten.gelu.default)(x, approximate)


@rule(aten.arange.start_step)
def _arange(start: Any, end: Any, step: Any = 1, **options: Any) -> Any:
    """torch-mlir counts the elements in their own type."""
    whole = all(isinstance(n, int | torch.SymInt) for n in (start, end, step))
    dtype = options.get("dtype")
    if not whole:
        # PyTorch's rule computes in f64, which would be left to a kernel.
        exact = pytorchs(aten.arange.start_step)(start, end, step, **options)
        (count,) = exact.shape
        if exact.dtype != torch.float32 or (
            isinstance(count, int) and count <= _MAX_FOLDED
        ):
            return exact
        return torch.arange(count, device=exact.device).float() * step + start
    if dtype in (None, torch.int64):
        return NotImplemented
    return torch.arange(start, end, step).to(dtype)
