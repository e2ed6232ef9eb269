"""Runs a case and its peer on the stand-in driver, and gathers what each costs."""

import functools
import json
import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from gpu_cases import plan
from gpu_cases.case import Case

from .harness import BenchmarkError, Harness

SECTOR = 32


@dataclass(frozen=True)
class Code:
    """What is known of a kernel without running it."""

    registers: int
    spilled_bytes: int
    f64_instructions: int


@dataclass(frozen=True)
class Cost:
    launches: int
    # The stand-in's counts, summed over the launches.
    counts: Counter[str]
    widest_access: int
    kernels: list[Code]
    peak_bytes: int


@functools.cache
def inspect(build: Path, ptx: Path, *flags: str) -> dict[str, Code]:
    cache = (build / "CMakeCache.txt").read_text()
    (ptxas,) = re.findall(r"^DISC_RAL_PTXAS:\w+=(.*)", cache, re.MULTILINE)
    command = [ptxas, "--verbose", "--gpu-name=sm_80", *flags, ptx, "-o", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True, check=False)
    if report.returncode != 0:
        raise BenchmarkError(f"ptxas refuses {ptx.name}: {report.stderr}")
    # Any kernel may call the functions, so theirs count for each.
    doubles: Counter[str] = Counter()
    for part in re.split(r"(?=\.entry |\.func )", ptx.read_text()):
        entry = re.match(r"\.entry (\w+)", part)
        doubles[entry[1] if entry else ""] += len(re.findall(r"\w\.f64\s", part))
    pattern = r"entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) reg"
    return {
        name: Code(int(registers), int(spilled), doubles[name] + doubles[""])
        for name, spilled, registers in re.findall(pattern, report.stderr, re.DOTALL)
    }


def add_up(launches: list[dict[str, int]], kernels: list[Code], peak: int) -> Cost:
    counts: Counter[str] = Counter()
    for launch in launches:
        counts.update(
            {k: count for k, count in launch.items() if isinstance(count, int)}
        )
    widest = max((launch["widest_access"] for launch in launches), default=0)
    return Cost(len(launches), counts, widest, kernels, peak)


def add_transfers(counts: Counter[str], log: str) -> None:
    """The driver's copies and fills move sectors too."""
    for verb, size in re.findall(r" (copies|fills) (\d+) bytes", log):
        sectors = -(-int(size) // SECTOR)
        counts["sectors_written"] += sectors
        if verb == "copies":
            counts.update(sectors_read=sectors, block_sectors_read=sectors)


def count(harness: Harness, compiler: plan.Compiler, case: Case) -> tuple[Cost, Cost]:
    """Our cost and the peer's. It is an error if their results differ."""
    folder, peers = compiler.folder, harness.programs / "Gpu/Peers.ptx"
    bundle = compiler.compile(case, "--dump=isa", "--dump-dir=lib$NAME")
    lines = [f"peers {peers.name}", *plan.describe(case, folder)]
    lines += [f"side ours bundle ./{bundle.name}", f"equals {plan.PEER}"]
    (folder / "plan").write_text("\n".join(lines))
    if not (folder / peers.name).exists():
        (folder / peers.name).symlink_to(peers)
    environment = {
        "LD_LIBRARY_PATH": str(harness.build / "standin"),
        "DISC_RAL_STANDIN_COUNTS": str(folder / "counts"),
        "DISC_RAL_STANDIN_LOG": str(folder / "log"),
    }
    process = subprocess.run(
        [harness.build / "bin/disc-ral-gpu-benchmark", "count", folder / "plan"],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        reasons = re.findall(r"^  .*", process.stdout, re.MULTILINE)
        raise BenchmarkError(" ".join(" ".join([*reasons, process.stderr]).split()))

    launches = [*map(json.loads, (folder / "counts").read_text().splitlines())]
    (peak,) = re.findall(r"^peak (\d+)", process.stdout)
    dumps = bundle.with_suffix("").glob("*.ptx")
    kernels = [code for ptx in dumps for code in inspect(harness.build, ptx).values()]
    ours = add_up(launches[len(case.peer) :], kernels, int(peak))
    add_transfers(ours.counts, (folder / "log").read_text())
    names = {launch.kernel for launch in case.peer}
    kernels = [inspect(harness.build, peers, f"--entry={name}")[name] for name in names]
    written = {*case.results, *case.scratch}
    return ours, add_up(
        launches[: len(case.peer)], kernels, sum(x.bytes for x in written)
    )
