"""Prints as JSON the seconds of from_onnx on MiniLM: cold, and from the cache.

usage: load_onnx.py REPETITIONS

Each time is that of a new process, from its call of from_onnx to the return.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile

from huggingface_hub import hf_hub_download

TIMED = """
import sys, time, disc_ral
start = time.perf_counter()
disc_ral.from_onnx(sys.argv[1])
print(time.perf_counter() - start)
"""


def main() -> None:
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    times: dict[str, list[float]] = {"cold": [], "cached": []}
    for _ in range(int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as cache:
            variables = {"DISC_RAL_CACHE_DIR": cache, "DISC_RAL_CACHE_SIZE": "1G"}
            for seconds in times.values():
                command = [sys.executable, "-c", TIMED, path]
                printed = subprocess.check_output(command, env=os.environ | variables)
                seconds.append(float(printed))
    print(json.dumps({key: statistics.median(each) for key, each in times.items()}))


if __name__ == "__main__":
    main()
