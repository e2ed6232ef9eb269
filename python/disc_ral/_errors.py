"""The package's exceptions."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One message of the compiler. Without a location, `file` is None."""

    severity: str
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        lines = [f"{place}{self.severity}: {self.message}", *map(str, self.notes)]
        return "\n".join(lines)


class Error(RuntimeError):
    """The base of this package's exceptions."""


class CompileError(Error):
    """The compiler refused the program, or could not run."""

    diagnostics: tuple[Diagnostic, ...]

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class LoadError(Error):
    """A bundle is damaged, is not for this machine, or lacks a device or handler."""


class ExecutionError(Error):
    """A call failed while the program ran."""

    kernel: str | None = None
    """The kernel that failed, as "module::kernel"."""
    handler: str | None = None
    """The target of the native handler that failed."""


class CompileWarning(UserWarning):
    """A warning of the compiler."""
