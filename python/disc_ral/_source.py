"""The forms in which a program's source can be given."""

import os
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


@dataclass(frozen=True)
class Source:
    content: Blob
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
