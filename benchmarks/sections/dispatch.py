"""A call of a handler, beside a call through a function pointer."""

from .harness import Harness
from .table import Table, at_most, duration, verdict

TARGET = 2.5


def measure(harness: Harness) -> Table:
    calls = 100_000 if harness.quick else 10_000_000
    table = Table(
        "Dispatch",
        "A bundle's loop calls a handler that is registered by its C++ type, against "
        "a C++ loop that calls the same function, 3 * x + 1, through an opaque "
        "pointer. A chained call takes the result of the one before. Time per call "
        f"over {calls} calls; median of {harness.repetitions}.",
        ["calls", "ours", "pointer", "ours/pointer", "target", "verdict"],
    )
    allocations = 0
    for record in harness.run("dispatch", calls=calls):
        ours, peer = float(record["ours"]), float(record["peer"])
        agree = record["ours_result"] == record["peer_result"]
        table.add(
            record["loop"],
            duration(ours),
            duration(peer),
            *at_most(ours / peer, TARGET, agree),
        )
        if not agree:
            table.failures.append(
                f"dispatch: the {record['loop']} loop gave {record['ours_result']}, "
                f"not {record['peer_result']}"
            )
        allocations += int(record["allocations"])
    table.add(
        "heap allocations", str(allocations), "", "", "0", verdict(allocations == 0)
    )
    return table
