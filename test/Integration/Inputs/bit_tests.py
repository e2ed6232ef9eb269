"""Prints a program that counts where a kernel's bit tests differ from host code's.

Each test is made as a value and as a branch, on runs of integers that start anywhere.
"""

ORDERS = [sign + order for sign in "su" for order in ("lt", "le", "gt", "ge")]
TESTS = [
    *(f"{predicate}, %common, %zero" for predicate in ("eq", "ne")),
    *(f"{predicate}, %partner, %x" for predicate in ORDERS),
    *(f"{predicate}, %x, %partner" for predicate in ORDERS),
]
THREADS = 96
TABLE = f"memref<{2 * len(TESTS)}x{THREADS}xi8>"


def make_body(t, table):
    lines = [
        f"%offset = arith.index_cast %i : index to {t}",
        f"%x = arith.addi %first, %offset : {t}",
        f"%zero = arith.constant 0 : {t}",
        f"%common = arith.andi %x, %bits : {t}",
        f"%partner = arith.xori %bits, %x : {t}",
    ]
    for n, test in enumerate(TESTS):
        lines.append(f"""
%row{n} = arith.constant {2 * n} : index
%next{n} = arith.constant {2 * n + 1} : index
%holds{n} = arith.cmpi {test} : {t}
%byte{n} = arith.extui %holds{n} : i1 to i8
memref.store %byte{n}, {table}[%row{n}, %i] : {TABLE}
memref.store %no, {table}[%next{n}, %i] : {TABLE}
scf.if %holds{n} {{
  memref.store %yes, {table}[%next{n}, %i] : {TABLE}
}}""")
    return "\n".join(lines)


def make_check(t):
    return f"""
func.func private @check_{t}(%wide_first: i64, %wide_bits: i64) -> i32
    attributes {{no_inline}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant {THREADS} : index
  %no = arith.constant 0 : i8
  %yes = arith.constant 1 : i8
  %first_index = arith.index_cast %wide_first : i64 to index
  %bits_index = arith.index_cast %wide_bits : i64 to index
  %first = arith.index_cast %first_index : index to {t}
  %bits = arith.index_cast %bits_index : index to {t}
  %actual = memref.alloc() : {TABLE}
  %expected = memref.alloc() : {TABLE}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {{
    {make_body(t, "%actual")}
    gpu.terminator
  }}
  scf.for %i = %c0 to %threads step %c1 {{
    {make_body(t, "%expected")}
  }}
  %wrong = call @count_wrong(%actual, %expected) : ({TABLE}, {TABLE}) -> i32
  return %wrong : i32
}}"""


WIDTHS = (8, 32, 64)
for width in WIDTHS:
    print(make_check(f"i{width}"))
print(f"""
func.func private @count_wrong(%a: {TABLE}, %b: {TABLE}) -> i32 {{
  %zero = arith.constant 0 : i32
  %count = memref.alloca() : memref<i32>
  memref.store %zero, %count[] : memref<i32>
  linalg.generic {{
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>,
                     affine_map<(i, j) -> ()>],
    iterator_types = ["reduction", "reduction"]
  }} ins(%a, %b : {TABLE}, {TABLE}) outs(%count : memref<i32>) {{
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %differs = arith.cmpi ne, %x, %y : i8
    %one = arith.extui %differs : i1 to i32
    %more = arith.addi %sum, %one : i32
    linalg.yield %more : i32
  }}
  %wrong = memref.load %count[] : memref<i32>
  return %wrong : i32
}}

func.func @main(%values: memref<?xi64>) -> i32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %values, %c0 : memref<?xi64>
  %pairs = arith.muli %n, %n : index
  %all = scf.for %k = %c0 to %pairs step %c1 iter_args(%sum0 = %zero) -> i32 {{
    %i = arith.divui %k, %n : index
    %j = arith.remui %k, %n : index
    %first = memref.load %values[%i] : memref<?xi64>
    %bits = memref.load %values[%j] : memref<?xi64>""")
for n, width in enumerate(WIDTHS):
    print(f"""
    %wrong{n} = func.call @check_i{width}(%first, %bits) : (i64, i64) -> i32
    %sum{n + 1} = arith.addi %sum{n}, %wrong{n} : i32""")
print(f"    scf.yield %sum{len(WIDTHS)} : i32\n  }}\n  return %all : i32\n}}")
