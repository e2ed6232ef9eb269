"""Reads and edits what a program or library asks of the dynamic loader."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def patchelf(*arguments: str | Path) -> str:
    folders = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    program = shutil.which("patchelf", path=folders)
    if not program:
        sys.exit(f"A wheel needs patchelf: {sys.executable} -m pip install patchelf")
    return run(program, *arguments)


def find_all(folder: Path) -> Iterator[Path]:
    """The programs and shared libraries in `folder`."""
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(18)
            if start.startswith(b"\x7fELF") and start[16:] in (b"\2\0", b"\3\0"):
                yield path


def find_needed(path: Path) -> dict[str, Path]:
    """The libraries that `path` names itself, and where this machine has them."""
    names = patchelf("--print-needed", path).split()
    lines = (line.strip().partition(" => ") for line in run("ldd", path).splitlines())
    return {
        name: Path(place.rpartition(" (")[0])
        for name, _, place in lines
        if name in names and place.startswith("/")
    }


def list_symbols(nm: Path, paths: Iterable[Path], *flags: str) -> dict[str, str]:
    """The dynamic symbols of the files, each with its version or an empty one."""
    listing = run(nm, "--dynamic", "--no-sort", "--format=just-symbols", *flags, *paths)
    found = re.findall(r"(?m)^([\w.$]+)@*([\w.]*)$", listing)
    return dict(found)


def from_origin(path: Path, folder: Path) -> str:
    """How a search path of `path` names `folder`."""
    return f"$ORIGIN/{os.path.relpath(folder, path.parent)}"
