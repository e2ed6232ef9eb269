"""Compiles and runs many programs as one, and shrinks one that fails."""

import os
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

TIMEOUT = 900


@dataclass(frozen=True)
class Program:
    """What every kind of generator makes."""

    seed: int
    # Defines @seed<seed>(%arena: memref<?xi8>, %base: index), whose part of the
    # arena starts at %base. Its other symbols have the seed in their names too.
    source: str
    # That part, before the run and as the oracle leaves it.
    before: bytes
    after: bytes

    def find_difference(self, actual: bytes) -> str | None:
        pairs = enumerate(zip(actual, self.after, strict=True))
        wrong = [i for i, (got, expected) in pairs if got != expected]
        return f"{len(wrong)} bytes differ, from byte {wrong[0]}" if wrong else None

    def simplifications(self) -> list[Callable[[], "Program"]]:
        """Each makes a program that is one step smaller, the larger steps first."""
        return []


@dataclass(frozen=True)
class Target:
    name: str
    # For disc-compile.
    flags: list[str]
    # The command that stands for disc-run.
    runner: list[str]
    device: str = "cpu"
    # A bundle runs once with each set of variables.
    environments: list[dict[str, str]] = field(default_factory=lambda: [{}])


@dataclass(frozen=True)
class Failure:
    # Shrinking keeps to one kind, or it might end at another fault.
    kind: str
    details: str = ""
    environment: dict[str, str] = field(default_factory=dict)


def npy_of(data: bytes) -> bytes:
    header = f"{{'descr': '|i1', 'fortran_order': False, 'shape': ({len(data)},), }}"
    header = header.ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def write(programs: list[Program], folder: Path) -> None:
    """Writes program.mlir, input.npy and expected.npy."""
    lines, base = ["func.func @main(%arena: memref<?xi8>) -> memref<?xi8> {"], 0
    for i, program in enumerate(programs):
        lines += [
            f"  %base{i} = arith.constant {base} : index",
            f"  call @seed{program.seed}(%arena, %base{i})"
            " : (memref<?xi8>, index) -> ()",
        ]
        base += len(program.before)
    lines += ["  return %arena : memref<?xi8>", "}\n"]
    folder.mkdir(parents=True, exist_ok=True)
    sources = [program.source for program in programs]
    (folder / "program.mlir").write_text("\n".join(sources + lines))
    (folder / "input.npy").write_bytes(npy_of(b"".join(p.before for p in programs)))
    (folder / "expected.npy").write_bytes(npy_of(b"".join(p.after for p in programs)))


def compile_command(target: Target, folder: Path) -> list[str]:
    return ["disc-compile", f"{folder}/program.mlir", "-o", f"{folder}", *target.flags]


def run_command(target: Target, folder: Path) -> list[str]:
    return [
        *(*target.runner, f"{folder}/libprogram.so", f"--device={target.device}"),
        *(f"--input={folder}/input.npy", f"--output={folder}/actual.npy"),
    ]


def execute(what: str, command: list[str], variables: dict[str, str]) -> Failure | None:
    try:
        done = subprocess.run(
            command, capture_output=True, timeout=TIMEOUT, env=os.environ | variables
        )
    except subprocess.TimeoutExpired:
        return Failure(f"{what} did not end", "", variables)
    if done.returncode == 0:
        return None
    details = done.stderr.decode(errors="replace")[:1000]
    return Failure(f"{what} failed", details, variables)


def compare(
    program: Program, actual: bytes, variables: dict[str, str]
) -> Failure | None:
    if actual == program.after:
        return None
    details = program.find_difference(actual)
    return Failure("wrong result", details, variables) if details else None


def check_halves(
    programs: list[Program], failure: Failure, target: Target, folder: Path
) -> list[Failure | None]:
    """Finds the programs that made a whole batch fail."""
    if len(programs) == 1:
        return [failure]
    half = len(programs) // 2
    results = check(programs[:half], target, folder)
    results += check(programs[half:], target, folder)
    together = replace(failure, kind=f"{failure.kind} on its batch only")
    return results if any(results) else [together, *results[1:]]


def check(
    programs: list[Program], target: Target, folder: Path
) -> list[Failure | None]:
    """Returns what is wrong with each program."""
    write(programs, folder)
    if failure := execute("disc-compile", compile_command(target, folder), {}):
        return check_halves(programs, failure, target, folder)
    results: list[Failure | None] = [None] * len(programs)
    for variables in target.environments:
        if failure := execute("disc-run", run_command(target, folder), variables):
            return check_halves(programs, failure, target, folder)
        actual = (folder / "actual.npy").read_bytes()
        start = len(actual) - sum(len(p.after) for p in programs)
        for i, program in enumerate(programs):
            end = start + len(program.after)
            results[i] = results[i] or compare(program, actual[start:end], variables)
            start = end
    return results


def pack(programs: list[Program], target: Target, root: Path) -> Failure | None:
    """Adds a batch to a folder in the form of the conformance suite's."""
    name = f"seeds{programs[0].seed}-{programs[-1].seed}-{target.name}"
    data = f"programs/{name}"
    folder = root / data
    write(programs, folder)
    if failure := execute("disc-compile", compile_command(target, folder), {}):
        return failure
    (root / "bundles").mkdir(exist_ok=True)
    (folder / "libprogram.so").replace(root / "bundles" / f"{name}.so")
    for file in folder.glob("program.*"):
        file.unlink()

    lines = [
        f"// DEVICE: {target.device}",
        f"// CASE: --input {data}/input.npy",
        f"// SAME: {data}/expected.npy",
    ]
    start = len(npy_of(b"")) + 1
    for program in programs:
        lines.append(f"// Seed {program.seed} starts at byte {start}.")
        start += len(program.after)
    (root / f"{data}.cases").write_text("\n".join(lines) + "\n")
    return None


def shrink(
    program: Program, failure: Failure, target: Target, folder: Path
) -> tuple[Program, Failure]:
    """Simplifies until no single step keeps the failure."""
    tried, position, has_shrunk = {program.source}, 0, False
    while True:
        steps = program.simplifications()
        if position >= len(steps):
            if not has_shrunk:
                return program, failure
            position, has_shrunk = 0, False
            continue
        smaller, found = steps[position](), None
        if smaller.source not in tried:
            tried.add(smaller.source)
            (found,) = check([smaller], target, folder)
        if found and found.kind == failure.kind:
            # The next step moves up to this position.
            program, failure, has_shrunk = smaller, found, True
        else:
            position += 1
