"""The builders of our ops, with torch-mlir's copy of MLIR's bindings."""

import subprocess
import sys
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "Python" / "dialect_cases.py"


def test_builders_with_its_bindings():
    subprocess.run([sys.executable, CASES, "torch_mlir"], check=True, timeout=120)
