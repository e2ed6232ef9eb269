"""Times our custom ops beside PyTorch's own dispatch, and prints the figures as JSON.

It runs in the environment that test/Models/run.sh makes.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import disc_ral
import torch

OURS = Path(__file__).with_name("entries.mlir")
CALLS = {"add_first": "op(a, b, c)", "sum_first": "op(a, b)"}


def load_cpp(folder: str) -> None:
    root, library = Path(torch.__file__).parent, f"{folder}/floor.so"
    command = ["c++", "-O2", "-std=c++20", "-shared", "-fPIC", "-o", library]
    source = Path(__file__).with_name("torch_floor.cpp")
    paths = [
        f"-isystem{root}/include",
        f"-isystem{sys.prefix}/include",
        f"-L{root}/lib",
    ]
    subprocess.run([*command, source, *paths, "-ltorch_cpu", "-lc10"], check=True)
    torch.ops.load_library(library)


def define_python() -> Any:
    """Kernels that do nothing, so the second returns a tensor that it has."""
    library, ready = torch.library.Library("python", "DEF"), torch.zeros(16)
    library.define("add_first(Tensor a, Tensor b, Tensor(a2!) c) -> ()")
    library.define("sum_first(Tensor a, Tensor b) -> Tensor")
    library.impl("add_first", lambda a, b, c: None, "CPU")
    library.impl("sum_first", lambda a, b: ready, "CPU")
    return library


def measure(name: str, calls: int, repetitions: int) -> dict[str, Any]:
    times: dict[str, list[float]] = {"ours": [], "cpp": [], "python": []}
    agree = True
    for repetition in range(repetitions + 1):
        for side, values in times.items():
            op = getattr(getattr(torch.ops, side), name).default
            a, b, c = (torch.full((16,), float(x)) for x in (repetition, 2, 0))
            names = {"op": op, "a": a, "b": b, "c": c}
            values.append(timeit.timeit(CALLS[name], number=calls, globals=names))
            result = op(a, b) if name == "sum_first" else c
            agree &= side == "python" or bool(result[0] == repetition + 2)
    # The first round warms up.
    medians = {side: statistics.median(t[1:]) / calls for side, t in times.items()}
    return {**medians, "agree": agree}


def main() -> None:
    calls, repetitions = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DISC_RAL_CACHE_DIR"] = folder
        load_cpp(folder)
        program = disc_ral.compile(OURS)
    program.add_first.as_torch_op("ours::add_first")
    program.sum_first.as_torch_op("ours::sum_first", lambda a, b: a.shape)
    _library = define_python()
    figures = {name: measure(name, calls, repetitions) for name in CALLS}
    print(json.dumps({**figures, "version": torch.__version__}))


if __name__ == "__main__":
    main()
