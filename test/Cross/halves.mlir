// The bundle's own conversions of halves, on targets that have no instruction,
// against Python's.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/halves.py
// DEFINE: %{check} = --input halves.npy --input doubles.npy --output w.npy --output n.npy && \
// DEFINE:   cmp <(tail -c +129 w.npy) <(tail -c +129 wide.npy) && cmp <(tail -c +129 n.npy) <(tail -c +129 narrow.npy)
// RUN: %on-riscv64 %s -- %{check}
// RUN: %on-arm %s -- %{check}
// RUN: %if x86_64 %{ disc-compile %s -o . --target-cpu x86-64 && disc-run libhalves.so %{check} %}

func.func @main(%halves: memref<?xf16>, %doubles: memref<?xf64>) -> (memref<?xf32>, memref<?xf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %halves, %c0 : memref<?xf16>
  %n = memref.dim %doubles, %c0 : memref<?xf64>
  %wide = memref.alloc(%m) : memref<?xf32>
  %narrow = memref.alloc(%n) : memref<?xf16>
  scf.for %i = %c0 to %m step %c1 {
    %half = memref.load %halves[%i] : memref<?xf16>
    %float = arith.extf %half : f16 to f32
    memref.store %float, %wide[%i] : memref<?xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %double = memref.load %doubles[%i] : memref<?xf64>
    %half = arith.truncf %double : f64 to f16
    memref.store %half, %narrow[%i] : memref<?xf16>
  }
  return %wide, %narrow : memref<?xf32>, memref<?xf16>
}
