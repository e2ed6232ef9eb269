"""The smallest launch, beside PoCL's."""

from .harness import SOURCES, Harness
from .table import Table, at_least, duration, times

TARGET = 50


def measure(harness: Harness) -> Table:
    launches = 100 if harness.quick else 1000
    (record,) = harness.run_with_pocl(
        "launch", sources=SOURCES / "Launch", launches=launches
    )
    table = Table(
        "Launch",
        "One block of one thread increments a counter. Single: a whole "
        "disc_ral_execution_run of an entry that launches once, against "
        "clEnqueueNDRangeKernel and clFinish. Back to back: one run of an entry that "
        f"launches {launches} times, against as many enqueues and one clFinish. Time "
        f"per launch over {launches} launches; median of {harness.repetitions}.",
        ["launch", "ours", "PoCL", "PoCL/ours", "target", "verdict"],
    )
    agree = record["ours_count"] == record["pocl_count"] == record["expected_count"]
    if not agree:
        table.failures.append(
            f"launch: of {record['expected_count']} launches, we counted "
            f"{record['ours_count']} and PoCL {record['pocl_count']}"
        )

    ours, pocl = float(record["ours_single"]), float(record["pocl_single"])
    table.add(
        "single", duration(ours), duration(pocl), *at_least(pocl / ours, TARGET, agree)
    )
    ours, pocl = float(record["ours_batched"]), float(record["pocl_batched"])
    table.add("back to back", duration(ours), duration(pocl), times(pocl / ours))
    return table
