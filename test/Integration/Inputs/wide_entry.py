"""Writes an entry with a long signature, its inputs and its results to a folder."""

import sys
from pathlib import Path

KINDS = [("i32", "i32")] * 20 + [("f64", "f64")] * 19 + [("memref<1xi16>", "1xi16")]
values = [(f"%a{i}", *KINDS[i % len(KINDS)], i) for i in range(400)]
arguments = ", ".join(f"{name}: {kind}" for name, kind, _, _ in values)
names, types = (", ".join(value[i] for value in values[::-1]) for i in (0, 1))
texts = [f"{kind}={number}\n" for _, _, kind, number in values]

folder = Path(sys.argv[1])
(folder / "wide.mlir").write_text(
    f"func.func @main({arguments}) -> ({types}) {{\n  return {names} : {types}\n}}\n"
)
(folder / "inputs").write_text("".join(f"--input={text}" for text in texts))
(folder / "expected").write_text("".join(texts[::-1]))
