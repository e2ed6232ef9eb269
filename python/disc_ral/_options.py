"""The keyword arguments of `compile`, `recompile` and `load`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict

from . import _flags
from ._handlers import Handlers, Registration, collect_handlers
from ._target import Target, as_names

StrPath = str | os.PathLike[str]


class LoadOptions(TypedDict, total=False):
    device: str | Iterable[str] | None
    handlers: Handlers
    libraries: StrPath | Iterable[StrPath]
    threads: int | None
    check_weights: bool


class CompileOptions(LoadOptions, total=False):
    name: str | None
    opt_level: int | None
    debug: bool
    checked: bool
    tf32: bool
    link: StrPath | Iterable[StrPath]
    flags: Iterable[str]
    cache: bool


def _parse_device(value: Any) -> dict[str, Any]:
    names = () if value is None else as_names(value, "device")
    devices, ordinal = [], 0
    for name in names:
        kind, colon, number = name.partition(":")
        if kind == "cuda" and number.isdecimal() and len(number) < 6:
            ordinal = int(number)
        elif colon or (kind not in ("cpu", "cuda") and names != ("auto",)):
            raise ValueError(
                "device must be 'cpu', 'cuda', 'cuda:N', 'cpu,cuda' or 'auto', "
                f"not {value!r}"
            )
        devices.append(kind)
    return {"devices": tuple(dict.fromkeys(devices)), "ordinal": ordinal}


def _parse_paths(name: str, value: Any) -> tuple[str, ...]:
    paths = [value] if isinstance(value, str | os.PathLike) else value
    try:
        names = [os.fsdecode(path) for path in paths]
    except TypeError:
        raise TypeError(f"{name} must be a path or paths, not {value!r}") from None
    # A library that is no file here is for the dynamic loader to find.
    return tuple(
        os.path.abspath(n)
        if name != "libraries" or "/" in n or os.path.exists(n)
        else n
        for n in names
    )


def _check_type(name: str, value: Any, kind: type, meaning: str) -> None:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise TypeError(f"{name} must be {meaning}, not {value!r}")


def _parse(name: str, value: Any) -> dict[str, Any]:
    if name == "device":
        return _parse_device(value)
    kind = _flags.KINDS.get(name)
    if name == "handlers":
        value = collect_handlers(value)
    elif kind == "Paths" or name == "libraries":
        value = _parse_paths(name, value)
    elif name == "flags":
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise TypeError(f"flags must be a list of strings, not {value!r}")
        value = tuple(value)
        for flag in value:
            _check_type("each of flags", flag, str, "a string")
    elif kind == "Switch" or name in ("cache", "check_weights"):
        _check_type(name, value, bool, "True or False")
    elif name == "target":
        _check_type(name, value, Target, "a disc_ral.Target")
    elif name == "name" and value is not None:
        _check_type(name, value, str, "a string")
    elif value is not None:
        _check_type(name, value, int, "an integer")
        low, high = (0, 3) if kind == "Level" else (1, 4096)
        if not low <= value <= high:
            raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return {name: value}


@dataclass(frozen=True)
class Options:
    """The arguments, checked and in one form."""

    target: Target = Target()
    devices: tuple[str, ...] = ()
    ordinal: int = 0
    handlers: tuple[Registration, ...] = ()
    libraries: tuple[str, ...] = ()
    threads: int | None = None
    name: str | None = None
    opt_level: int | None = None
    debug: bool = False
    checked: bool = False
    tf32: bool = False
    link: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    cache: bool = True
    check_weights: bool = True

    def updated(
        self, caller: str, allowed: type[Any], given: Mapping[str, Any]
    ) -> "Options":
        changes: dict[str, Any] = {}
        for name, value in given.items():
            if name not in allowed.__annotations__:
                in_target = name in (field.name for field in fields(Target))
                hint = f"; pass target=Target({name}=...)" if in_target else ""
                raise TypeError(
                    f"{caller}() got an unexpected keyword argument '{name}'{hint}"
                )
            changes |= _parse(name, value)
        return replace(self, **changes)

    def retargeted(self, target: Target | None) -> "Options":
        return self if target is None else replace(self, **_parse("target", target))

    @property
    def has_idle_cuda_arch(self) -> bool:
        return bool(self.target.cuda_arch) and self.devices == ("cpu",)

    def compiler_flags(self) -> list[str]:
        flags = _flags.spell(self)
        if self.devices:
            flags.append(f"--device={','.join(self.devices)}")
        return [*flags, *self.flags]
