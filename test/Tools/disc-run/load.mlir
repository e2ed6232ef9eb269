// RUN: disc-run %s --input 2xf32=1,2 --load %runner_utils | FileCheck %s
// RUN: not disc-run %s --input 2xf32=1,2 2>&1 | FileCheck %s --check-prefix=MISSING

// What the library prints comes before the results.
// CHECK: [1, 2]
// CHECK: 2xf32=1,2
// MISSING: load.mlir:{{[0-9:]+}} external function '{{.*}}printMemrefF32' is not defined

func.func private @printMemrefF32(memref<*xf32>)

func.func @main(%in: memref<2xf32>) -> memref<2xf32> {
  %unranked = memref.cast %in : memref<2xf32> to memref<*xf32>
  call @printMemrefF32(%unranked) : (memref<*xf32>) -> ()
  return %in : memref<2xf32>
}
