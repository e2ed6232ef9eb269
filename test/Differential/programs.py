"""A seed's program: its source, its memory, and what the oracle makes of that."""

import itertools
import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from batches import Program
from expressions import Value
from oracle import Thread, run_block
from scalars import I32, INDEX, TYPES
from statements import Statements

Sizes = tuple[int, int, int]

BLOCKS = [
    *[(1, 1, 1), (1, 1, 1), (2, 1, 1), (5, 1, 1), (8, 1, 1), (13, 1, 1), (32, 1, 1)],
    *[(33, 1, 1), (45, 1, 1), (64, 1, 1), (96, 1, 1), (16, 4, 1), (32, 2, 1)],
    *[(3, 33, 1), (7, 3, 3), (1, 8, 8), (4, 4, 2), (2, 1, 17), (8, 8, 1), (7, 4, 1)],
]
GRIDS = [(1, 1, 1), (1, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1), (1, 1, 2)]
IDS = ["%bz", "%by", "%bx", "%tz", "%ty", "%tx"]


@dataclass(frozen=True)
class Recipe:
    seed: int
    # For checked mode, which has a stricter rule for barriers.
    strict: bool
    block: Sizes
    grid: Sizes
    # The paths of the statements that shrinking has taken out.
    dropped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class KernelProgram(Program):
    recipe: Recipe
    paths: list[str]

    def simplifications(self) -> list[Callable[[], Program]]:
        return [partial(make_program, recipe) for recipe in smaller_recipes(self)]


def make_recipe(seed: int, strict: bool) -> Recipe:
    rng = random.Random(f"{seed} sizes")
    block, kind = rng.choice(BLOCKS), rng.random()
    if kind < 0.01:
        block = rng.choice([(1024, 1, 1), (31, 33, 1), (256, 1, 1)])
    elif kind < 0.3:
        block = (rng.randint(1, 19), rng.randint(1, 3), rng.randint(1, 2))
    grids = [(70, 1, 1), (2, 37, 1), (3, 2, 5)] if block == (1, 1, 1) else GRIDS
    return Recipe(seed, strict, block, rng.choice(grids))


def smaller_recipes(program: KernelProgram) -> Iterator[Recipe]:
    recipe = program.recipe
    for path in sorted(program.paths, key=lambda path: (path.count("/"), " " in path)):
        yield replace(recipe, dropped=recipe.dropped | {path})

    def smaller(sizes: Sizes) -> Iterator[Sizes]:
        for axis, size in enumerate(sizes):
            for less in sorted({1, (size + 1) // 2} - {size}):
                x, y, z = (less if i == axis else sizes[i] for i in range(3))
                yield x, y, z

    yield from (replace(recipe, grid=grid) for grid in smaller(recipe.grid))
    yield from (replace(recipe, block=block) for block in smaller(recipe.block))


def positions(sizes: Sizes) -> Iterator[tuple[int, ...]]:
    return itertools.product(*map(range, reversed(sizes)))


def run_oracle(kernel: Statements, recipe: Recipe) -> bytes:
    arena = bytearray(kernel.arena)
    for number, block in enumerate(positions(recipe.grid)):
        shared, threads = bytearray(kernel.sizes["workgroup"]), []
        for own, thread in enumerate(positions(recipe.block)):
            values = kernel.constants | dict(zip(IDS, block + thread, strict=True))
            values |= {"%position": own, "%id": number * kernel.threads + own}
            private = bytearray(kernel.sizes["private"])
            memory = {"global": arena, "workgroup": shared, "private": private}
            threads.append(Thread(own, values, memory))
        run_block(kernel.scope.steps, threads)
    return bytes(arena)


def without_unused_constants(lines: list[str]) -> list[str]:
    used = {name for line in lines for name in re.findall(r"%\w+", line.lstrip()[1:])}
    return [
        line
        for line in lines
        if "arith.constant" not in line or line.split()[0] in used
    ]


def make_program(recipe: Recipe) -> Program:
    rng = random.Random(recipe.seed)
    types = [rng.choice([I32, INDEX]), *rng.sample(TYPES, 2)]
    threads = math.prod(recipe.block)
    kernel = Statements(rng, types, threads, math.prod(recipe.grid))

    # Each size is a constant, or is known only at run time.
    hidden = [random.Random(f"{recipe.seed} {i}").random() < 0.1 for i in range(6)]
    sizes = []
    for i, size in enumerate(recipe.grid + recipe.block):
        if hidden[i]:
            sizes.append(kernel.opaque(size).name)
        else:
            sizes.append(f"%size{i}")
            kernel.host.append(f"%size{i} = arith.constant {size} : index")
    ids = [Value(name, INDEX) for name in IDS]
    kernel.scope.uniform = [*ids[:3], kernel.opaque(rng.choice([1, 10, 21, 50]))]
    kernel.scope.values = [*kernel.scope.uniform, *ids[3:], kernel.position, kernel.id]
    kernel.generate(recipe.seed, recipe.dropped, recipe.strict)

    clauses = [
        f"{space}({', '.join(buffers)})"
        for space, buffers in kernel.attributions.items()
        if buffers
    ]
    if kernel.dynamic_bytes:
        kernel.host.append(f"%dynamic = arith.constant {kernel.dynamic_bytes} : i32")
        clauses.insert(0, "dynamic_shared_memory_size %dynamic")
    body = [
        "%position = affine.apply affine_map<(x, y, z)[w, h] -> ((z * h + y) * w + x)>"
        "(%tx, %ty, %tz)[%sx, %sy]",
        "%id = affine.apply affine_map<(x, y, z, t)[w, h] -> "
        f"(((z * h + y) * w + x) * {threads} + t)>(%bx, %by, %bz, %position)[%gx, %gy]",
        *kernel.prologue,
        *kernel.lines,
        "gpu.terminator",
    ]
    host = [
        *(f"%c{i} = arith.constant {i} : index" for i in range(3)),
        *kernel.host,
        "gpu.launch blocks(%bx, %by, %bz) in (%gx = {}, %gy = {}, %gz = {})".format(
            *sizes[:3]
        ),
        "    threads(%tx, %ty, %tz) in (%sx = {}, %sy = {}, %sz = {})".format(
            *sizes[3:]
        ),
        f"    {' '.join([*clauses, '{'])}",
        *(f"  {line}" for line in body),
        "}",
        "return",
    ]
    lines = [
        f"func.func private @seed{recipe.seed}(%arena: memref<?xi8>, %base: index)",
        "    attributes {no_inline} {",
        *(f"  {line}" for line in without_unused_constants(host)),
        "}\n",
    ]
    before, after = bytes(kernel.arena), run_oracle(kernel, recipe)
    source = "\n".join(lines)
    return KernelProgram(recipe.seed, source, before, after, recipe, kernel.paths)


def generate(seed: int, flags: list[str]) -> Program:
    return make_program(make_recipe(seed, strict="--checked" in flags))
