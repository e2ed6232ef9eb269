"""Prints a program of 65 launches, or miscompiles one of its kernels for CUDA.

usage: chain.py [FAULT_POSITION [nan]]
       chain.py marked
       chain.py miscompile FAULT_POSITION < MARKED_BUNDLE > WRONG_BUNDLE

Step k is on line 100 + k of "chain". In a marked program, it adds a constant to
element 5 that no other code has, and so can be found in the PTX.
"""

import struct
import sys

STEPS = 65
BUFFER = "memref<8xf32>"


def mark(step: int) -> float:
    return 100.0 + step


def kernel(step: int, offset: str, marked: bool) -> str:
    return f"""
  gpu.func @step{step}(%in: {BUFFER}, %out: {BUFFER}) kernel {{
    %i = gpu.thread_id x
    %c7 = arith.constant 7 : index
    %mirror = arith.subi %c7, %i : index
    %x = memref.load %in[%mirror] : {BUFFER}
    %c5 = arith.constant 5 : index
    %is_fifth = arith.cmpi eq, %i, %c5 : index
    %usual = arith.constant {offset} : f32
    %fifth = arith.constant {mark(step) if marked else offset} : f32
    %offset = arith.select %is_fifth, %fifth, %usual : f32
    %y = arith.addf %x, %offset : f32
    memref.store %y, %out[%i] : {BUFFER}
    gpu.return
  }}"""


def program(fault: int, nan: bool, marked: bool) -> str:
    wrong = "0x7FC00000" if nan else f"{fault}.5"
    kernels = "".join(
        kernel(step, wrong if step == fault else f"{step}.0", marked)
        for step in range(STEPS)
    )
    launches = "".join(
        f"""
  gpu.launch_func @chain::@step{step} blocks in (%c1, %c1, %c1)
      threads in (%c8, %c1, %c1)
      args(%b{step % 2} : {BUFFER}, %b{1 - step % 2} : {BUFFER})
      loc("chain":{100 + step}:1)"""
        for step in range(STEPS)
    )
    return f"""module attributes {{gpu.container_module}} {{
gpu.module @chain {{{kernels}
}}
func.func @main(%b0: {BUFFER}) -> {BUFFER} {{
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %b1 = memref.alloc() : {BUFFER}{launches}
  return %b1 : {BUFFER}
}}
}}"""


def miscompile(bundle: bytes, step: int) -> bytes:
    right, wrong = (
        b"0f" + struct.pack(">f", mark(step) + error).hex().upper().encode()
        for error in (0, 1)
    )
    assert bundle.count(right) == 1
    return bundle.replace(right, wrong)


match sys.argv[1:]:
    case ["miscompile", position]:
        sys.stdout.buffer.write(miscompile(sys.stdin.buffer.read(), int(position)))
    case [position, *rest] if position.isdigit():
        print(program(int(position), "nan" in rest, marked=False))
    case rest:
        print(program(-1, nan=False, marked="marked" in rest))
