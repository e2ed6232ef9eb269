"""Calls and compilations from Python, beside apache-tvm-ffi, IREE and PyTorch."""

import json
import subprocess
from typing import Any

from .harness import SOURCES, BenchmarkError, Harness
from .table import Table, at_least, duration, verdict

# A leak of one byte per call would reach it.
MAX_GROWTH = 1_000_000
MAX_ADDED_SECONDS = 2e-6


def run_script(harness: Harness, suite: str, name: str, *counts: int) -> Any:
    """Runs a script in a test suite's environment, and reads what it prints."""
    python = [SOURCES.parent / "test" / suite / "run.sh", harness.build, "with-peers"]
    process = subprocess.run(
        [*map(str, (*python, SOURCES / "Python" / name, *counts))],
        stdout=subprocess.PIPE,
        check=False,
    )
    if process.returncode != 0:
        raise BenchmarkError(f"{name} ended with status {process.returncode}")
    return json.loads(process.stdout)


def add_custom_ops(table: Table, figures: dict[str, Any]) -> None:
    for name, what in (("add_first", "mutates"), ("sum_first", "returns a tensor")):
        times = figures[name]
        ours, agree = times["ours"], times["agree"]
        if not agree:
            table.failures.append(f"python: the op {name} did not give the sum")
        for peer, kernel in (("cpp", "C++"), ("python", "Python")):
            table.add(
                f"op that {what}, against a {kernel} kernel",
                duration(ours),
                duration(times[peer]),
                f"{times[peer] / ours:.2f}x",
                "< 2 us more",
                verdict(ours - times[peer] < MAX_ADDED_SECONDS, agree),
            )


def measure(harness: Harness) -> Table:
    calls, memory_calls = (1000, 1000) if harness.quick else (100_000, 1_000_000)
    repetitions = harness.repetitions
    figures = run_script(
        harness, "Python", "measure.py", calls, memory_calls, repetitions
    )
    ops = run_script(harness, "Models", "torch_op.py", calls, repetitions)

    table = Table(
        "Python",
        "A call passes three NumPy arrays to an entry that adds two first elements; "
        f"IREE's entry does nothing. Time per call over {calls} calls (a fiftieth as "
        "many for IREE), the sides taking turns. A compile is of that small program, "
        "and includes loading it. Memory is the growth of the resident set over "
        f"{memory_calls} pairs of calls, of which one returns a new array. An op is "
        f"that entry as a custom op of PyTorch {ops['version']}. Its peers have the "
        "same schema: a C++ kernel that does the same work, and a Python kernel that "
        f"does nothing. Medians of {repetitions}.",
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
    add_custom_ops(table, ops)
    return table
