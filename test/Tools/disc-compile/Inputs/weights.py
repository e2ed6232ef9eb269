"""Prints a program with a large constant of each kind. Argument: a seed."""

import struct
import sys

COUNT = 70001
seed = int(sys.argv[1])
floats = struct.pack(f"<{COUNT}f", *range(seed, seed + COUNT)).hex()
shorts = struct.pack(f"<{COUNT}h", *(i % 1000 for i in range(COUNT))).hex()
bits = ", ".join("true" if i % 3 == 0 else "false" for i in range(COUNT))
F, S, B, D = (f"memref<{COUNT}x{t}>" for t in ("f32", "i16", "i1", "f64"))

print(f"""
memref.global "private" constant @floats : {F} = dense_resource<blob>
memref.global "private" constant @shorts : {S} = dense<"0x{shorts}">
memref.global "private" constant @bits : {B} = dense<[{bits}]>
memref.global "private" constant @splat : {D} = dense<2.5> {{alignment = 4096}}

func.func @main(%i: index) -> (memref<f32>, i16, i1, f64, index) {{
  %c1 = arith.constant 1 : index
  %page = arith.constant 4096 : index
  %out = memref.alloc() : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
    %floats = memref.get_global @floats : {F}
    %f = memref.load %floats[%i] : {F}
    memref.store %f, %out[] : memref<f32>
    gpu.terminator
  }}
  %shorts = memref.get_global @shorts : {S}
  %bits = memref.get_global @bits : {B}
  %splat = memref.get_global @splat : {D}
  %s = memref.load %shorts[%i] : {S}
  %b = memref.load %bits[%i] : {B}
  %d = memref.load %splat[%i] : {D}
  %address = memref.extract_aligned_pointer_as_index %splat : {D} -> index
  %misaligned = arith.remui %address, %page : index
  return %out, %s, %b, %d, %misaligned : memref<f32>, i16, i1, f64, index
}}
{{-# dialect_resources: {{builtin: {{blob: "0x04000000{floats}"}}}} #-}}
""")
