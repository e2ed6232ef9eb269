"""Copies the licences of other projects' files into a wheel."""

import importlib.metadata
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

# The extension is compiled with their headers.
_DISTRIBUTIONS = ("nanobind", "numpy", "apache-tvm-ffi", "jaxlib")


def _copy(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, folder / source.name)


def _find_debian_packages(files: Iterable[Path]) -> set[str]:
    if not shutil.which("dpkg-query"):
        return set()
    paths = [str(file.resolve()) for file in files]
    # The packages know some files by their place before /usr was merged.
    paths += [path.removeprefix("/usr") for path in paths]
    owners = subprocess.run(
        ["dpkg-query", "--search", *paths], capture_output=True, text=True, check=False
    )
    return set(re.findall(r"(?m)^([\w.+-]+)(?::\w+)?: /", owners.stdout))


def copy(files: Iterable[Path], folder: Path) -> None:
    """Gives each project that one of `files` is from a folder in `folder`."""
    for package in _find_debian_packages(files):
        notice = Path("/usr/share/doc", package, "copyright")
        if not notice.exists():
            continue
        _copy(notice, folder / package)
        for named in re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text()):
            if (text := Path("/usr/share/common-licenses", named)).exists():
                _copy(text, folder / "common-licenses")
    for name in _DISTRIBUTIONS:
        for found in importlib.metadata.distributions(name=name):
            for file in found.files or ():
                is_own = file.parts[0].endswith(".dist-info") and len(file.parts) <= 3
                if is_own and file.name.startswith(("LICENSE", "NOTICE")):
                    _copy(Path(str(file.locate())), folder / name)
