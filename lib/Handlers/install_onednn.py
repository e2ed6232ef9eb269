#!/usr/bin/env python3
"""Installs conda-forge's oneDNN into a prefix, for the system's C++ library.

That build asks libstdc++ for the version CXXABI_1.3.15, for one function that only
calls std::terminate. A process has one libstdc++, which may be older, so this asks
for CXXABI_1.3 instead, and OneDnn.cpp defines the function.
"""

import shutil
import struct
import subprocess
import sys
from pathlib import Path

PACKAGE = "onednn=3.13.*=threadpool*"
NEW, OLD = b"CXXABI_1.3.15", b"CXXABI_1.3"
SHT_GNU_VERNEED = 0x6FFFFFFE


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def relax(image: bytearray) -> None:
    """Renames the needed version, in a little-endian 64-bit ELF file."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    size, count = struct.unpack_from("<HH", image, 0x3A)
    sections = [
        struct.unpack_from("<4xI16xQQI", image, table + i * size) for i in range(count)
    ]
    start, length, link = next(s[1:] for s in sections if s[0] == SHT_GNU_VERNEED)
    # Each record has 16 bytes, and a version's starts with its name's hash.
    for record in range(start, start + length, 16):
        hashed, name = struct.unpack_from("<I4xI", image, record)
        if hashed == elf_hash(NEW):
            struct.pack_into("<I", image, record, elf_hash(OLD))
            image[sections[link][1] + name + len(OLD)] = 0


def install(prefix: Path) -> None:
    staging = prefix.with_name(prefix.name + ".partial")
    shutil.rmtree(staging, ignore_errors=True)
    create = ["micromamba", "create", "-q", "-y", "--no-deps", "-c", "conda-forge"]
    subprocess.run([*create, "-p", staging, PACKAGE], check=True)
    library = (staging / "lib/libdnnl.so").resolve()
    image = bytearray(library.read_bytes())
    relax(image)
    # It is a hard link into the package cache.
    library.unlink()
    library.write_bytes(image)
    staging.rename(prefix)


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(f"usage: {sys.argv[0]} PREFIX, which must not exist")
    try:
        install(Path(sys.argv[1]).absolute())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot install oneDNN: {error}")
