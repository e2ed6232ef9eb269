"""usage: write_plan.py PEERS FOLDER"""

import sys
from pathlib import Path

import pack_timed
from gpu_cases import models, plan, products
from gpu_cases.case import Scale

peers, folder = map(Path, sys.argv[1:])
resnet = models.resnet(1, 8, 16, [1], 2000)
resnet.lacks_weights = True
cases = [
    products.matmul("f32", "kn", 5, 7, 3),
    products.matmul("i8", "nk", 5, 8, 16),
    products.matmul("bf16", "nk", 5, 8, 16),
    resnet,
]
compiler = plan.Compiler(Path("disc-compile"), folder)
lines = [f"peers {peers}"]
for case in cases:
    lines += pack_timed.describe(compiler, case, Scale.TINY, handlers=[])
(folder / "plan").write_text("\n".join(lines))
