"""The text of one MLIR function, as it is written."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

DType = np.dtype[Any]
Array = npt.NDArray[Any]

BOOL: DType = np.dtype(np.bool_)
I32: DType = np.dtype(np.int32)
I64: DType = np.dtype(np.int64)
F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)
HALVES: tuple[DType, ...] = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))
FLOATS = (*HALVES, F32, F64)

_ELEMENTS = {
    BOOL: "i1",
    **dict(zip(FLOATS, ("f16", "bf16", "f32", "f64"), strict=True)),
    **{np.dtype(f"{sign}{n}"): f"i{8 * n}" for sign in "iu" for n in (1, 2, 4, 8)},
}
# A larger constant is a resource, which MLIR neither hashes nor copies.
_MAX_INLINE_BYTES = 1024


class Refusal(Exception):
    """Why the node at hand cannot be compiled."""


def element_type(dtype: DType) -> str:
    """MLIR's name for a type. Its integers have no sign: the ops on them do."""
    if dtype not in _ELEMENTS:
        name = "string" if dtype.kind == "O" else dtype.name
        raise Refusal(f"the type {name} is not supported")
    return _ELEMENTS[dtype]


def quote(text: str) -> str:
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode(errors="replace")
    )
    return f'"{"".join(escaped)}"'


@dataclass
class Block:
    lines: list[str] = field(default_factory=list)
    known: dict[str, list[int]] = field(default_factory=dict)
    """The results of each op, by its text."""

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Code:
    """A value is a number, which is greater than that of any earlier value."""

    def __init__(self) -> None:
        self.count = 0
        self.location = "unknown"
        self.kernel: Any = None
        """The `linalg.generic` whose body is the innermost block, if any."""
        self._constants = Block()
        self._blocks = [self._constants, Block()]
        self._locations: list[str] = []
        self._resources: list[Array] = []

    def new_value(self) -> int:
        self.count += 1
        return self.count

    def new_location(self, name: str, line: int) -> str:
        alias = f"#at{len(self._locations)}"
        self._locations.append(f"{alias} = loc({quote(name)}:{line}:0)")
        return alias

    def emit(self, op: str, results: int = 0) -> list[int]:
        """Appends an op, unless an equal one is in sight."""
        for block in self._blocks:
            if op in block.known:
                return block.known[op]
        values = [self.new_value() for _ in range(results)]
        names = ", ".join(f"%{value}" for value in values)
        self._blocks[-1].lines.append(f"{names}{' = ' * bool(names)}{op} {self.here}")
        self._blocks[-1].known[op] = values
        return values

    def value(self, op: str) -> str:
        return f"%{self.emit(op, 1)[0]}"

    @property
    def here(self) -> str:
        return f"loc({self.location})"

    def constant(self, attribute: str) -> str:
        with self._writing([self._constants]):
            return self.value(f"arith.constant {attribute}")

    def dense(self, array: Array, type: str) -> str:
        if array.size == 0:
            return self.constant(f"dense<> : {type}")
        if array.nbytes > _MAX_INLINE_BYTES:
            self._resources.append(array)
            return self.constant(f"dense_resource<w{len(self._resources)}> : {type}")
        if array.dtype == BOOL:
            return self.constant(f"dense<{str(array.tolist()).lower()}> : {type}")
        return self.constant(f'dense<"0x{array.tobytes().hex()}"> : {type}')

    @contextmanager
    def _writing(self, blocks: list[Block]) -> Iterator[None]:
        before, self._blocks = self._blocks, blocks
        try:
            yield
        finally:
            self._blocks = before

    @contextmanager
    def nested(self, block: Block | None = None) -> Iterator[Block]:
        """Writes into a new block, or goes on with one, for a later op to hold."""
        block = block or Block()
        with self._writing([*self._blocks, block]):
            yield block

    @contextmanager
    def outside_kernel(self) -> Iterator[None]:
        with self._writing(self._blocks[:-1] if self.kernel else self._blocks):
            yield

    def finish(self, header: str) -> bytes:
        function = [header + " {", *map(str, self._blocks), "} loc(unknown)"]
        text = io.BytesIO()
        text.write("\n".join([*self._locations, *function]).encode())
        text.write(b"\n{-# dialect_resources: { builtin: {")
        for number, array in enumerate(self._resources, 1):
            # A resource starts with its alignment.
            text.write(f'{"," * (number > 1)}\nw{number}: "0x40000000'.encode())
            text.write(array.tobytes().hex().encode())
            text.write(b'"')
        text.write(b"\n} } #-}\n")
        return text.getvalue()


current: ContextVar[Code] = ContextVar("code")
"""Where the ops on scalars and tensors go."""
