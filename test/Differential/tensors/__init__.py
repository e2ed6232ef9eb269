"""Random programs on tensors.

Each step adds an op's text, and computes its elements one by one in Python.
"""

import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from batches import Program
from scalars import Number

from . import elementwise, movement, structured, tosa
from .values import Builder, Tensor, UnsuitableError, listed

STEPS = [*elementwise.STEPS, *structured.STEPS, *movement.STEPS]


def agree(tensor: Tensor, actual: Number, expected: Number) -> bool:
    """Any NaN will do, and either zero."""
    if actual == expected or (math.isnan(actual) and math.isnan(expected)):
        return True
    error = max(2.0 ** (1 - tensor.element.precision), 4e-6)
    return tensor.is_rough and math.isclose(
        actual, expected, rel_tol=error, abs_tol=1e-6
    )


@dataclass(frozen=True)
class TensorProgram(Program):
    # Each with its place in the arena.
    results: list[tuple[Tensor, int]]
    steps: list[int]

    def find_difference(self, actual: bytes) -> str | None:
        first = self.results[0][1] if self.results else len(actual)
        if actual[:first] != self.before[:first]:
            return "an input has changed"
        for tensor, start in self.results:
            t = tensor.element
            for i, expected in enumerate(tensor.data):
                value = t.decode(actual[start + i * t.size :][: t.size])
                if not agree(tensor, value, expected):
                    return f"element {i} of {tensor} is {value}, not {expected}"
        return None

    def simplifications(self) -> list[Callable[[], Program]]:
        return [
            partial(make_program, self.seed, [n for n in self.steps if n != step])
            for step in reversed(self.steps)
        ]


def build(seed: int, steps: list[int]) -> tuple[Builder, list[Tensor]]:
    b, made = Builder(), []
    choices = STEPS + tosa.STEPS * 4 * (seed % 4 == 0)
    for step in steps:
        b.rng.seed(f"{seed} {step}")
        while True:
            counts = len(b.lines), len(b.inputs), len(b.pool)
            try:
                result = b.rng.choice(choices)(b)
                break
            except UnsuitableError:
                del b.lines[counts[0] :], b.inputs[counts[1] :], b.pool[counts[2] :]
        made.append(result)
        if not result.is_rough:
            b.pool.append(result)
    # All that nothing else uses, and some that something does.
    text = "\n".join(line for line in b.lines if "tensor.dim" not in line)
    uses = re.findall(r"(?m)(?<!^)%v\d+(?:#\d)?", text)
    results = {t.name: t for t in made if t.name not in uses or b.chance(0.1)}
    return b, [*(results.values() or made[-1:])]


def make_program(seed: int, steps: list[int]) -> Program:
    b, results = build(seed, steps)
    before, after = bytearray(8), bytearray(8)
    lines: list[str] = []

    def view(tensor: Tensor, is_input: bool) -> tuple[str, str, int]:
        """Adds a tensor to the arena, whose first word is the hidden zero."""
        start, kind = len(before), tensor.type.replace("tensor", "memref")
        data = b"".join(map(tensor.element.encode, tensor.data))
        data += bytes(-len(data) % 8)
        before.extend(data if is_input else b"\x55" * len(data))
        after.extend(data)
        b.lines, b.pool = lines, []
        place = b.emit(f"arith.addi %base, {b.index(start)} : index")
        name = b.emit(
            f"memref.view %arena[{place}][{b.sizes_of(tensor)}]"
            f" : memref<?xi8> to {kind}"
        )
        return name, kind, start

    body, arguments = "\n  ".join(b.lines), ["%zero"]
    for tensor in b.inputs:
        name, kind, _ = view(tensor, is_input=True)
        arguments.append(
            b.emit(f"bufferization.to_tensor {name} restrict : {kind} to {tensor.type}")
        )
    types = listed(tensor.type for tensor in results)
    signature = f"({listed(['index', *(t.type for t in b.inputs)])}) -> ({types})"
    named = listed(f"%r{i}" for i in range(len(results))) + " = " * bool(results)
    lines.append(f"{named}func.call @body{seed}({listed(arguments)}) : {signature}")
    placed = []
    for i, tensor in enumerate(results):
        name, kind, start = view(tensor, is_input=False)
        placed.append((tensor, start))
        lines.append(
            f"bufferization.materialize_in_destination %r{i} in writable {name}"
            f" : ({tensor.type}, {kind}) -> ()"
        )
    if seed % 3:
        # A recursive function is not inlined, so it has arguments as an entry does.
        body += f"""
  %never = arith.cmpi ne, %zero, %origin : index
  scf.if %never {{
    {named}func.call @body{seed}({listed(["%origin", *b.inputs])}) : {signature}
  }}"""
    parameters = listed(["%zero: index", *(f"{t}: {t.type}" for t in b.inputs)])
    outer = "\n  ".join(lines)
    source = f"""\
func.func private @body{seed}({parameters}) -> ({types}) {{
  %origin = arith.constant 0 : index
  {body}
  return {listed(results)} {":" * bool(results)} {types}
}}

func.func private @seed{seed}(%arena: memref<?xi8>, %base: index) {{
  %first = memref.load %arena[%base] : memref<?xi8>
  %zero = arith.index_cast %first : i8 to index
  {outer}
  return
}}
"""
    return TensorProgram(seed, source, bytes(before), bytes(after), placed, steps)


def generate(seed: int, flags: list[str]) -> Program:
    return make_program(seed, [*range(random.Random(seed).randint(3, 10))])
