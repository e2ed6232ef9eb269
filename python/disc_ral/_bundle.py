"""A bundle's files, and what can be known of it without loading it."""

import os
import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._blob import Blob
from ._errors import LoadError

_DEVICE_NAMES = {number: name for name, number in _native.DEVICES.items()}
_ARCH_ALIASES = {"amd64": "x86_64", "arm64": "aarch64", "powerpc64le": "ppc64le"}


def format_signature(inputs: list[str], results: list[str]) -> str:
    returned = results[0] if len(results) == 1 else f"({', '.join(results)})"
    return f"({', '.join(inputs)})" + (f" -> {returned}" if results else "")


class FileNames(NamedTuple):
    """The names that a bundle's files may have."""

    library: str
    header: str
    long_header: str
    """Instead of `header`, where that would hide one of the system's."""
    object: str
    weights: str

    @classmethod
    def of(cls, name: str) -> "FileNames":
        ends = (".h", ".bundle.h", ".o", ".weights")
        return cls(f"lib{name}.so", *(name + end for end in ends))


@dataclass(frozen=True)
class Bundle:
    """Holds the files' content, so that the cache or the user may delete them."""

    origin: Path
    """Where the library was."""
    files: dict[str, Blob]
    weights: str
    triple: str
    cpu: str
    devices: tuple[str, ...]
    signatures: dict[str, str]
    imports: tuple[str, ...]

    @classmethod
    def read(cls, library: Path) -> "Bundle":
        library = library.absolute()
        files = {library.name: Blob.read(library)}
        triple, cpu, devices, entries, imports, file = _native.read_outline(
            os.fsencode(library)
        )
        weights = os.path.basename(os.fsdecode(file))
        stem = library.name.removeprefix("lib").removesuffix(".so")
        names = FileNames.of(stem)
        has_long = library.with_name(names.long_header).is_file()
        header = names.long_header if has_long else names.header
        for name in (header, names.object, weights):
            for folder in (library.parent, library.resolve().parent):
                if name not in files and (folder / name).is_file():
                    files[name] = Blob.read(folder / name)
        return cls(
            library,
            files,
            weights,
            triple,
            cpu,
            tuple(_DEVICE_NAMES.get(device, str(device)) for device in devices),
            {name: format_signature(*types) for name, types in entries.items()},
            tuple(dict.fromkeys(imports)),
        )

    def check_runs_here(self) -> None:
        """The runtime itself checks the CPU's features."""
        arch, *rest = self.triple.split("-")
        here = platform.machine()
        if arch and (_ARCH_ALIASES.get(arch, arch) != here or "linux" not in rest):
            raise LoadError(
                f"this program is for {self.triple}, and this machine is {here} "
                "Linux: here it can be saved and inspected, but not called"
            )

    def load(self, context: _native.Context, check_weights: bool) -> _native.Module:
        needed = [
            name for name in (self.origin.name, self.weights) if name in self.files
        ]

        def is_in_place() -> bool:
            return all(self.files[n].is_at(self.origin.with_name(n)) for n in needed)

        # Messages, debuggers and profilers then name the real file.
        if is_in_place():
            try:
                module = _native.Module(
                    context, os.fsencode(self.origin), check_weights
                )
            except LoadError:
                if is_in_place():
                    raise
            else:
                if is_in_place():
                    return module
        with tempfile.TemporaryDirectory(prefix="disc-ral-") as folder:
            for name in needed:
                self.files[name].expose(Path(folder, name))
            path = os.fsencode(Path(folder, self.origin.name))
            return _native.Module(context, path, check_weights)

    def save(self, folder: Path) -> Path:
        """No file is replaced until all are written."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, blob in self.files.items():
            path = folder / name
            obstacle = _native.find_obstacle(os.fsencode(path))
            if obstacle and not blob.is_at(path):
                kind = IsADirectoryError if path.is_dir() else FileExistsError
                raise kind(obstacle)
        with tempfile.TemporaryDirectory(prefix=".disc-ral-", dir=folder) as staging:
            for name, blob in self.files.items():
                blob.write(Path(staging, name))
            # The library is the first, and must not appear before its weights.
            for name in reversed(self.files):
                os.replace(Path(staging, name), folder / name)
        return folder / self.origin.name
