"""Prints two entries that launch one kernel 300 times, the second in a loop."""

SIZES = "blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)"
LAUNCHES = f"gpu.launch_func @m::@bump {SIZES} args(%x : memref<1xi32>)\n" * 300
print(f"""module attributes {{gpu.container_module}} {{
gpu.module @m {{
  gpu.func @bump(%x: memref<1xi32>) kernel {{
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %old = memref.load %x[%c0] : memref<1xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %x[%c0] : memref<1xi32>
    gpu.return
  }}
}}
func.func @row(%x: memref<1xi32>) -> memref<1xi32> {{
  %c1 = arith.constant 1 : index
  {LAUNCHES}
  return %x : memref<1xi32>
}}
func.func @loop(%x: memref<1xi32>) -> memref<1xi32> {{
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 3 {{
    {LAUNCHES}
  }}
  return %x : memref<1xi32>
}}
}}""")
