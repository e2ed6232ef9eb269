"""usage: run_benchmark.py FOLDER FILE...

Runs the benchmark's programs in checked mode, on small sizes that fill no block.
"""

import math
import pathlib
import subprocess
import sys

INPUTS = {
    "attention": ["2x35x32xf32"] * 4 + ["f32"],
    "bitonic": ["300xi32", "300xi32"],
    "histogram": ["1000xi8", "256xi32"],
    "launch": ["1xi32"],
    "mandelbrot": ["19x35xi32", "f32", "f32", "f32"],
    "matmul_naive": ["19x21xf32", "21x35xf32", "19x35xf32"],
    "matmul_tiled": ["19x21xf32", "21x35xf32", "19x35xf32"],
    "nbody": ["70x4xf32", "70x3xf32", "f32"],
    "reduction": ["600xf32", "3xf32"],
    "saxpy": ["300xf32", "300xf32", "f32"],
    "scan": ["300xi32", "300xi32"],
    "softmax": ["3x300xf32", "3x300xf32"],
    "spmv": ["71xi32", "101xi32", "101xf32", "101xf32", "70xf32"],
    "stencil": ["19x35xf32", "19x35xf32", "f32", "f32"],
    "transpose": ["35x45xf32", "45x35xf32"],
}


def make_input(kind: str) -> str:
    count = math.prod(map(int, kind.split("x")[:-1]))
    return f"--input={kind}=" + ",".join(str(i * 7 % 101) for i in range(count))


folder = pathlib.Path(sys.argv[1])
for file in map(pathlib.Path, sys.argv[2:]):
    entry = "once" if file.stem == "launch" else file.stem
    subprocess.run(["disc-compile", file, "-o", folder, "--checked"], check=True)
    bundle = str(folder / f"lib{file.stem}.so")
    inputs = map(make_input, INPUTS[file.stem])
    subprocess.run(["disc-run", bundle, "--entry", entry, *inputs], check=True)
