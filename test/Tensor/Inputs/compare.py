"""Runs a file's cases as we compile them, and as upstream's plain loops.

usage: compare.py FILE FOLDER VARIANT...
       compare.py FILE FOLDER --print-cases

A case is a comment `// CASE: ENTRY INPUT...`. An input is a type such as 2x3xf32,
which gets random values, or anything that disc-run takes. A last word such as ~1e-3
gives the case a tolerance of its own. Each `dense<RANDOM>` gets random values too.
A variant is `NAME=FLAGS[;VARIABLE=VALUE]...`; one whose name starts with "cuda" runs
on that device. The variable RUNNER takes disc-run's place.

With --print-cases, the loops' results are saved in FOLDER, and the cases are printed
in the form of the conformance suite's.
"""

import math
import os
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

TOLERANCE = 2e-5
ORACLE = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,"
    "tosa-to-tensor),convert-elementwise-to-linalg,func.func(empty-tensor-to-alloc-tensor),"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map})"
)
FORMATS = {
    "f16": ("e", "<f2"),
    "bf16": ("f", "|V2"),
    "f32": ("f", "<f4"),
    "f64": ("d", "<f8"),
    "i8": ("b", "|i1"),
    "i64": ("q", "<i8"),
}
RANGES = {"i8": range(-128, 128), "i64": range(4)}
rng = random.Random(1)


def draw(type):
    *sizes, element = type.split("x")
    count = math.prod(map(int, sizes))
    if element.endswith("f16"):
        # Sums of their products are exact in f32, so their order changes no rounding.
        # A bf16 is the upper half of an f32.
        code = "<" + FORMATS[element][0]
        return b"".join(
            struct.pack(code, rng.randint(-64, 64) / 64)[-2:] for _ in range(count)
        )
    values = (
        rng.choice(RANGES[element]) if element in RANGES else rng.uniform(-1, 1)
        for _ in range(count)
    )
    return struct.pack(f"<{count}{FORMATS[element][0]}", *values)


def write_input(path, type):
    *sizes, element = type.split("x")
    shape = tuple(map(int, sizes))
    header = str({"descr": FORMATS[element][1], "fortran_order": False, "shape": shape})
    header = header.ljust(117).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", 118) + header + draw(type))
    return path


def parse(output):
    for line in output.splitlines():
        type, _, values = line.partition("=")
        words = values.replace("true", "1").replace("false", "0").split(",")
        yield type, [float(word) for word in words if word]


def get_tolerance(case):
    return float(case.partition(" ~")[2] or TOLERANCE)


def differ(actual, expected, tolerance):
    if [type for type, _ in actual] != [type for type, _ in expected]:
        return f"the results are {[type for type, _ in actual]}"
    for (type, ours), (_, theirs) in zip(actual, expected, strict=True):
        limit = tolerance * max(map(abs, filter(math.isfinite, theirs)), default=0)
        for i, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            if repr(a) != repr(b) and not abs(a - b) <= limit:
                return f"element {i} of the {type} is {a}, not {b}"
    return None


def print_case(bundle, arguments, outputs, tolerance):
    saving = [f"--output={output}" for output in outputs]
    subprocess.run(
        ["disc-run", bundle, "--device=cpu", *arguments, *saving], check=True
    )
    print("// CASE:", *arguments)
    for output in outputs:
        print("// CLOSE:", output, tolerance)


def main():
    file, folder, *variants = sys.argv[1:]
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    text = re.sub(
        r"dense<RANDOM>(?=[^\n]*?: tensor<(\w+)>)",
        lambda match: f'dense<"0x{draw(match[1]).hex()}">',
        Path(file).read_text(),
    )
    source, loops = folder / "program.mlir", folder / "loops.mlir"
    source.write_text(text)
    subprocess.run(["mlir-opt", source, "-o", loops, "-p", ORACLE], check=True)

    cases = []
    for number, line in enumerate(re.findall(r"// CASE: (.*)", text)):
        entry, *inputs = line.partition(" ~")[0].split()
        flags = ["--entry", entry]
        for i, value in enumerate(inputs):
            path = folder / f"{number}-{i}.npy"
            flags += ["--input", value if "=" in value else write_input(path, value)]
        cases.append((line, flags))
    assert cases

    def run_all(name, program, flags, variables):
        bundle = folder / f"lib{name}.so"
        compile = ["disc-compile", program, "-o", folder, "--name", name]
        subprocess.run([*compile, *flags], check=True)
        device = "cuda" if name.startswith("cuda") else "cpu"
        environment = {**os.environ, **variables}
        for _, arguments in cases:
            runner = variables.get("RUNNER", "disc-run").split()
            command = [*runner, bundle, "--device", device, *arguments]
            yield [*parse(subprocess.check_output(command, env=environment, text=True))]

    expected = [*run_all("loops", loops, ["-O1"], {})]
    if variants == ["--print-cases"]:
        for number, (line, arguments) in enumerate(cases):
            results = range(len(expected[number]))
            outputs = [folder / f"{number}-result{i}.npy" for i in results]
            print_case(folder / "libloops.so", arguments, outputs, get_tolerance(line))
        return False

    failures = 0
    for variant in variants:
        name, _, rest = variant.partition("=")
        flags, *settings = rest.split(";")
        variables = dict(setting.split("=", 1) for setting in settings)
        results = run_all(name, source, flags.split(), variables)
        for (line, _), actual, wanted in zip(cases, results, expected, strict=True):
            fault = differ(actual, wanted, get_tolerance(line))
            if fault := fault if wanted else "there is no result":
                print(f"{name}: {line}: {fault}")
                failures += 1
    return failures != 0


sys.exit(main())
