"""Times one model under each backend of `torch.compile`, and prints JSON.

usage: compare_backends.py FOLDER MODEL THREADS REPETITIONS SHAPE SIDE...

Each side starts with an empty cache, but for what Inductor keeps about the machine,
which is made once and stays in FOLDER.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from compare_runtimes import race

# Inductor tries the C++ compiler's instruction sets, and precompiles its header.
WARM_UP = "import torch; torch.compile(lambda x: x.sin() + 1)(torch.ones(1 << 20))"


def main() -> None:
    warm, model, threads, repetitions, shape, *sides = sys.argv[1:]
    if not Path(warm).exists():
        settings = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": warm}
        subprocess.run([sys.executable, "-c", WARM_UP], env=settings, check=True)
    figures: dict[str, Any] = {
        side: {"seconds": {}, "error": {}} for side in ("pytorch", *sides)
    }
    with tempfile.TemporaryDirectory() as folder:
        for side in sides:
            shutil.copytree(warm, Path(folder, side))
        race(figures, [model, folder, threads], int(repetitions), [shape])
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
