"""The forms in which a program's source can be given."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ._blob import Blob


class MlirModule(Protocol):
    """A module or operation of any copy of MLIR's Python bindings."""

    @property
    def operation(self) -> Any: ...


SourceLike = str | bytes | bytearray | memoryview | os.PathLike[str] | MlirModule


def _is_path(text: str) -> bool:
    """A path that is missing must not be reported as a syntax error."""
    if "\n" in text or "{" in text:
        return os.path.isfile(text)
    return (
        os.path.exists(text)
        or text.endswith((".mlir", ".mlirbc"))
        or ("/" in text and not text.startswith("//") and " " not in text)
    )


class Recipe:
    """Stands for a Blob that is slow to make, and that a cached program can do without.

    The digest must cover all that decides what `make` returns.
    """

    def __init__(self, digest: bytes, make: Callable[[], bytes]) -> None:
        self._digest = digest
        self._held: Blob | Callable[[], bytes] = make

    def _make(self) -> Blob:
        held = self._held
        if not isinstance(held, Blob):
            held = self._held = Blob(held())
        return held

    @property
    def content(self) -> tuple[bytes, Callable[[], bytes | int]]:
        return self._digest, lambda: self._make().content

    def is_at(self, path: str) -> bool:
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return self._make().__reduce__()


@dataclass(frozen=True)
class Source:
    content: Blob | Recipe
    path: str | None = None

    @classmethod
    def of(cls, source: SourceLike) -> "Source":
        if isinstance(source, os.PathLike) or (
            isinstance(source, str) and _is_path(source)
        ):
            path = os.fsdecode(source)
            return cls(Blob.read(path), "./-" if path == "-" else path)
        if isinstance(source, str):
            return cls(Blob(source.encode()))
        if isinstance(source, bytes | bytearray | memoryview):
            return cls(Blob(bytes(source)))
        operation = getattr(source, "operation", None)
        if operation is None or not hasattr(operation, "get_asm"):
            raise TypeError(
                "source must be MLIR text, bytecode, a path or an MLIR module, "
                f"not {type(source).__name__}"
            )
        # It comes from another version of MLIR, and text is the stabler format.
        return cls(Blob(operation.get_asm(binary=True, enable_debug_info=True)))

    @property
    def default_name(self) -> str:
        return Path(self.path).stem if self.path else "program"

    @property
    def file(self) -> str:
        """The compiler's argument: the path, while that still holds the source."""
        return self.path if self.path and self.content.is_at(self.path) else "-"
