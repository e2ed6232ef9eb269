"""oneDNN, in a process that has loaded NumPy's C++ library first."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import disc_ral
import numpy as np
import pytest
from support import HERE, floats

HANDLER = Path(disc_ral.__file__).parent / "lib" / "libdisc_ral_onednn.so"


@pytest.mark.skipif(
    not HANDLER.exists() and not os.environ.get("CI"), reason="built without oneDNN"
)
def test_onednn_serves_several_threads():
    source = HERE.parent / "Handlers" / "Inputs" / "product.mlir"
    program = disc_ral.compile(source, flags=["--vendor-libraries=onednn"])
    assert "ral_onednn_matmul" in program.code("llvm")

    def multiply(size):
        matrix = floats(size, size) % 5
        np.testing.assert_array_equal(program(matrix, matrix), matrix @ matrix)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(multiply, range(1, 200, 9)))
