"""Compiles cases, and writes the plan that disc-ral-gpu-benchmark runs.

Gpu/Plan.h describes a plan's lines.
"""

import hashlib
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .case import Case, label
from .linalg import Tensor

PEER = "CUDA-C++"


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class Compiler:
    """Keeps each bundle in `folder`, so that cases which differ in sizes share it."""

    program: Path
    folder: Path
    flags: Sequence[str] = ()

    def compile(self, case: Case, *flags: str) -> Path:
        """In a flag, `$NAME` stands for the bundle's name."""
        source = case.function.text(case.results).encode()
        flags = (*self.flags, *flags, *["--tf32"] * case.tf32)
        digest = hashlib.sha256(source + repr(flags).encode()).hexdigest()
        name = f"{case.family}-{digest[:8]}"
        bundle = self.folder / f"lib{name}.so"
        if bundle.exists():
            return bundle
        command = [str(self.program), "-", "-o", ".", "--name", name]
        process = subprocess.run(
            [*command, *(flag.replace("$NAME", name) for flag in flags)],
            input=source,
            cwd=self.folder,
            stderr=subprocess.PIPE,
            check=False,
        )
        if process.returncode != 0:
            raise CompileError(process.stderr.decode()[:1000])
        for unused in (f"{name}.o", f"{name}.h"):
            (self.folder / unused).unlink()
        return bundle


def describe(case: Case, folder: Path) -> list[str]:
    """The lines for a case's buffers and for its peer, which is its first side."""

    def buffer(x: Tensor) -> str:
        return f"{x.element} {label(*x.shape) or '-'}"

    lines = [f"case {case.name} {case.tolerance}"]
    for x, bound in zip(case.function.inputs, case.function.bounds, strict=True):
        lines.append(f"input {buffer(x)} {bound}")
    for x, data in case.constants.items():
        name = f"{hashlib.sha256(data).hexdigest()[:8]}.bin"
        (folder / name).write_bytes(data)
        lines.append(f"constant {buffer(x)} {name}")
    lines += [f"result {buffer(x)}" for x in case.results]
    lines += [f"scratch {buffer(x)}" for x in case.scratch]
    if case.peer:
        lines.append(f"side {PEER} kernels")
    for launch in case.peer:
        words = [launch.kernel, *[*launch.grid, 1, 1][:3], launch.threads]
        for argument in launch.arguments:
            if isinstance(argument, Tensor):
                words.append(f"@{[*case.tensors, *case.scratch].index(argument)}")
            else:
                words.append("null" if argument is None else argument)
        lines.append(" ".join(["launch", *map(str, words)]))
    return lines
