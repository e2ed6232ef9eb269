"""What ten times the kernels, ops, barriers or weights cost the compiler."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import scaled_tensors
from .harness import BenchmarkError, Harness
from .scaled_programs import GROWTHS, Program, kernels
from .table import Table, duration, times, verdict

# A quadratic cost would show 100.
TARGET = 15


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    is_right: bool


def compile_and_run(
    harness: Harness, program: Program, device: str, folder: Path
) -> Cost:
    source, tools = folder / "scaled.mlir", harness.build / "bin"
    with source.open("w") as file:
        file.writelines(program.text)
    command = [f"{tools}/disc-compile", str(source), "-o", str(folder)]
    command.append(f"--device={device}")
    pid = os.posix_spawn(command[0], command, os.environ)
    _, status, usage = os.wait4(pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        raise BenchmarkError(f"disc-compile ended with status {code}")
    # Without a GPU, only the CPU's code can be run.
    is_right = (
        device != "cpu"
        or subprocess.check_output([tools / "disc-run", folder / "libscaled.so"])
        == b"i32=%d\n" % program.result
    )
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, is_right)


def add_device(table: Table, harness: Harness, device: str, folder: Path) -> None:
    def cost_of(program: Program) -> Cost:
        return compile_and_run(harness, program, device, folder)

    least = min((cost_of(kernels(1)) for _ in range(3)), key=lambda c: c.seconds)
    table.add(f"{device}: one small kernel", "", duration(least.seconds))
    table.rows[-1][5] = f"{least.mebibytes:.0f} MiB"
    for name, (make, size) in (GROWTHS | scaled_tensors.GROWTHS).items():
        if harness.kernel_filter not in name:
            continue
        size = max(1, size // 50) if harness.quick else size
        small, large = cost_of(make(size)), cost_of(make(10 * size))
        if not (valid := small.is_right and large.is_right):
            table.failures.append(f"scaling: a wrong result with {name}")
        time = (large.seconds - least.seconds) / max(
            small.seconds - least.seconds, 0.01
        )
        memory = (large.mebibytes - least.mebibytes) / max(
            small.mebibytes - least.mebibytes, 1
        )
        table.add(
            f"{device}: {name}",
            f"{size}, {10 * size}",
            duration(small.seconds),
            duration(large.seconds),
            times(time),
            f"{small.mebibytes:.0f} MiB",
            f"{large.mebibytes:.0f} MiB",
            times(memory),
            verdict(max(time, memory) <= TARGET, valid),
        )


def measure(harness: Harness) -> Table:
    table = Table(
        "Scaling",
        "disc-compile on a program, and on one with ten times as much of one thing; "
        "one run each. Processor time and peak memory, those of ptxas and the linker "
        "included. A ratio leaves out what one small kernel costs, and its target is "
        f"at most {TARGET}x. The CPU's results are checked.",
        ["what", "sizes", "time", "at 10x", "ratio", "memory", "at 10x", "ratio", ""],
    )
    with tempfile.TemporaryDirectory() as folder:
        for device in ["cpu", "cuda"] if shutil.which("ptxas") else ["cpu"]:
            add_device(table, harness, device, Path(folder))
    return table
