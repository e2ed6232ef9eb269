"""The flags of disc-compile, from its own list of options."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from . import _native


class _Option(NamedTuple):
    """A row of include/disc-ral/Options.def."""

    flag: str
    kind: str
    effect: str
    keyword: str
    prefix: str
    """What comes before the value in an argument, such as "-O" or "--link="."""

    def spell(self, value: Any) -> list[str]:
        if self.kind == "Switch":
            return [self.prefix] if value else []
        if self.kind == "Paths":
            return [self.prefix + path for path in value]
        if self.kind in ("List", "Joined"):
            value = ",".join(value) or None
        return [] if value is None else [f"{self.prefix}{value}"]


_OPTIONS = [_Option(*row) for row in _native.COMPILE_OPTIONS]
_WRITE_FILES = {option.flag for option in _OPTIONS if option.effect == "Files"}

KINDS = {option.keyword: option.kind for option in _OPTIONS if option.keyword}
"""By keyword, such as "opt_level" or "target.cpu"."""


def spell(options: object) -> list[str]:
    """The arguments for the attributes of `options` that the keywords name."""
    return [
        argument
        for option in _OPTIONS
        if option.keyword
        for argument in option.spell(attrgetter(option.keyword)(options))
    ]


def bypass_cache(arguments: Iterable[str]) -> bool:
    """Whether one asks for a file that a hit would not write, as an @FILE may."""
    names = (argument.lstrip("-").partition("=")[0] for argument in arguments)
    return any(name in _WRITE_FILES or name.startswith("@") for name in names)
