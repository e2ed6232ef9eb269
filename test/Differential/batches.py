"""Compiles and runs many programs as one, and shrinks one that fails."""

import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from programs import Program, make_program, simplifications

TIMEOUT = 900


@dataclass(frozen=True)
class Target:
    name: str
    # For disc-compile.
    flags: list[str]
    # The command that stands for disc-run.
    runner: list[str]


@dataclass(frozen=True)
class Failure:
    # Shrinking keeps to one kind, or it might end at another fault.
    kind: str
    details: str = ""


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
            f"  call @seed{program.recipe.seed}(%arena, %base{i})"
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
        *(*target.runner, f"{folder}/libprogram.so", "--device=cpu"),
        *(f"--input={folder}/input.npy", f"--output={folder}/actual.npy"),
    ]


def execute(what: str, command: list[str]) -> Failure | None:
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        return Failure(f"{what} did not end")
    if done.returncode == 0:
        return None
    return Failure(f"{what} failed", done.stderr.decode(errors="replace")[:1000])


def compare(program: Program, actual: bytes) -> Failure | None:
    if actual == program.after:
        return None
    pairs = enumerate(zip(actual, program.after, strict=True))
    wrong = [i for i, (got, expected) in pairs if got != expected]
    return Failure("wrong result", f"{len(wrong)} bytes differ, from byte {wrong[0]}")


def check(
    programs: list[Program], target: Target, folder: Path
) -> list[Failure | None]:
    """Returns what is wrong with each program."""
    write(programs, folder)
    failure = execute("disc-compile", compile_command(target, folder))
    failure = failure or execute("disc-run", run_command(target, folder))
    if failure and len(programs) == 1:
        return [failure]
    if failure:
        half = len(programs) // 2
        results = check(programs[:half], target, folder)
        results += check(programs[half:], target, folder)
        together = Failure(f"{failure.kind} on its batch only", failure.details)
        return results if any(results) else [together, *results[1:]]

    actual = (folder / "actual.npy").read_bytes()
    start, results = len(actual) - sum(len(p.after) for p in programs), []
    for program in programs:
        end = start + len(program.after)
        results.append(compare(program, actual[start:end]))
        start = end
    return results


def shrink(
    program: Program, failure: Failure, target: Target, folder: Path
) -> tuple[Program, Failure]:
    """Simplifies until no single step keeps the failure."""
    tried, position, has_shrunk = {program.source}, 0, False
    while True:
        recipes = list(simplifications(program))
        if position >= len(recipes):
            if not has_shrunk:
                return program, failure
            position, has_shrunk = 0, False
            continue
        smaller, found = make_program(recipes[position]), None
        if smaller.source not in tried:
            tried.add(smaller.source)
            (found,) = check([smaller], target, folder)
        if found and found.kind == failure.kind:
            # The next step moves up to this position.
            program, failure, has_shrunk = smaller, found, True
        else:
            position += 1
