"""Prints a program whose kernels apply many ops to each scalar type.

Every result is exact or rounded as IEEE 754 says, so all targets print the same.
"""

INTEGER_OPS = """arith.divsi arith.remui arith.muli arith.minsi arith.maxui
math.ctlz math.cttz math.ctpop math.absi"""
FLOAT_OPS = """arith.addf arith.mulf arith.divf arith.remf arith.minimumf
arith.maxnumf math.copysign math.absf math.floor math.ceil math.round
math.roundeven math.trunc"""

KERNEL = """
func.func @run_{t}(%start: i64) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  %scale = {from_int} %start : i64 to {t}
  %cells = memref.alloc() : memref<2x{t}>
  memref.store %scale, %cells[%c0] : memref<2x{t}>
  memref.store %scale, %cells[%c1] : memref<2x{t}>
  %out = memref.alloc() : memref<{rows}x40xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c4, %sy = %c10, %sz = %c1)
             workgroup(%shared : memref<40x{t}, 3>) {{
    // Narrow groups keep the compilation short.
    %tx = affine.apply affine_map<(x, y) -> (y * 4 + x)>(%x, %y)
    %n = affine.apply affine_map<(i) -> (i * 5 - 102)>(%tx)
    %wide = arith.index_cast %n : index to i64
    %own = {from_int} %wide : i64 to {t}
    memref.store %own, %shared[%tx] : memref<40x{t}, 3>
    // A pointer for each lane lives across the barrier.
    %heap = memref.alloc(%c2) : memref<?x{t}>
    memref.store %scale, %heap[%c1] : memref<?x{t}>
    gpu.barrier
    %other = affine.apply affine_map<(i) -> (i * 6 mod 40)>(%tx)
    %b = memref.load %shared[%other] : memref<40x{t}, 3>
    %factor = memref.load %heap[%c1] : memref<?x{t}>
    memref.dealloc %heap : memref<?x{t}>
    %a = {divide} %own, %factor : {t}
    %adds = arith.cmpi ult, %tx, %c2 : index
    scf.if %adds {{
      memref.atomic_rmw {add} %b, %cells[%c0] : ({t}, memref<2x{t}>) -> {t}
    }}
    memref.atomic_rmw {raise_to} %own, %cells[%c1] : ({t}, memref<2x{t}>) -> {t}
    {body}
    gpu.terminator
  }}
  %pair = vector.load %cells[%c0] : memref<2x{t}>, vector<2x{t}>
  %shown = {to_int} %pair : vector<2x{t}> to vector<2xi32>
  vector.print %shown : vector<2xi32>
  %larger = vector.reduction <{largest}>, %pair : vector<2x{t}> into {t}
  %word = {to_int} %larger : {t} to i32
  vector.print %word : i32
  affine.for %i = 0 to {rows} {{
    %row = vector.load %out[%i, %c0] : memref<{rows}x40xi32>, vector<40xi32>
    vector.print %row : vector<40xi32>
  }}
  return
}}"""


def make_kernel(t: str) -> str:
    is_float = not t.startswith("i")
    bits = int(t.lstrip("ibf"))

    def resize(bits_from: int, bits_to: int) -> str:
        if bits_from == bits_to:
            return "arith.bitcast"
        return "arith.extsi" if bits_from < bits_to else "arith.trunci"

    results = [
        f"{op} %a{', %b' * (op.startswith('arith') or op == 'math.copysign')} : {t}"
        for op in (FLOAT_OPS if is_float else INTEGER_OPS).split()
    ]
    largest = "maximumf" if is_float else "maxsi"
    body = []
    if is_float:
        body.append(f"%size = math.absf %a : {t}")
        results += [f"math.sqrt %size : {t}", f"math.fma %a, %b, %a : {t}"]
    if is_float and bits < 64:
        body.append(f"%double = arith.extf %a : {t} to f64")
        body.append("%square = arith.mulf %double, %double : f64")
        results.append(f"arith.truncf %square : f64 to {t}")
    for k, result in enumerate(results):
        body += [
            f"%r{k} = {result}",
            f"%bits{k} = arith.bitcast %r{k} : {t} to i{bits}",
            f"%word{k} = {resize(bits, 32)} %bits{k} : i{bits} to i32",
            f"affine.store %word{k}, %out[{k}, %y * 4 + %x]",
            f"  : memref<{len(results)}x40xi32>",
        ]
    return KERNEL.format(
        t=t,
        rows=len(results),
        body="\n    ".join(body),
        from_int="arith.sitofp" if is_float else resize(64, bits),
        to_int="arith.fptosi" if is_float else resize(bits, 32),
        divide="arith.divf" if is_float else "arith.muli",
        add="addf" if is_float else "addi",
        largest=largest,
        raise_to="maximumf" if is_float else "maxs",
    )


TYPES = ["i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"]
print(*map(make_kernel, TYPES), sep="\n")
print("func.func @main(%start: i64) {")
print(*(f"  call @run_{t}(%start) : (i64) -> ()" for t in TYPES), sep="\n")
print("  return\n}")
