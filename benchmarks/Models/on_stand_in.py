"""Times MiniLM on the stand-in driver and on the CPU, and prints a JSON record.

usage: on_stand_in.py REPETITIONS SHAPE...
"""

import json
import os
import statistics
import sys
import time

import disc_ral
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download


def main() -> None:
    os.environ["DISC_RAL_CUDA_DRIVER"] = "standin"
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    peer = onnxruntime.InferenceSession(path)
    names = [value.name for value in peer.get_inputs()]
    sides = {"cpu": disc_ral.from_onnx(path)}
    sides["cuda"] = sides["cpu"].recompile(device="cuda")
    figures = {}
    for shape in sys.argv[2:]:
        ids = np.random.default_rng(0).integers(
            30522, size=[*map(int, shape.split("x"))]
        )
        inputs = ids, np.ones_like(ids), ids % 2
        expected = peer.run(None, dict(zip(names, inputs, strict=True)))[0]
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        errors = []
        for name in [*sides] * int(sys.argv[1]):
            start = time.perf_counter()
            result = sides[name](*inputs)
            seconds[name].append(time.perf_counter() - start)
            errors.append(np.abs(result - expected).max() / np.abs(expected).max())
        figures[shape] = {name: statistics.median(seconds[name]) for name in sides}
        figures[shape]["error"] = float(np.max(errors))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
