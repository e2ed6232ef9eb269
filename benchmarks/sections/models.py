"""Whole models, beside ONNX Runtime, IREE and eager PyTorch."""

import json
import subprocess
from typing import Any

from .harness import SOURCES, BenchmarkError, Harness
from .table import Table, at_most, duration

# The batch, and for text the length.
MODELS = {
    "resnet-50": ["1", "8"],
    "all-MiniLM-L6-v2": ["1x128", "8x77"],
    "SmolLM2-135M-Instruct": ["1x16", "1x128"],
}
QUICK_MODELS = {"all-MiniLM-L6-v2": ["2x7"]}
PEERS = {
    "onnxruntime": "ONNX Runtime",
    "iree": "IREE",
    "pytorch": "PyTorch",
    "onednn": "ours with oneDNN",
}
TOLERANCE = 1e-4


def run_script(harness: Harness, name: str, *arguments: object) -> dict[str, Any]:
    """Runs a script of Models/ beside the frameworks, and reads what it prints."""
    python = [SOURCES.parent / "test/Models/run.sh", harness.build, "with-peers"]
    process = subprocess.run(
        [*map(str, (*python, SOURCES / "Models" / name, *arguments))],
        stdout=subprocess.PIPE,
        check=False,
    )
    if process.returncode != 0:
        raise BenchmarkError(f"{name} ended with status {process.returncode}")
    figures: dict[str, Any] = json.loads(process.stdout)
    return figures


def add_rows(
    table: Table, model: str, shapes: list[str], figures: dict[str, Any]
) -> None:
    ours = figures.get("ours")
    if not ours or len(ours["seconds"]) < len(shapes):
        table.failures.append(f"models: we cannot run {model}")
        return
    for shape in shapes:
        for side in ("ours", "onednn"):
            error = figures.get(side, {"error": {}})["error"].get(shape, 0)
            if not error <= TOLERANCE:
                table.failures.append(f"models: {side} is {error:.1e} off on {model}")
        for side, name in PEERS.items():
            what, own = f"{model} {shape}", ours["seconds"][shape]
            peer = figures.get(side, {"seconds": {}})["seconds"].get(shape)
            if peer is None:
                table.add(what, name, duration(own), "failed")
                continue
            target = 1.1 if side == "onnxruntime" else 1
            error = figures[side]["error"][shape]
            cells = at_most(own / peer, target, ours["error"][shape] <= TOLERANCE)
            if side == "onnxruntime":
                table.speedups[f"{what}, {name}"] = peer / own
            # A peer's fault is shown, and is not ours to fail on.
            if not error <= TOLERANCE:
                name += f" ({error:.0e} off)"
            table.add(what, name, duration(own), duration(peer), *cells)
    if "iree" in figures:
        own, peer = ours["compile"], figures["iree"]["compile"]
        cells = [duration(own), duration(peer), *at_most(own / peer, 1)]
        table.add(f"{model} compile", "IREE", *cells)
    if peer := figures.get("onnxruntime", {}).get("memory"):
        own = ours["memory"]
        cells = [f"{own / 1e6:.0f} MB", f"{peer / 1e6:.0f} MB", *at_most(own / peer, 1)]
        table.add(f"{model} memory", "ONNX Runtime", *cells)


def measure(harness: Harness) -> Table:
    table = Table(
        "Models",
        "A forward pass in f32, called from Python, with one compilation for all "
        "shapes. Each side has a process, and they take turns; median of "
        f"{harness.repetitions}. Our output must be within {TOLERANCE:g} of "
        "PyTorch's, relative to its largest value. Both compilers start from the same "
        "linalg, but for MiniLM, whose ONNX file each imports itself. "
        "IREE's has the host's CPU, O3 and data tiling, and its module and "
        "time are kept from the first run. Compile "
        "times are CPU times. Memory is the process's peak resident set after loading.",
        ["what", "peer", "ours", "peer's", "ours/peer", "target", "verdict"],
    )
    for model, shapes in (QUICK_MODELS if harness.quick else MODELS).items():
        folder = harness.programs / "models" / model
        settings = folder, model, harness.threads, harness.repetitions
        figures = run_script(harness, "compare_runtimes.py", *settings, *shapes)
        add_rows(table, model, shapes, figures)
    times = run_script(harness, "load_onnx.py", min(harness.repetitions, 3))
    cells = duration(times["cached"]), duration(times["cold"])
    table.add("all-MiniLM-L6-v2 from_onnx, cached", "ours, not cached", *cells)
    return table
