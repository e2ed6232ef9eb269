"""Prints a program that has N of something. Arguments: the something, and N."""

import sys

what, n = sys.argv[1], int(sys.argv[2])

NO_BRACKETS = r"""// (
arith.constant {s = affine_set<(i) : (i <= 0, i >= 0)>, t = "[\"[\\"} 1 : i8
"""


def main(body: str) -> str:
    return f"func.func @main(%x: i32, %p: i1) -> i32 {{\n{body}\nreturn %x : i32\n}}"


def doubling_calls() -> str:
    text = "func.func private @f0() { return }\n"
    for level in range(n):
        call = f"func.call @f{level}() : () -> ()\n"
        text += f"func.func private @f{level + 1}() {{\n{call}{call}return\n}}\n"
    return text + main(f"""%c1 = arith.constant 1 : index
gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
           threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
  func.call @f{n}() : () -> ()
  gpu.terminator
}}""")


def splat(kind: str) -> str:
    return f'memref.global "private" {kind} @g : memref<{n}xi8> = dense<1>\n' + main("")


PROGRAMS = {
    "brackets": lambda: f"#a = {'[' * n}{']' * n}\n{main('')}",
    "tuples": lambda: f"!t = {'tuple<() -> ' * n}i1{'>' * n}\n{main('')}",
    "closed": lambda: main(NO_BRACKETS * n),
    # The module and the function are two of the regions.
    "regions": lambda: main("scf.if %p {\n" * (n - 2) + "}\n" * (n - 2)),
    "rank": lambda: main(f"%m = memref.alloca() : memref<{'1x' * n}i8>"),
    "arguments": lambda: f"func.func private @f({'i8, ' * (n - 1)}i8)\n{main('')}",
    "vector": lambda: main(f"%v = vector.broadcast %x : i32 to vector<{n}xi32>"),
    "bits": lambda: main(f"%w = arith.extsi %x : i32 to i{n}"),
    "constant": lambda: splat("constant"),
    "mutable": lambda: splat(""),
    "calls": doubling_calls,
}
print(PROGRAMS[what]())
