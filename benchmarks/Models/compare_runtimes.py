"""Times one model on every side, the sides taking turns, and prints JSON.

usage: compare_runtimes.py FOLDER MODEL THREADS REPETITIONS SHAPE...

The exports and IREE's compilation stay in FOLDER, with its time, for later runs.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

SIDE = [sys.executable, str(Path(__file__).with_name("side.py"))]
SIDES = ("pytorch", "ours", "onednn", "onnxruntime", "iree")
# ONNX Runtime's and PyTorch's threads spin for a while after a call.
PAUSE = 0.15


def prepare(side: str, model: str, folder: Path) -> float | None:
    record = folder / f"{side}.seconds"
    if side in ("ours", "onednn") or not record.exists():
        command = [*SIDE, "prepare", side, model, str(folder)]
        process = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if process.returncode != 0:
            return None
        record.write_bytes(process.stdout)
    return float(record.read_text())


def ask(server: "subprocess.Popen[str]", request: str) -> float | None:
    assert server.stdin and server.stdout
    if server.poll() is not None:
        return None
    print(request, file=server.stdin, flush=True)
    line = server.stdout.readline()
    if not line:
        server.wait()
    return float(line) if line else None


def race(
    figures: dict[str, Any], settings: list[str], repetitions: int, shapes: list[str]
) -> None:
    """Adds each side's times and errors. `settings` are those of a server."""
    folder = Path(settings[1])
    servers = {
        side: subprocess.Popen(
            [*SIDE, "serve", side, *settings],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for side in figures
    }
    # Each has loaded before any is timed.
    for server in servers.values():
        ask(server, "memory")
    for shape in shapes:
        samples: dict[str, list[float]] = {side: [] for side in servers}
        for side, server in servers.items():
            time.sleep(PAUSE)
            figures[side]["first"] = ask(server, f"save {shape} {folder / side}.npy")
        for _ in range(repetitions):
            for side, server in servers.items():
                time.sleep(PAUSE)
                if seconds := ask(server, f"time {shape}"):
                    samples[side].append(seconds)
        if not samples.get("pytorch"):
            sys.exit("PyTorch did not run, so there is nothing to compare with")
        expected = np.load(folder / "pytorch.npy")
        for side in filter(samples.get, servers):
            error = np.abs(np.load(folder / f"{side}.npy") - expected).max()
            figures[side]["error"][shape] = float(error / np.abs(expected).max())
            figures[side]["seconds"][shape] = statistics.median(samples[side])
    for side, server in servers.items():
        figures[side]["memory"] = ask(server, "memory")
        figures[side]["backend"] = ask(server, "backend")
        server.communicate()


def main() -> None:
    place, model, threads, repetitions, *shapes = sys.argv[1:]
    folder = Path(place)
    folder.mkdir(parents=True, exist_ok=True)
    prepare("linalg", model, folder)
    figures: dict[str, Any] = {
        side: {"compile": seconds, "seconds": {}, "error": {}}
        for side in SIDES
        if (seconds := prepare(side, model, folder)) is not None
    }
    race(figures, [model, place, threads], int(repetitions), shapes)
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
