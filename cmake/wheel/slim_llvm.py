"""Links the parts of MLIR and LLVM that the tools use into one library.

A distribution's libMLIR.so and libLLVM.so bring Z3, ICU and more, and together are
too large for a wheel. This one is made of the same objects, from the static libraries.
"""

import hashlib
import platform
import re
import shutil
from pathlib import Path

import elf

NAME = "libdisc_ral_llvm.so"

# These serve LLVM's own programs, or need further libraries.
_OTHER_ARCHIVES = re.compile(
    "BOLT|Debuginfod|Exegesis|TableGen|Tblgen|Test|WindowsManifest"
)
_POLLY = "_Z18getPollyPluginInfov"


def is_replaced(name: str) -> bool:
    return name.startswith(("libLLVM", "libMLIR"))


def _write_script(needed: list[str], symbols: list[str], version: str) -> str:
    """A linker script that keeps `needed`, and exports nothing but `symbols`."""
    return (
        f"EXTERN({' '.join(needed)})\n"
        f"VERSION {{ {version} {{ global: {'; '.join(symbols)}; local: *; }}; }}\n"
    )


def _write_stubs(symbols: list[str]) -> str:
    """lld calls these only to link for Windows, or to optimise bitcode."""
    return "".join(
        f'void stub{index}() __asm__("{symbol}");\n'
        f"void stub{index}() {{ __builtin_trap(); }}\n"
        for index, symbol in enumerate([_POLLY, *symbols])
        if symbol == _POLLY or "windows_manifest" in symbol
    )


def link(
    users: list[Path], shared: set[Path], nm: Path, cxx: Path, lld: Path, work: Path
) -> Path:
    """Returns a library that gives `users` all that they take from `shared`.

    It is kept in `work`, and linked again only if they take something else.
    """
    offered = elf.list_symbols(nm, shared, "--defined-only")
    needed = sorted(offered.keys() & elf.list_symbols(nm, users, "--no-weak").keys())
    # Both sides must also agree on one copy of each template's variables.
    symbols = sorted(offered.keys() & elf.list_symbols(nm, users).keys())
    # The users ask for LLVM's symbols in that version, and for MLIR's in any.
    version = offered["LLVMContextCreate"]
    archives = [
        archive
        for archive in sorted(next(iter(shared)).parent.glob("lib*.a"))
        if is_replaced(archive.name) and not _OTHER_ARCHIVES.search(archive.name)
    ]
    flags = f"-Wl,--gc-sections,--strip-all,-Bsymbolic-functions,-zdefs,-soname={NAME}"
    flags += ",--undefined-version"
    # This shortens the start, and needs a loader that knows it.
    glibc = platform.libc_ver()[1].split(".")
    if glibc[0] == "2" and int(glibc[1]) >= 36:
        flags += ",-zpack-relative-relocs"

    stamps = [(archive, archive.stat().st_mtime_ns) for archive in archives]
    key = repr((symbols, stamps, Path(__file__).read_text()))
    folder = work / hashlib.sha256(key.encode()).hexdigest()[:16]
    if (folder / NAME).exists():
        return folder / NAME
    shutil.rmtree(work, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "exports.ld").write_text(_write_script(needed, symbols, version))
    (folder / "stubs.cpp").write_text(_write_stubs(symbols))
    (folder / "ld.lld").symlink_to(lld)
    elf.run(
        *(cxx, "-shared", "-fPIC", "-pthread", "-fuse-ld=lld", f"-B{folder}", flags),
        *(folder / "stubs.cpp", folder / "exports.ld", *archives),
        *(f"-L{archives[0].parent}", "-Wl,--as-needed", "-lz", "-lzstd", "-ldl"),
        *("-o", folder / "partial"),
    )
    return (folder / "partial").rename(folder / NAME)
