"""Runs programs with `disc-run --device cuda`, on the stand-in driver."""

import os
import re
import subprocess
import sys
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


# For huge angles, libdevice's sine and cosine of an f32 multiply by pi / 2**64 in f64.
_IN_LIBDEVICE = rb"cvt.rn.f64.s64.*\n.*mul.*0d3BF921FB54442D19;\n.*cvt.rn.f32.f64"


def replay(program, folder, *inputs):
    """Runs a program with `OPTIONS` as one graph, and returns all its results.

    It must need no wait, no managed memory and no f64.
    """
    library = program.save(folder / "graph")
    folder, log = library.parent, library.with_suffix(".log")
    for number, array in enumerate(inputs):
        np.save(folder / f"input{number}.npy", array)
    subprocess.run(
        [sys.executable, Path(__file__).with_name("replay.py"), library, folder],
        env=os.environ | {"LD_LIBRARY_PATH": str(DRIVER), "DISC_RAL_STANDIN_LOG": log},
        check=True,
    )
    calls = log.read_text()
    assert "cuGraphLaunch" in calls
    assert "cuMemAllocManaged" not in calls
    code = re.sub(_IN_LIBDEVICE, b"", library.read_bytes())
    assert b".visible .entry" in code
    assert re.findall(rb"[\w.]+\.f64", code) == []
    count = len([*folder.glob("result*.npy")])
    return [np.load(folder / f"result{number}.npy") for number in range(count)]


def replay_again(program, folder, *inputs):
    """The same for any program, which it compiles again."""
    require()
    return replay(program.recompile(**OPTIONS), folder, *inputs)
