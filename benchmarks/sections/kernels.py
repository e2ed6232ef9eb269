"""Classic kernels, beside their twins on PoCL and vectorised by hand."""

import statistics

from .harness import SOURCES, BenchmarkError, Harness
from .table import Table, at_least, at_most, duration, times

FOLDER = SOURCES / "Kernels"
EACH_TARGET = 1.5
MEAN_TARGET = 6
HAND_TARGET = 2


def measure_kernel(
    harness: Harness, name: str, table: Table
) -> tuple[float, float] | None:
    """Adds the kernel's row. Returns its two ratios, unless it failed."""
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
    hand, tolerance = float(record["hand"]), float(record["tolerance"])
    error = max(float(record["error"]), float(record["hand_error"]))
    agree = error <= tolerance
    table.add(
        name,
        record["size"],
        duration(ours),
        duration(pocl),
        *at_least(pocl / ours, EACH_TARGET, agree),
        duration(hand),
        *at_most(ours / hand, HAND_TARGET, agree),
        index_type,
        f"{error:.2g}",
        f"{tolerance:g}",
    )
    if not agree:
        table.failures.append(
            f"{name}: against PoCL's results, ours differ by {record['error']}, "
            f"and the hand-vectorised ones by {record['hand_error']}"
        )
        return None
    table.speedups[f"{name}, PoCL"] = pocl / ours
    return pocl / ours, ours / hand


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
        "and with long indices. Hand is the same blocks and algorithm in C++ vectors. "
        "The error is the largest |x - PoCL| / max(|PoCL|, mean |PoCL|) over our "
        "buffers and its.",
        [
            *("kernel", "size", "ours", "PoCL", "PoCL/ours", "target", "verdict"),
            *("hand", "ours/hand", "target", "verdict"),
            *("PoCL index", "error", "tolerance"),
        ],
    )
    results = [measure_kernel(harness, name, table) for name in names]
    ratios = [pair for pair in results if pair is not None]
    if ratios:
        mean, gap = map(statistics.geometric_mean, zip(*ratios, strict=True))
        # The target is for the whole set.
        whole = len(ratios) == len(known)
        cells = at_least(mean, MEAN_TARGET) if whole else [times(mean), "", ""]
        count = f"{len(ratios)} of {len(known)}"
        table.add("geometric mean", count, "", "", *cells, "", times(gap))
    return table
