"""A model's PTX on the stand-in driver, beside its kernels for the CPU."""

from .harness import Harness
from .models import TOLERANCE, run_script
from .table import Table, duration, times, verdict

MAX_SECONDS = {"1x32": 60}


def measure(harness: Harness) -> Table:
    shapes = ["2x7"] if harness.quick else ["1x4", "1x32", "8x77"]
    figures = run_script(harness, "on_stand_in.py", harness.repetitions, *shapes)
    table = Table(
        "The stand-in driver",
        "A forward pass of all-MiniLM-L6-v2, called from Python, the sides taking "
        f"turns on every core; median of {harness.repetitions}. Both must be within "
        f"{TOLERANCE:g} of ONNX Runtime's output, relative to its largest value.",
        ["input", "stand-in", "CPU device", "ratio", "target", "verdict"],
    )
    for shape, row in figures.items():
        agrees = row["error"] <= TOLERANCE
        if not agrees:
            table.failures.append(f"standin: {shape} is {row['error']:.1e} off")
        cells = [duration(row["cuda"]), duration(row["cpu"])]
        cells.append(times(row["cuda"] / row["cpu"]))
        if most := MAX_SECONDS.get(shape):
            cells += [f"<= {most} s", verdict(row["cuda"] <= most, agrees)]
        table.add(shape, *cells)
    return table
