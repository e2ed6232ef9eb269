// RUN: %everywhere %s --input index=4 | FileCheck %s
// RUN: not disc-run %s --input index=40 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: %if cuda %{ disc-compile %s -o %t --name program --device cpu,cuda %}
// RUN: %if cuda %{ %standin not disc-run %t/libprogram.so \
// RUN:   --device cuda --input index=40 2>&1 | FileCheck %s --check-prefix=FAILS %}

// CUDA's own assertion is not used.
// RUN: %if cuda %{ grep -aq 'exit;' %t/program.o && not grep -aq __assertfail %t/program.o %}

func.func private @check(%i: index) {
  %c4 = arith.constant 4 : index
  %inside = arith.cmpi ult, %i, %c4 : index
  // FAILS: kernel-assertions.mlir:[[@LINE+1]]:3: {{.*}}main_kernel{{.*}}past the end
  cf.assert %inside, "past the end"
  return
}

// CHECK: 4xi64=0,1,2,3
func.func @main(%threads: index) -> memref<4xindex> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<4xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %some = arith.cmpi ult, %tx, %sx : index
    cf.assert %some, "a thread that does not exist"
    func.call @check(%tx) : (index) -> ()
    memref.store %tx, %out[%tx] : memref<4xindex>
    gpu.terminator
  }
  return %out : memref<4xindex>
}
