"""A file's content, which outlasts the file."""

import hashlib
import mmap
import os
import stat
import tempfile
import weakref
from pathlib import Path
from typing import Any, BinaryIO

# More than this, as in a model's weights, stays on the disk behind a descriptor.
_MAX_IN_MEMORY = 16 << 20


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


class Blob:
    def __init__(self, data: bytes) -> None:
        self._content: bytes | int = data
        if len(data) > _MAX_IN_MEMORY:
            with tempfile.TemporaryFile() as file:
                file.write(data)
                file.flush()
                self._keep_open(file, "a temporary file")

    @classmethod
    def read(cls, path: str | Path) -> "Blob":
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size <= _MAX_IN_MEMORY or not stat.S_ISREG(status.st_mode):
                return cls(file.read())
            blob = cls(b"")
            blob._keep_open(file, f"'{path}'")
            return blob

    def _keep_open(self, file: BinaryIO, name: str) -> None:
        self._content = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._content).atexit = False
        self._name = name
        self._stamp = _stamp(os.fstat(self._content))

    @property
    def content(self) -> bytes | int:
        """The bytes, or the descriptor of a file that holds them."""
        held = self._content
        if isinstance(held, int) and _stamp(os.fstat(held)) != self._stamp:
            raise OSError(f"{self._name} was overwritten while a program needed it")
        return held

    def is_at(self, path: str | Path) -> bool:
        """Whether `path` is a regular file with this content."""
        try:
            status = os.stat(path)
            if isinstance(self._content, int):
                return _stamp(status) == self._stamp
            return (
                stat.S_ISREG(status.st_mode)
                and status.st_size == len(self._content)
                and Path(path).read_bytes() == self._content
            )
        except OSError:
            return False

    def digest(self) -> str:
        content = self.content
        if isinstance(content, bytes):
            return hashlib.sha256(content).hexdigest()
        with mmap.mmap(content, 0, access=mmap.ACCESS_READ) as mapped:
            return hashlib.sha256(mapped).hexdigest()

    def write(self, path: Path) -> None:
        content = self.content
        with open(path, "wb") as file:
            if isinstance(content, bytes):
                file.write(content)
                return
            offset = 0
            while sent := os.sendfile(file.fileno(), content, offset, 1 << 30):
                offset += sent

    def expose(self, path: Path) -> None:
        """Makes `path` read as this content, for this process."""
        content = self.content
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.symlink_to(f"/proc/self/fd/{content}")

    def __reduce__(self) -> tuple[Any, ...]:
        content = self.content
        if isinstance(content, int):
            content = Path(f"/proc/self/fd/{content}").read_bytes()
        return Blob, (content,)
