"""Our backend of `torch.compile`, beside Inductor."""

from typing import Any

from .harness import Harness
from .models import MODELS, TOLERANCE, run_script
from .table import Table, at_most, duration

# Nothing was tuned on these.
UNSEEN = [
    ("all-MiniLM-L6-v2", "1x4"),
    ("distilgpt2", "1x64"),
    ("dinov2-small", "1"),
    ("convnext-tiny", "1"),
]
# The model, its input, and whether its shapes are dynamic.
CASES = [
    *((model, shape, False) for model, shapes in MODELS.items() for shape in shapes),
    *((model, shapes[-1], True) for model, shapes in MODELS.items()),
    *((model, shape, False) for model, shape in UNSEEN),
]
QUICK_CASES = [("all-MiniLM-L6-v2", "2x7", False)]
MEASURES = {"first": "first call", "backend": "in the backend"}


def add_rows(table: Table, what: str, shape: str, figures: dict[str, Any]) -> None:
    eager, ours, *peers = figures
    own = figures[ours]["seconds"].get(shape)
    if own is None or not figures[ours]["error"][shape] <= TOLERANCE:
        table.failures.append(f"backend: we fail, or are wrong, on {what}")
        return
    for side in (*peers, eager):
        name = side.removeprefix("backend-")
        if (peer := figures[side]["seconds"].get(shape)) is None:
            table.add(what, name, duration(own), "failed")
            continue
        table.add(what, name, duration(own), duration(peer), *at_most(own / peer, 1))
    for side in peers:
        for key, title in MEASURES.items():
            if peer := figures[side][key]:
                own = figures[ours][key]
                cells = duration(own), duration(peer), *at_most(own / peer, 0.333)
                table.add(f"{what}, {title}", side.removeprefix("backend-"), *cells)


def measure(harness: Harness) -> Table:
    table = Table(
        "torch.compile",
        "A forward pass in f32 without gradients. Each side has a process, and they "
        f"take turns; median of {harness.repetitions}. A frozen Inductor packs the "
        "weights, and so misses a later change to them. The first call compiles, with "
        "an empty cache, and its time is by the clock. Most of what it spends outside "
        "the backend is Dynamo's tracing, which is the same for every backend.",
        ["what", "peer", "ours", "peer's", "ours/peer", "target", "verdict"],
    )
    for model, shape, is_dynamic in QUICK_CASES if harness.quick else CASES:
        what = f"{model} {shape}" + " dynamic" * is_dynamic
        if harness.kernel_filter not in what:
            continue
        sides = ["disc_ral", "inductor", *["inductor-frozen"] * (not is_dynamic)]
        sides = [f"backend-{side}" + "-dynamic" * is_dynamic for side in sides]
        warm = harness.programs / "inductor"
        settings = warm, model, harness.threads, harness.repetitions, shape
        figures = run_script(harness, "compare_backends.py", *settings, *sides)
        add_rows(table, what, shape, figures)
    return table
