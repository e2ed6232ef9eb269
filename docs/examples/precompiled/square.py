"""Writes square.ptx, which triton.mlir launches. It needs no GPU."""

from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit  # type: ignore[untyped-decorator]
def square(x: tl.tensor, n: tl.tensor) -> None:
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    value = tl.load(x + at, mask=at < n)
    tl.store(x + at, value * value, mask=at < n)


source = triton.compiler.ASTSource(square, {"x": "*fp32", "n": "i32"})
compiled = triton.compile(source, GPUTarget("cuda", 80, 32), {"num_warps": 4})
Path("square.ptx").write_text(compiled.asm["ptx"])
