"""Runs kernels that Triton compiles, with disc-run, against plain Python.

usage: run_triton.py FOLDER
"""

import math
import random
import re
import subprocess
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

N = 64


@triton.jit
def softmax(x, y, out):
    columns = tl.arange(0, 64)
    at = tl.program_id(0) * 64 + columns
    row = tl.load(x + at, mask=columns < 50, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + at, weights / tl.sum(weights))


@triton.jit
def norm(x, y, out):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    row = tl.load(x + at).to(tl.float32)
    centred = row - tl.sum(row) / 64
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / 64)
    tl.store(out + at, tl.sigmoid(scaled) * tl.load(y + at).to(tl.float32))


@triton.jit
def matmul(x, y, out):
    rows = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None]
    columns = tl.arange(0, 64)[None, :]
    total = tl.zeros((32, 64), out.dtype.element_ty)
    for start in range(0, 64, 32):
        depth = start + tl.arange(0, 32)
        left = tl.load(x + rows * 64 + depth[None, :])
        right = tl.load(y + depth[:, None] * 64 + columns)
        total = tl.dot(left, right, total, out_dtype=out.dtype.element_ty)
    tl.store(out + rows * 64 + columns, total)


@triton.jit
def attention(x, y, out):
    at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    keys = tl.load(y + at)
    scores = tl.dot(tl.load(x + at), tl.trans(keys)) / 64
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    weights /= tl.sum(weights, 1)[:, None]
    tl.store(out + at, tl.dot(weights.to(keys.dtype), keys))


@triton.jit
def scan_and_sort(x, y, out):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(out + at, tl.cumsum(tl.sort(tl.load(x + at))))


@triton.jit
def scatter(x, y, out):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.atomic_add(out + (tl.load(x + at) + 4) * 64 + at % 64, tl.load(y + at))


def plain_softmax(row):
    weights = [math.exp(value) for value in row]
    return [weight / sum(weights) for weight in weights]


def plain_norm(row, scales):
    centred = [value - sum(row) / N for value in row]
    deviation = math.sqrt(sum(value * value for value in centred) / N)
    return [scales[i] / (1 + math.exp(-centred[i] / deviation)) for i in range(N)]


def multiply(a, b):
    return [[sum(r[k] * b[k][j] for k in range(N)) for j in range(N)] for r in a]


def plain_attention(x, y):
    scores = multiply(x, list(zip(*y, strict=True)))
    return multiply([plain_softmax([s / N for s in row]) for row in scores], y)


def plain_scatter(x, y):
    return [
        [sum(y[r][j] for r in range(N) if x[r][j] + 4 == i) for j in range(N)]
        for i in range(N)
    ]


def run(kernel, blocks, element, result, x, y, folder):
    types = {"x": element, "y": element, "out": result}
    source = triton.compiler.ASTSource(
        kernel,
        {name: "*" + re.sub("^f", "fp", own) for name, own in types.items()},
        attrs={(i,): [["tt.divisibility", 16]] for i in range(3)},
    )
    options = {"enable_fp_fusion": True}
    compiled = triton.compile(source, GPUTarget("cuda", 80, 32), options)
    ptx, metadata = compiled.asm["ptx"], compiled.metadata
    (folder / f"{metadata.name}-{element}.ptx").write_text(ptx)
    memrefs = [f"memref<{N * N}x{own}>" for own in types.values()]
    arguments = [f"%a{i} : {memref}" for i, memref in enumerate(memrefs)]
    # Triton adds pointers to scratch memory, which these kernels do not use.
    unused = ["%null : i64"] * (len(re.findall(r"\.param \.", ptx)) - 3)
    blob = "".join(f"\\{byte:02X}" for byte in ptx.encode())
    program = folder / "program.mlir"
    program.write_text(f"""module attributes {{gpu.container_module}} {{
  gpu.binary @triton [#gpu.object<#nvvm.target<chip = "sm_80">, assembly = "{blob}">]
  func.func @main({", ".join(arguments)}) -> {memrefs[2]} {{
    %null = arith.constant 0 : i64
    %one = arith.constant 1 : index
    %blocks = arith.constant {blocks} : index
    %threads = arith.constant {32 * metadata.num_warps} : index
    %shared = arith.constant {metadata.shared} : i32
    gpu.launch_func @triton::@{metadata.name} blocks in (%blocks, %one, %one)
        threads in (%threads, %one, %one) dynamic_shared_memory_size %shared
        args({", ".join(arguments + unused)})
    return %a2 : {memrefs[2]}
  }}
}}""")
    flags = ["--device=cuda", "--kernel-bare-ptr-calling-convention"]
    subprocess.run(["disc-compile", program, "-o", folder, *flags], check=True)
    command = ["disc-run", folder / "libprogram.so", "--device=cuda"]
    for rows, own in zip((x, y, [[0] * N] * N), types.values(), strict=True):
        numbers = ",".join(str(value) for row in rows for value in row)
        command.append(f"--input={N * N}x{own}={numbers}")
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return [float(value) for value in printed.stdout.split("=")[1].split(",")]


def main():
    random.seed(0)
    x, y = ([random.choices(range(-4, 5), k=N) for _ in range(N)] for _ in "xy")
    product = multiply(x, y)
    softened = [plain_softmax(row[:50]) + [0] * 14 for row in x]
    sums = [[sum(sorted(row)[: i + 1]) for i in range(N)] for row in x]
    for kernel, blocks, element, result, expected, tolerance in [
        (softmax, N, "f32", "f32", softened, 1e-6),
        (norm, N, "bf16", "f32", list(map(plain_norm, x, y)), 1e-5),
        (matmul, 2, "f16", "f32", product, 0),
        (matmul, 2, "bf16", "f32", product, 0),
        (matmul, 2, "f32", "f32", product, 0),
        (matmul, 2, "i8", "i32", product, 0),
        (attention, 1, "f16", "f32", plain_attention(x, y), 2e-3),
        (scan_and_sort, N, "i32", "i32", sums, 0),
        (scatter, N, "i32", "i32", plain_scatter(x, y), 0),
    ]:
        actual = run(kernel, blocks, element, result, x, y, Path(sys.argv[1]))
        wanted = [value for row in expected for value in row]
        pairs = zip(actual, wanted, strict=True)
        wrong = [pair for pair in pairs if not abs(pair[0] - pair[1]) <= tolerance]
        if wrong:
            sys.exit(
                f"{kernel.__name__} on {element}: {wrong[0]} and {len(wrong)} more"
            )
        print(kernel.__name__, element, "agrees")


main()
