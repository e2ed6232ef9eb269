"""The machine that a program is compiled for."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any


def as_names(value: str | Iterable[str], what: str) -> tuple[str, ...]:
    """Splits "a,b", or checks ["a", "b"]."""
    many = isinstance(value, Iterable) and not isinstance(value, str)
    names: list[Any] = [*value] if many else [value]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{what} must be a string or strings, not {value!r}")
    return tuple(part for name in names for part in name.replace(",", " ").split())


@dataclass(frozen=True, init=False, repr=False)
class Target:
    """The machine to compile for. `Target()` is this one.

    It is a value: it compares, hashes and pickles, and `dataclasses.replace` makes
    a variant. Each list may also be one string with commas.

    Args:
        triple: Such as "aarch64-linux-gnu".
        cpu: Such as "neoverse-n1". By default this machine's, or the triple's
            baseline if there is a triple.
        features: Such as ["+avx2", "-fma"].
        levels: Later CPUs to compile the kernels for as well, such as
            ["x86-64-v3", "x86-64-v4"]. Loading picks the best that fits.
        cuda_arch: Such as ["sm_80", "sm_90"].
    """

    triple: str | None
    cpu: str | None
    features: tuple[str, ...]
    levels: tuple[str, ...]
    cuda_arch: tuple[str, ...]

    def __init__(
        self,
        triple: str | None = None,
        cpu: str | None = None,
        features: str | Iterable[str] = (),
        *,
        levels: str | Iterable[str] = (),
        cuda_arch: str | Iterable[str] = (),
    ) -> None:
        for name, text in (("triple", triple), ("cpu", cpu)):
            if not isinstance(text, str | None):
                raise TypeError(f"{name} must be a string, not {text!r}")
            object.__setattr__(self, name, text or None)
        lists = {"features": features, "levels": levels, "cuda_arch": cuda_arch}
        for name, value in lists.items():
            object.__setattr__(self, name, as_names(value, name))

    def __repr__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        shown = (f"{name}={value!r}" for name, value in values.items() if value)
        return f"Target({', '.join(shown)})"
