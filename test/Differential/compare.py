"""Checks disc-run against the oracle on random kernels."""

import argparse
import itertools
import math
import pathlib
import random
import shlex
import subprocess
import sys
import tempfile

from kernels import (
    COUNTERS,
    INPUT_SIZE,
    OUTPUTS,
    PRIVATE,
    PRIVATE_SIZE,
    SHARED,
    KernelGenerator,
    Scope,
    Thread,
    input_at,
    run,
)
from oracle import run_block

BLOCKS = [
    (1, 1, 1),
    (1, 1, 1),
    (5, 1, 1),
    (32, 1, 1),
    (45, 1, 1),
    (96, 1, 1),
    (16, 4, 1),
    (32, 2, 1),
    (3, 33, 1),
    (7, 3, 3),
    (1, 8, 8),
]
GRIDS = [(1, 1, 1), (3, 1, 1), (2, 1, 2)]
IDS = ["%tx", "%ty", "%tz", "%bx", "%by", "%bz"]


def make_program(seed: int, strict: bool) -> tuple[str, list[str], list[list[int]]]:
    """Returns the source, its inputs and its expected results."""
    rng = random.Random(seed)
    block = rng.choice(BLOCKS)
    grid = rng.choice([(70, 1, 1), (2, 37, 1)] if block == (1, 1, 1) else GRIDS)
    threads, total = math.prod(block), math.prod(block) * math.prod(grid)
    by_thread = rng.random() < 0.3
    shape = f"{total}x{OUTPUTS}" if by_thread else f"{OUTPUTS}x{total}"
    output = f"memref<{shape}xi32>"
    place = "%output[%id, {}]" if by_thread else "%output[{}, %id]"

    generator = KernelGenerator(rng, threads, f"{place} : {output}", strict)
    uniform = ["%n", "%bx32", "%by32", "%bz32"]
    scope = Scope([*uniform, "%tz32", "%ty32", "%tx32", "%thread", "%global"], uniform)
    generator.block(scope, may_exit=True)

    n = rng.choice([1, 10, 50, 200])
    rows: list[list[int]] = []
    counters = [0] * COUNTERS
    for bz, by, bx in itertools.product(*map(range, reversed(grid))):
        shared, members = [0] * threads, []
        positions = itertools.product(*map(range, reversed(block)))
        for thread, (tz, ty, tx) in enumerate(positions):
            ids = zip(IDS, (tx, ty, tz, bx, by, bz), strict=True)
            values = {f"{name}32": value for name, value in ids}
            values |= {"%n": n, "%thread": thread, "%global": len(rows) + thread}
            members.append(Thread(values, shared, counters))
        run_block([run(scope.steps, member) for member in members])
        rows += [member.outputs for member in members]
    ordered = rows if by_thread else zip(*rows, strict=True)

    # Each size is a constant, or is known only at run time.
    sizes = [
        f"%size{i} = arith.constant {size} : index"
        if rng.random() < 0.8
        else f"%size{i} = arith.index_cast %extent{i} : i32 to index"
        for i, size in enumerate(grid + block)
    ]
    workgroup = SHARED.format(threads)
    lines = [
        f'memref.global "private" constant @input : memref<{INPUT_SIZE}xi32> =',
        f"dense<{[input_at(i) for i in range(INPUT_SIZE)]}>",
        f"func.func @main(%n: i32, {', '.join(f'%extent{i}: i32' for i in range(6))})",
        f"-> ({output}, memref<{COUNTERS}xi32>) {{",
        *sizes,
        "%zero = arith.constant 0 : i32",
        f"%input = memref.get_global @input : memref<{INPUT_SIZE}xi32>",
        f"%output = memref.alloc() : {output}",
        f"%counters = memref.alloc() : memref<{COUNTERS}xi32>",
        f"linalg.fill ins(%zero : i32) outs(%output : {output})",
        f"linalg.fill ins(%zero : i32) outs(%counters : memref<{COUNTERS}xi32>)",
        "gpu.launch",
        "blocks(%bx, %by, %bz) in (%gx = %size0, %gy = %size1, %gz = %size2)",
        "threads(%tx, %ty, %tz) in (%sx = %size3, %sy = %size4, %sz = %size5)",
        f"workgroup(%shared : {workgroup}) private(%private : {PRIVATE}) {{",
        *(f"%c{k} = arith.constant {k} : index" for k in range(OUTPUTS)),
        "%mixer = arith.constant 31 : i32",
        "%warp_size = arith.constant 32 : i32",
        *(f"{name}32 = arith.index_cast {name} : index to i32" for name in IDS),
        "%position = affine.apply affine_map<(x, y, z)[w, h] -> ((z * h + y) * w + x)>",
        "(%tx, %ty, %tz)[%sx, %sy]",
        "%id = affine.apply affine_map<(x, y, z, t)[w, h] ->",
        f"(((z * h + y) * w + x) * {threads} + t)>(%bx, %by, %bz, %position)[%gx, %gy]",
        "%thread = arith.index_cast %position : index to i32",
        "%global = arith.index_cast %id : index to i32",
        *(
            f"memref.store %zero, %private[%c{k}] : {PRIVATE}"
            for k in range(PRIVATE_SIZE)
        ),
        f"memref.store %zero, %shared[%position] : {workgroup}",
        *generator.lines,
        "gpu.terminator",
        "}",
        f"return %output, %counters : {output}, memref<{COUNTERS}xi32>",
        "}",
    ]
    inputs = [f"i32={value}" for value in (n, *grid, *block)]
    return "\n".join(lines) + "\n", inputs, [[v for r in ordered for v in r], counters]


def check(
    seed: int, folder: pathlib.Path, flags: list[str], runner: list[str]
) -> str | None:
    """Returns what is wrong with the program of `seed`, if anything."""
    source, inputs, expected = make_program(seed, strict="--checked" in flags)
    path = folder / f"seed{seed}.mlir"
    path.write_text(source)
    arguments = [word for value in inputs for word in ("--input", value)]
    for command in (
        ["disc-compile", path, "-o", folder, "--name", "program", *flags],
        [*runner, folder / "libprogram.so", "--device", "cpu", *arguments],
    ):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if done.returncode != 0:
            return f"{command[0]} failed: {done.stderr}"
    lines = done.stdout.split()
    actual = [[int(v) for v in line.split("=")[1].split(",")] for line in lines]
    if actual != expected:
        return f"wrong results from: disc-run {path} {' '.join(arguments)}"
    path.unlink()
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", help="the folder in which failing programs stay")
    parser.add_argument(
        "--runner", default="disc-run", help="such as disc-run under qemu"
    )
    parser.add_argument("flags", nargs="*", help="for disc-compile, after --")
    options = parser.parse_args()

    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(options.keep or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(options.first, options.first + options.count):
            if problem := check(
                seed, folder, options.flags, shlex.split(options.runner)
            ):
                print(f"seed {seed}: {problem}", flush=True)
                failed += 1
    print(f"{options.count - failed} of {options.count} programs agree")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
