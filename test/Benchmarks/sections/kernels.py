"""Classic kernels, beside the same kernels in OpenCL C on PoCL."""

import statistics

from .harness import SOURCES, BenchmarkError, Harness
from .table import Table, at_least, duration, times

FOLDER = SOURCES / "Kernels"
EACH_TARGET = 1
MEAN_TARGET = 3


def measure_kernel(harness: Harness, name: str, table: Table) -> float | None:
    """Adds the kernel's row. Returns its speed-up, unless it failed."""
    try:
        (record,) = harness.run_with_pocl(
            "kernels", kernel=name, sources=FOLDER, quick=int(harness.quick)
        )
    except BenchmarkError as failure:
        table.add(name, "FAILED")
        table.failures.append(f"{name}: {failure}")
        return None

    index_type = min("int", "long", key=lambda variant: float(record[variant]))
    ours, pocl = float(record["ours"]), float(record[index_type])
    error, tolerance = float(record["error"]), float(record["tolerance"])
    agree = error <= tolerance
    table.add(
        name,
        record["size"],
        duration(ours),
        duration(pocl),
        *at_least(pocl / ours, EACH_TARGET, agree),
        index_type,
        f"{error:.2g}",
        f"{tolerance:g}",
    )
    if not agree:
        table.failures.append(f"{name}: the results differ from PoCL's by {error:g}")
        return None
    return pocl / ours


def measure(harness: Harness) -> Table:
    known = sorted(path.stem for path in FOLDER.glob("*.mlir"))
    names = [name for name in known if harness.kernel_filter in name]
    if not names:
        raise BenchmarkError(
            f"'{harness.kernel_filter}' matches none of {', '.join(known)}"
        )

    table = Table(
        "Kernels",
        f"One launch and its wait, on resident buffers; median of "
        f"{harness.repetitions}. PoCL's time is the better of its kernel with int "
        "and with long indices. The error is the largest |ours - PoCL| / "
        "max(|PoCL|, mean |PoCL|) over all buffers.",
        [
            *("kernel", "size", "ours", "PoCL", "PoCL/ours", "target", "verdict"),
            *("PoCL index", "error", "tolerance"),
        ],
    )
    results = [measure_kernel(harness, name, table) for name in names]
    speedups = [speedup for speedup in results if speedup is not None]
    if speedups:
        mean = statistics.geometric_mean(speedups)
        # The target is for the whole set.
        whole = len(speedups) == len(known)
        cells = at_least(mean, MEAN_TARGET) if whole else [times(mean)]
        table.add("geometric mean", f"{len(speedups)} of {len(known)}", "", "", *cells)
    return table
