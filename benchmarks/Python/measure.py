"""Times the Python package beside its peers, and prints the figures as JSON.

It runs in the environment that test/Python/run.sh makes.
"""

import importlib.metadata
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import disc_ral
import iree.compiler
import iree.runtime
import numpy as np
import tvm_ffi

HERE = Path(__file__).resolve().parent

OURS = (HERE / "entries.mlir").read_text()

# Any work would cost IREE a dispatch, so its entry has none.
IREE = """
func.func @nothing(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: tensor<?xf32>) {
  return
}
"""


def load_tvm(folder: str) -> Any:
    include = Path(tvm_ffi.__file__).parent / "include"
    library = f"{folder}/add_first.so"
    flags = ["-O2", "-shared", "-fPIC", f"-I{include}", "-o", library]
    subprocess.run(["cc", *flags, HERE / "add_first.c"], check=True)
    return tvm_ffi.load_module(library).add_first


def load_iree() -> Any:
    binary = iree.compiler.compile_str(IREE, target_backends=["vmvx"])
    return iree.runtime.load_vm_flatbuffer(binary, driver="local-sync").nothing


def time_calls(function: Callable[..., Any], count: int, *arrays: Any) -> float:
    a, b, c = arrays
    start = time.perf_counter()
    for _ in range(count):
        function(a, b, c)
    return (time.perf_counter() - start) / count


def measure_calls(folder: str, calls: int, repetitions: int) -> dict[str, Any]:
    sides = {
        "ours": (disc_ral.compile(OURS).add_first, calls),
        "tvm": (load_tvm(folder), calls),
        "iree": (load_iree(), max(calls // 50, 1)),
    }
    times: dict[str, list[float]] = {side: [] for side in sides}
    agree = True
    for repetition in range(repetitions + 1):
        for side, (function, count) in sides.items():
            a, b, c = (np.full(16, value, np.float32) for value in (repetition, 2, 0))
            times[side].append(time_calls(function, count, a, b, c))
            agree &= side == "iree" or bool(c[0] == repetition + 2)
    # The first round warms up.
    medians = {side: statistics.median(values[1:]) for side, values in times.items()}
    return {**medians, "agree": agree}


def measure_compiles(repetitions: int) -> dict[str, float]:
    times: dict[str, list[float]] = {"cold": [], "cached": []}
    for _ in range(repetitions):
        disc_ral.clear_cache()
        for values in times.values():
            start = time.perf_counter()
            disc_ral.compile(OURS)["add_first"]
            values.append(time.perf_counter() - start)
    return {kind: statistics.median(values) for kind, values in times.items()}


def measure_growth(calls: int) -> int:
    program, array = disc_ral.compile(OURS), np.ones(16, np.float32)

    def resident_after(count: int) -> int:
        for _ in range(count):
            program.add_first(array, array, program.sum_first(array, array))
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(1000)
    return resident_after(calls) - before


def main() -> None:
    calls, memory_calls, repetitions = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DISC_RAL_CACHE_DIR"] = folder
        figures = measure_calls(folder, calls, repetitions)
        figures |= measure_compiles(repetitions)
        figures["growth"] = measure_growth(memory_calls)
    for package in ("apache-tvm-ffi", "iree-base-runtime"):
        figures[package] = f"{package} {importlib.metadata.version(package)}"
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
