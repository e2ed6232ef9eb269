"""Calls and compilations from Python, beside apache-tvm-ffi and IREE."""

import json
import subprocess

from .harness import SOURCES, BenchmarkError, Harness
from .table import Table, at_least, duration, verdict

# A leak of one byte per call would reach it.
MAX_GROWTH = 1_000_000


def measure(harness: Harness) -> Table:
    calls, memory_calls = (1000, 1000) if harness.quick else (100_000, 1_000_000)
    script = SOURCES.parent / "test" / "Python" / "run.sh"
    counts = map(str, (calls, memory_calls, harness.repetitions))
    process = subprocess.run(
        [script, harness.build, "with-peers", SOURCES / "Python/measure.py", *counts],
        stdout=subprocess.PIPE,
        check=False,
    )
    if process.returncode != 0:
        raise BenchmarkError(f"measure.py ended with status {process.returncode}")
    figures = json.loads(process.stdout)

    table = Table(
        "Python",
        "A call passes three NumPy arrays to an entry that adds two first elements; "
        f"IREE's entry does nothing. Time per call over {calls} calls (a fiftieth as "
        "many for IREE), the sides taking turns. A compile is of that small program, "
        "and includes loading it. Memory is the growth of the resident set over "
        f"{memory_calls} pairs of calls, of which one returns a new array. Medians of "
        f"{harness.repetitions}.",
        ["what", "ours", "peer", "peer/ours", "target", "verdict"],
    )
    agree = figures["agree"]
    if not agree:
        table.failures.append("python: an entry did not write the sum")
    for what, ours, peer, target in (
        (f"call, against {figures['apache-tvm-ffi']}", "ours", "tvm", 1),
        (f"call, against {figures['iree-base-runtime']}", "ours", "iree", 10),
        ("cached compile, against a cold one", "cached", "cold", 10),
    ):
        ratio = figures[peer] / figures[ours]
        cells = duration(figures[ours]), duration(figures[peer])
        table.add(what, *cells, *at_least(ratio, target, agree))
    growth = figures["growth"]
    flat = verdict(growth < MAX_GROWTH)
    table.add("memory growth", f"{growth / 1000:.0f} kB", "", "", "< 1 MB", flat)
    return table
