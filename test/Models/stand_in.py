"""Runs programs with `disc-run --device cuda`, on the stand-in driver."""

import os
import subprocess
from pathlib import Path

import disc_ral
import numpy as np
import pytest

RUNNER = Path(disc_ral.__file__).parent / "bin/disc-run"
DRIVER = Path(os.environ.get("DISC_RAL_STANDIN", "absent"))
# The stand-in cannot run the kernels inside cuBLAS and cuDNN.
OPTIONS = {"device": "cuda", "flags": ["--vendor-libraries=none"]}


def run(program, folder, *inputs):
    """Returns the first result of a program that was compiled with `OPTIONS`."""
    command = [RUNNER, program.save(folder / "cuda"), "--device=cuda"]
    for number, array in enumerate(inputs):
        np.save(folder / f"input{number}.npy", array)
        command.append(f"--input={folder}/input{number}.npy")
    subprocess.run(
        [*command, f"--output={folder}/result.npy"],
        env={**os.environ, "LD_LIBRARY_PATH": str(DRIVER)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return np.load(folder / "result.npy")


def require():
    if not DRIVER.is_dir() and not os.environ.get("CI"):
        pytest.skip("no CUDA toolkit")


def run_again(program, folder, *inputs):
    """The same for any program, which it compiles again."""
    require()
    return run(program.recompile(**OPTIONS), folder, *inputs)
