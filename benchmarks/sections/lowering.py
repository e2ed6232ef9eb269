"""Lowering a module of many precompiled kernels, beside stock gpu-to-llvm."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .harness import BenchmarkError, Harness
from .table import Table, at_least, at_most, duration

TIME_TARGET = 3
MEMORY_TARGET = 2
# Time per function, at ten times the functions. A quadratic pass would show 10.
GROWTH_TARGET = 1.5
PASS_REPETITIONS = 3

OUR_PASSES = ["--disc-ral-inject-execution-context", "--disc-ral-to-llvm"]
STOCK_PASSES = ["--gpu-to-llvm"]

FUNCTION = """\
  gpu.binary @binary{n} [#gpu.object<#nvvm.target<chip = "sm_80">, bin = "{blob}">]
  func.func @function{n}(%buffer: memref<?xf32>, %factor: f32) {{
    %c1 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    gpu.launch_func @binary{n}::@kernel{n}
        blocks in (%c1, %c1, %c1) threads in (%c256, %c1, %c1)
        args(%buffer : memref<?xf32>, %factor : f32)
    return
  }}
"""
BLOB = "contents of blob {n}."
BLOB_PATTERN = re.compile(BLOB.format(n=r"(\d+)"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def write_module(path: Path, functions: int) -> None:
    with path.open("w") as file:
        file.write("module attributes {gpu.container_module} {\n")
        for n in range(functions):
            file.write(FUNCTION.format(n=n, blob=BLOB.format(n=n)))
        file.write("}\n")


def run_tool(*command: str | Path) -> Cost:
    start = time.perf_counter()
    pid = os.posix_spawn(command[0], command, os.environ)
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - start
    if code := os.waitstatus_to_exitcode(status):
        raise BenchmarkError(f"{command[0]} ended with status {code}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def lower(
    opt: Path, passes: list[str], translate: Path, source: Path, output: Path
) -> Cost:
    """Takes `source` to LLVM IR in two processes, one after the other."""
    # A tool that loads its shared libraries from disk would be timed doing so.
    for tool in (opt, translate):
        subprocess.run([tool, "--version"], stdout=subprocess.DEVNULL, check=False)
    lowered = output.with_suffix(".mlir")
    first = run_tool(opt, source, *passes, "-o", lowered)
    second = run_tool(translate, "--mlir-to-llvmir", lowered, "-o", output)
    return Cost(
        first.seconds + second.seconds, max(first.peak_bytes, second.peak_bytes)
    )


def is_complete(llvm_ir: Path, callee: str, functions: int) -> bool:
    """Whether each blob is there once, and each function calls `callee`."""
    blobs: list[int] = []
    callers: set[str] = set()
    current = ""
    with llvm_ir.open() as file:
        for line in file:
            blobs.extend(map(int, BLOB_PATTERN.findall(line)))
            if line.startswith("define "):
                match = re.search(r"function(\d+)", line)
                current = match[1] if match else ""
            elif current and " call " in line and f"@{callee}(" in line:
                callers.add(current)
    return sorted(blobs) == list(range(functions)) and len(callers) == functions


def time_our_pass(disc_opt: Path, source: Path) -> float:
    process = subprocess.run(
        [disc_opt, source, *OUR_PASSES, "--mlir-timing", "-o", os.devnull],
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    # The last time before the name is the wall time.
    match = re.search(r"([\d.]+) \( *[\d.]+%\) +RalToLLVMPass$", process.stderr, re.M)
    if process.returncode != 0 or not match:
        raise BenchmarkError(f"cannot time disc-ral-to-llvm:\n{process.stderr}")
    return float(match[1])


def add_comparison(table: Table, harness: Harness, folder: Path) -> None:
    if harness.llvm_bin is None:
        raise BenchmarkError("lowering needs --llvm-bin")
    source = folder / "source.mlir"
    write_module(source, harness.functions)
    translate = harness.llvm_bin / "mlir-translate"
    our_ir, stock_ir = folder / "ours.ll", folder / "stock.ll"
    ours = lower(harness.build / "bin/disc-opt", OUR_PASSES, translate, source, our_ir)
    stock = lower(
        harness.llvm_bin / "mlir-opt", STOCK_PASSES, translate, source, stock_ir
    )

    # Only now: a child's peak RSS is never below this process's when it started.
    for llvm_ir, callee in ((our_ir, "disc_ral_call"), (stock_ir, "mgpuLaunchKernel")):
        if not is_complete(llvm_ir, callee, harness.functions):
            table.failures.append(
                f"lowering: {llvm_ir.name} lacks a call or a blob, or repeats a blob"
            )
    valid = not table.failures
    table.add(
        "wall time",
        duration(ours.seconds),
        duration(stock.seconds),
        *at_least(stock.seconds / ours.seconds, TIME_TARGET, valid),
    )
    table.add(
        "peak RSS",
        f"{ours.peak_bytes / 2**20:.0f} MiB",
        f"{stock.peak_bytes / 2**20:.0f} MiB",
        *at_least(stock.peak_bytes / ours.peak_bytes, MEMORY_TARGET, valid),
    )


def add_growth(table: Table, harness: Harness, folder: Path) -> None:
    source = folder / "source.mlir"
    per_function = []
    for functions in (max(1, harness.functions // 10), harness.functions):
        write_module(source, functions)
        seconds = statistics.median(
            time_our_pass(harness.build / "bin/disc-opt", source)
            for _ in range(PASS_REPETITIONS)
        )
        table.add(f"our pass, {functions} functions", duration(seconds))
        per_function.append(seconds / functions)
    small, large = per_function
    table.add(
        "growth of its time per function",
        "",
        "",
        *at_most(large / small, GROWTH_TARGET),
    )


def measure(harness: Harness) -> Table:
    table = Table(
        "Lowering",
        f"{harness.functions} functions, each launching its own gpu.binary. disc-opt "
        f"{' '.join(OUR_PASSES)} against mlir-opt {' '.join(STOCK_PASSES)}, each "
        "followed by mlir-translate; one run, and the ratio is stock/ours. Our pass's "
        f"own time is from --mlir-timing; median of {PASS_REPETITIONS}.",
        ["measure", "ours", "stock", "ratio", "target", "verdict"],
    )
    with tempfile.TemporaryDirectory() as folder:
        add_comparison(table, harness, Path(folder))
        add_growth(table, harness, Path(folder))
    return table
