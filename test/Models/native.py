"""Uses saved bundles as a C++ program and as a developer would."""

import shlex
import subprocess
import sys
from pathlib import Path

import disc_ral
import numpy as np

COMPILER = Path(disc_ral.__file__).parent / "bin/disc-compile"


def classify(program, images, folder):
    library = program.save(folder)
    flags = subprocess.check_output(
        [sys.executable, "-m", "disc_ral", "--cflags", "--libs"], text=True
    )
    source, main = Path(__file__).parent / "Inputs/classify.cpp", folder / "main"
    subprocess.run(["c++", source, "-o", main, *shlex.split(flags)], check=True)
    command = [main, library, str(len(images)), str(images.shape[-1])]
    logits = subprocess.check_output(command, input=images.tobytes())
    return np.frombuffer(logits, np.float32).reshape(len(images), -1)


def compile_each_alone(reproducers, folder):
    files = sorted(reproducers.glob("*.mlir"))
    assert files
    for file in files:
        subprocess.run([COMPILER, file, "-o", folder, "--name", "alone"], check=True)
