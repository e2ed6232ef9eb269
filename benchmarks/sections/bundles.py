"""What shipping costs: a linked handler, the runtime's size, and start-up."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from .harness import BenchmarkError, Harness
from .table import Table, at_most, duration, verdict

LINKED_TARGET = 1.05
STARTUP_TARGET = 2.0
MAX_RUNTIME_BYTES = 500_000


def time_process(command: list[str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
    )
    if status != 0:
        raise BenchmarkError(f"{command[0]} failed")
    return time.perf_counter() - start


def add_linked(table: Table, harness: Harness) -> None:
    calls = 100_000 if harness.quick else 20_000_000
    for record in harness.run("linked", calls=calls):
        ours, peer = float(record["ours"]), float(record["peer"])
        agree = record["ours_result"] == record["peer_result"]
        table.add(
            f"linked {record['loop']} handler",
            duration(ours),
            duration(peer),
            *at_most(ours / peer, LINKED_TARGET, agree),
        )
        if not agree:
            table.failures.append(f"bundles: the {record['loop']} loops disagree")


def add_startup(table: Table, harness: Harness) -> None:
    bundle = harness.programs / "bundles/libsaxpy-example.so"
    run = [str(harness.build / "bin/disc-run"), str(bundle)]
    empty = [str(harness.programs / "disc-ral-bench-empty")]
    turns = [
        (time_process(run), time_process(empty))
        for _ in range(30 * harness.repetitions)
    ]
    ours, peer = map(statistics.median, zip(*turns, strict=True))
    table.add(
        "start-up",
        duration(ours),
        duration(peer),
        *at_most(ours / peer, STARTUP_TARGET),
    )


def add_size(table: Table, harness: Harness) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder) / "libdisc_ral.so"
        library = harness.build / "lib/libdisc_ral.so"
        subprocess.run(["strip", "-o", stripped, library], check=True)
        size = stripped.stat().st_size
    table.add(
        "stripped runtime",
        f"{size // 1000} KB",
        "",
        "",
        f"< {MAX_RUNTIME_BYTES // 1000} KB",
        verdict(size < MAX_RUNTIME_BYTES),
    )


def measure(harness: Harness) -> Table:
    table = Table(
        "Bundles",
        "A loop that dispatches to a handler given with --link, against the same work "
        "written in the loop; time per iteration. disc-run on a small bundle, against "
        "a C++ program that only includes <iostream>; time from spawn to exit. "
        "Medians, with the sides in turns.",
        ["what", "ours", "peer", "ours/peer", "target", "verdict"],
    )
    add_linked(table, harness)
    add_startup(table, harness)
    add_size(table, harness)
    return table
