"""From source to result with empty caches, beside PoCL."""

import math
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .harness import BenchmarkError, Harness
from .kernels import FOLDER
from .table import Table, at_least, duration

TARGET = 1


@dataclass(frozen=True)
class Case:
    kernel: str
    shapes: list[list[int]]
    scalars: list[float]
    # For OpenCL.
    extents: list[int]
    blocks: int


CASES = [
    Case("saxpy", [[300], [300]], [1.5], [300], 2),
    Case("reduction", [[600], [3]], [], [600], 3),
    Case("softmax", [[3, 300], [3, 300]], [], [300], 3),
    Case("matmul_tiled", [[13, 21], [21, 35], [13, 35]], [], [13, 35, 21], 3),
]


def joined(items: list[int] | list[float]) -> str:
    return ",".join(map(str, items))


def make_source(case: Case) -> str:
    """The kernel's file, with an entry that returns what it writes."""
    types = [f"memref<{'?x' * len(shape)}f32>" for shape in case.shapes]
    last, result = len(types) - 1, types[-1]
    types += ["f32"] * len(case.scalars)
    names = [f"%a{i}" for i in range(len(types))]
    arguments = ", ".join(f"{n}: {t}" for n, t in zip(names, types, strict=True))
    source = (FOLDER / f"{case.kernel}.mlir").read_text()
    return source.replace("func.func @", "func.func private @") + (
        f"func.func @main({arguments}) -> {result} {{\n"
        f"  call @{case.kernel}({', '.join(names)}) : ({', '.join(types)}) -> ()\n"
        f"  return %a{last} : {result}\n"
        "}\n"
    )


def run_ours(harness: Harness, case: Case, folder: Path) -> tuple[float, list[str]]:
    source = folder / "program.mlir"
    source.write_text(make_source(case))
    command = [f"{harness.build}/bin/disc-run", str(source), "--device=cpu"]
    command.append(f"--threads={harness.threads}")
    for shape in case.shapes:
        values = joined([i % 7 for i in range(math.prod(shape))])
        command.append(f"--input={'x'.join(map(str, shape))}xf32={values}")
    command += [f"--input=f32={scalar}" for scalar in case.scalars]
    environment = os.environ | {"DISC_RAL_CACHE_DIR": str(folder / "ours")}
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise BenchmarkError(f"disc-run failed on {case.kernel}")
    return seconds, done.stdout.split("=")[1].split(",")


def run_pocl(harness: Harness, case: Case, folder: Path) -> tuple[float, list[str]]:
    start = time.perf_counter()
    (record,) = harness.run_with_pocl(
        "cold",
        cache=folder / "pocl",
        sources=FOLDER,
        kernel=case.kernel,
        lengths=joined([math.prod(shape) for shape in case.shapes]),
        scalars=joined(case.scalars),
        extents=joined(case.extents),
        blocks=case.blocks,
    )
    return time.perf_counter() - start, record["result"].split()


def measure(harness: Harness) -> Table:
    table = Table(
        "Cold start",
        "disc-run on a kernel's source, against a process that builds and runs its "
        "twin with PoCL. Each starts with an empty cache of its own, and prints the "
        f"result. Time from spawn to exit; median of {harness.repetitions}, with the "
        "sides in turns.",
        ["kernel", "ours", "PoCL", "PoCL/ours", "target", "verdict"],
    )
    for case in CASES:
        turns, agree = [], True
        for _ in range(harness.repetitions):
            with tempfile.TemporaryDirectory() as folder:
                ours, result = run_ours(harness, case, Path(folder))
                pocl, expected = run_pocl(harness, case, Path(folder))
            turns.append((ours, pocl))
            agree &= all(
                math.isclose(float(a), float(b), rel_tol=1e-4)
                for a, b in zip(result, expected, strict=True)
            )
        ours, pocl = map(statistics.median, zip(*turns, strict=True))
        cells = at_least(pocl / ours, TARGET, agree)
        table.add(case.kernel, duration(ours), duration(pocl), *cells)
        if not agree:
            table.failures.append(f"cold: the results of {case.kernel} differ")
    return table
