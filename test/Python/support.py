"""What the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent.parent / "docs"
ARRAYS = HERE / "Inputs" / "arrays.mlir"
FUNCTIONS = HERE / "Inputs" / "functions.mlir"
PRINTS = HERE / "Inputs" / "prints.mlir"
RESULTS = HERE / "Inputs" / "results.mlir"


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape).copy()


def constant(value):
    return f"""func.func @main() -> i32 {{
      %c = arith.constant {value} : i32
      return %c : i32
    }}"""


def run(*command, status=0, cwd=None, **environment):
    """Returns what the command printed."""
    process = subprocess.run(
        [*map(str, command)],
        env={**os.environ, **{k: str(v) for k, v in environment.items()}},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    assert process.returncode == status, process.stdout
    return process.stdout


def run_python(code, *arguments, **options):
    return run(sys.executable, "-c", code, *arguments, **options)


class Shared:
    """Shows an array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
