"""The extension, whose source is in python/native."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy.typing as npt

VERSION: str
ELEMENTS: dict[str, int]
DEVICES: dict[str, int]
HOST: int
DEVICE: int
MANAGED: int
WRITTEN: int
HOST_ACCESS: int
KERNEL_ACCESS: int

class Buffer:
    def __init__(
        self,
        address: int,
        element: int,
        shape: Sequence[int],
        strides: Sequence[int],
        memory: int,
        ordinal: int,
        read_only: bool,
        owner: object,
    ) -> None: ...
    @property
    def address(self) -> int: ...
    @property
    def element(self) -> int: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def memory(self) -> int: ...
    @property
    def ordinal(self) -> int: ...
    read_only: bool
    def on_host(self) -> npt.NDArray[Any]: ...

class Context:
    def __init__(self, device: int, ordinal: int, threads: int) -> None: ...
    def trim(self) -> None: ...
    def load_library(self, path: bytes) -> None: ...
    def register(
        self,
        name: str,
        function: Callable[[list[Any], int, Module], list[Buffer]],
        on_device: bool,
        operands: Sequence[tuple[int, int]],
        results: Sequence[tuple[int, int]],
    ) -> None: ...

class Module:
    def __init__(self, context: Context, path: bytes) -> None: ...
    @property
    def on_cuda(self) -> bool: ...
    @property
    def ordinal(self) -> int: ...
    @property
    def stream(self) -> int: ...
    def describe_entries(self) -> list[Any]: ...
    def allocate(self, size: int, memory: int, stream: int) -> tuple[int, object]: ...
    def copy(self, to: Buffer, source: Buffer, stream: int) -> None: ...

class Entry:
    def __init__(self, module: Module, index: int) -> None: ...
    def _fits(self, position: int, argument: object) -> bool: ...
    def _run(
        self, arguments: tuple[Any, ...], stream: int, leave_on_device: bool
    ) -> Any: ...

def import_capsule(capsule: object) -> Buffer: ...
def export_capsule(buffer: Buffer, versioned: bool, copied: bool) -> Any: ...
def read_outline(
    path: bytes,
) -> tuple[
    str, str, list[int], dict[str, tuple[list[str], list[str]]], list[str], bytes
]: ...
def compile(
    compiler: bytes,
    file: bytes,
    source: bytes | int,
    name: bytes,
    flags: Sequence[bytes],
    use_cache: bool,
    receive: Callable[[bytes, str, str], Any],
) -> Any: ...
def gpu_flags(flags: Sequence[bytes], ordinal: int, is_auto: bool) -> list[str]: ...
def clear_cache() -> None: ...
