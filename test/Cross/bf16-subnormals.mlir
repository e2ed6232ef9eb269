// REQUIRES: x86_64
// x86's own conversions to bf16 flush subnormals, so no code may have one.

// RUN: for cpu in sapphirerapids znver4 sierraforest; do \
// RUN:   disc-compile %s -o %t --name $cpu --target-cpu $cpu && \
// RUN:   llvm-objdump -d %t/$cpu.o | FileCheck %s --check-prefix=CODE --implicit-check-not='vcvt{{.*}}bf16' || exit; done
// RUN: disc-compile %s -o %t --name levels --target-levels sapphirerapids
// RUN: llvm-objdump -d %t/levels.o | FileCheck %s --check-prefix=CODE --implicit-check-not='vcvt{{.*}}bf16'
// CODE: vadd{{[sp]}}s

// RUN: disc-run %s --input 2xf32=1e-39,-3e-39 | FileCheck %s
// RUN: %on-aarch64 %s --target-cpu neoverse-v1 -- --input 2xf32=1e-39,-3e-39 | FileCheck %s
// The inputs round to 11 and -33 of the smallest subnormal.
// CHECK: 2xi16=11,-32702
// CHECK-NEXT: 2xi16=11,-32702

func.func private @round(%x: memref<2xf32>, %out: memref<2xi16>, %i: index) {
  %wide = memref.load %x[%i] : memref<2xf32>
  %narrow = arith.truncf %wide : f32 to bf16
  %twice = arith.addf %narrow, %narrow : bf16
  %least = arith.minimumf %narrow, %twice : bf16
  %bits = arith.bitcast %least : bf16 to i16
  memref.store %bits, %out[%i] : memref<2xi16>
  return
}

func.func @main(%x: memref<2xf32>) -> (memref<2xi16>, memref<2xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %host = memref.alloc() : memref<2xi16>
  %device = memref.alloc() : memref<2xi16>
  scf.for %i = %c0 to %c2 step %c1 {
    func.call @round(%x, %host, %i) : (memref<2xf32>, memref<2xi16>, index) -> ()
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    func.call @round(%x, %device, %tx) : (memref<2xf32>, memref<2xi16>, index) -> ()
    gpu.terminator
  }
  return %host, %device : memref<2xi16>, memref<2xi16>
}
