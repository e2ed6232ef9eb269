"""Prints a program of 65 launches, or the C twins of its kernels.

usage: chain.py [FAULT_POSITION [nan] | twins]

Step k is on line 100 + k of "chain". The twins take their fault's position from
the variable FAULT.
"""

import sys

STEPS = 65
BUFFER = "memref<8xf32>"


def kernel(step: int, offset: str) -> str:
    return f"""
  gpu.func @step{step}(%in: {BUFFER}, %out: {BUFFER}) kernel {{
    %i = gpu.thread_id x
    %c7 = arith.constant 7 : index
    %mirror = arith.subi %c7, %i : index
    %x = memref.load %in[%mirror] : {BUFFER}
    %offset = arith.constant {offset} : f32
    %y = arith.addf %x, %offset : f32
    memref.store %y, %out[%i] : {BUFFER}
    gpu.return
  }}"""


def program(fault: int, nan: bool) -> str:
    wrong = "0x7FC00000" if nan else f"{fault}.5"
    kernels = "".join(
        kernel(step, wrong if step == fault else f"{step}.0") for step in range(STEPS)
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


def twins() -> str:
    steps = range(STEPS)
    functions = "".join(
        f"static void step{k}(const disc_ral_cpu_launch_t *l) {{ step(l, {k}); }}\n"
        for k in steps
    )
    table = "".join(f'{{"step{k}", "p p 8 8 8 p p 8 8 8", step{k}}},\n' for k in steps)
    return f"""#include "StandIn.h"
#include <stdlib.h>
static void step(const disc_ral_cpu_launch_t *launch, int k) {{
  float *in = *(float **)launch->parameters[1];
  float *out = *(float **)launch->parameters[6];
  for (int i = 0; i < 8; ++i)
    out[i] = in[7 - i] + k + (i == 5 && k == atoi(getenv("FAULT")));
}}
{functions}const disc_ral_standin_twin_t disc_ral_standin_twins[] = {{
{table}{{0}}}};"""


arguments = sys.argv[1:]
if arguments == ["twins"]:
    print(twins())
else:
    print(program(int(arguments[0]) if arguments else -1, "nan" in arguments))
