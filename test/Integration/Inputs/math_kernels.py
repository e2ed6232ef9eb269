"""Prints an entry OP_TYPE(x, y) that sets x[i] to OP(x[i], y[i]), for each math op."""

UNARY = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log
log10 log1p log2 rsqrt sin sinh tan tanh"""

ENTRY = """
func.func @{op}_{t}(%x: memref<?x{t}>, %y: memref<?x{t}>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %x, %c0 : memref<?x{t}>
  %blocks = arith.divui %n, %c32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {{
    %i = gpu.global_id x
    %a = memref.load %x[%i] : memref<?x{t}>
    %b = memref.load %y[%i] : memref<?x{t}>
    %r = math.{op} {operands} : {t}
    memref.store %r, %x[%i] : memref<?x{t}>
    gpu.terminator
  }}
  return
}}"""

for t in ("f32", "f64"):
    for op in UNARY.split():
        print(ENTRY.format(op=op, t=t, operands="%a"))
    for op in ("atan2", "powf"):
        print(ENTRY.format(op=op, t=t, operands="%a, %b"))
