"""Makes the installed package independent of the machine that built it."""

import argparse
import re
import shutil
import sys
from pathlib import Path

import elf
import notices
import slim_llvm

# Every Linux that a manylinux wheel is for has the first of these. NVIDIA's come with
# its toolkit or its own wheels, and oneDNN is installed with its handler.
_NOT_COPIED = re.compile(
    r"ld-linux|lib(c|m|mvec|dl|rt|pthread|atomic|gcc_s|stdc\+\+|z)\.so"
    r"|lib(cublasLt|cudnn|dnnl)\.so"
)
# What SystemLinker.cpp adds to a link, as a C compiler would.
_LINKER_FILES = ("crtbeginS.o", "crtendS.o", "libgcc.a", "libc_nonshared.a")


def _use_private(file: Path, private: Path, names: dict[str, str]) -> None:
    """Makes `file` load libraries of the folder `private` in place of others."""
    for old, new in names.items():
        elf.patchelf("--replace-needed", old, new, file)
    # An RPATH, unlike a RUNPATH, wins over LD_LIBRARY_PATH.
    elf.patchelf("--force-rpath", "--set-rpath", elf.from_origin(file, private), file)


def _copy_libraries(file: Path, private: Path) -> list[Path]:
    """Copies what `file` loads, under names that no other library of a process has."""
    copied, names = [], {}
    for name, source in elf.find_needed(file).items():
        if _NOT_COPIED.match(name) or name.startswith("libdisc_ral"):
            continue
        copy = private / name.replace("lib", "libdisc_ral_", 1)
        names[name] = copy.name
        if not copy.exists():
            shutil.copyfile(source, copy)
            elf.patchelf("--set-soname", copy.name, copy)
            copied += [source, *_copy_libraries(copy, private)]
    if names:
        _use_private(file, private, names)
    return copied


def _add_linker(package: Path, lld: Path, cxx: Path) -> list[Path]:
    folder = package / "lib" / "disc-ral-linker"
    folder.mkdir()
    shutil.copy(lld, folder / "ld.lld")
    files = [
        Path(elf.run(cxx, f"-print-file-name={name}").strip()) for name in _LINKER_FILES
    ]
    # A compiler prints a file's bare name if it has no such file.
    if not all(file.is_absolute() for file in files):
        return [lld]
    for file in files:
        shutil.copyfile(file, folder / file.name)
    return [lld, *files]


def _add_llvm(package: Path, private: Path, given: argparse.Namespace) -> list[Path]:
    tools = [package / "bin" / name for name in ("disc-compile", "disc-opt")]
    shared = {
        path
        for name, path in elf.find_needed(tools[0]).items()
        if slim_llvm.is_replaced(name)
    }
    has_archives = all((path.parent / "libLLVMCore.a").exists() for path in shared)
    if not given.lld.exists() or not has_archives:
        print(
            "warning: without lld and LLVM's static libraries, the package will need "
            "this machine's MLIR and a C compiler",
            file=sys.stderr,
        )
        return []
    sources = _add_linker(package, given.lld, given.cxx)
    if not shared:
        return sources
    tools.append(package / "lib" / "disc-ral-linker" / "ld.lld")
    library = slim_llvm.link(tools, shared, given.nm, given.cxx, given.lld, given.work)
    shutil.copy(library, private)
    for tool in tools:
        needed = elf.patchelf("--print-needed", tool).split()
        old = filter(slim_llvm.is_replaced, needed)
        _use_private(tool, private, dict.fromkeys(old, slim_llvm.NAME))
    return [*sources, *shared]


def _find_nvidias_wheels(handler: Path) -> None:
    """Makes `handler` look in them first, and then where it was built to."""
    old = elf.patchelf("--print-rpath", handler).strip().split(":")
    new = [f"$ORIGIN/../../nvidia/{name}/lib" for name in ("cu13", "cudnn")]
    elf.patchelf("--set-rpath", ":".join([*new, *filter(None, old)]), handler)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    for flag in ("--cxx", "--lld", "--nm", "--strip", "--work"):
        parser.add_argument(flag, type=Path, required=True)
    parser.add_argument("--compiled-in", type=Path, nargs="*", default=[])
    given = parser.parse_args()
    package: Path = given.package
    private = package / "lib" / "disc-ral-private"
    private.mkdir()

    # The plugin is for an mlir-opt, which a wheel does not have.
    for file in [*package.rglob("DiscRalPlugin.so"), *package.rglob("DiscRal-plugin*")]:
        file.unlink()
    for file in package.glob("lib/disc-ral-onednn/lib[gs]*"):
        elf.run(given.strip, "--strip-unneeded", file)
    for handler in package.glob("lib/libdisc_ral_cu*.so"):
        _find_nvidias_wheels(handler)

    sources: list[Path] = given.compiled_in
    # disc-run has the C++ library in it.
    sources.append(Path(elf.run(given.cxx, "-print-file-name=libstdc++.a").strip()))
    files = [*elf.find_all(package)]
    if (package / "bin" / "disc-compile").exists():
        added = _add_llvm(package, private, given)
        sources += added
        files = [f for f in elf.find_all(package) if added or f.parent.name != "bin"]
    for file in files:
        sources += _copy_libraries(file, private)
    notices.copy(sources, package / "share" / "doc")


if __name__ == "__main__":
    main()
