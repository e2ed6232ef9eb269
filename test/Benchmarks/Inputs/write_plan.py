"""usage: write_plan.py PEERS FOLDER"""

import sys
from pathlib import Path

import pack_timed
from gpu_cases import plan, products
from gpu_cases.case import Case, Kind, Scale, random_weights
from gpu_cases.linalg import Function

peers, folder = map(Path, sys.argv[1:])
f = Function()
weights = f.constant(random_weights(300_000, "f32", 1, seed=0), [300_000], "f32")
scaled = f.map(lambda a, b: a * b, f.input([300_000]), weights)
cases = [
    products.matmul("f32", "kn", 5, 12, 4),
    products.matmul("i8", "nk", 5, 8, 16),
    Case("model", "1", Kind.MODEL, f, [scaled], lacks_weights=True),
]
compiler = plan.Compiler(Path("disc-compile"), folder)
lines = [f"peers {peers}"]
for case in cases:
    lines += pack_timed.describe(compiler, case, Scale.TINY, handlers=[])
(folder / "plan").write_text("\n".join(lines))
