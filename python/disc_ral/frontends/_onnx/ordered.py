"""Scans, sorts and scatters, as the ops that our dialect has for them."""

from .code import I64, current
from .scalars import Scalar
from .tensors import Tensor, replaced, tensor_type


def _spell(combiner: str, x: Tensor) -> str:
    """`combiner` is "add", "mul", "max" or "min"."""
    if x.dtype.kind == "b":
        combiner = {"add": "max", "mul": "min"}.get(combiner, combiner)
    is_unsigned = x.dtype.kind in "bu" and combiner in ("max", "min")
    return "u" * is_unsigned + combiner


def scan(combiner: str, x: Tensor, axis: int) -> Tensor:
    op = f"disc_ral.scan {_spell(combiner, x)} {x.name} axis {axis} : {x.type}"
    return Tensor(x.dtype, x.shape, current.get().value(op))


def argsort(x: Tensor, count: Scalar, descending: bool) -> Tensor:
    """The positions of the first `count` elements of each row, in order."""
    shape = replaced(x.shape, x.rank - 1, count)
    flags = "descending " * descending + "unsigned " * (x.dtype.kind in "bu")
    op = f"disc_ral.argsort {flags}{x.name} first {count.index} : {x.type}"
    return Tensor(I64, shape, current.get().value(f"{op} -> {tensor_type(I64, shape)}"))


def scatter_slices(
    x: Tensor, indices: Tensor, updates: Tensor, combiner: str = ""
) -> Tensor:
    """Along the first axis. Without a combiner, the last update of a slice wins."""
    op = (
        f"disc_ral.scatter {_spell(combiner, x)} {updates.name} "
        f"into {x.name}[{indices.name}] axis 0 "
        f": {updates.type} into {x.type}[{indices.type}]"
    )
    return Tensor(x.dtype, x.shape, current.get().value(op))
