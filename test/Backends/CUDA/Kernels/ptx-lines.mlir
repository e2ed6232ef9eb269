// REQUIRES: cuda
// RUN: rm -rf %t && disc-compile %s -o %t --device cuda --dump-dir %t --dump isa
// RUN: cat %t/*.ptx | FileCheck %s --implicit-check-not=debug
// The driver compiles the PTX as it is.
// RUN: ptxas -arch sm_80 %t/*.ptx -o %t/whole.cubin

// The lines change neither the instructions nor the cubin.
// RUN: disc-opt %s --strip-debuginfo --mlir-print-debuginfo -o %t/bare.mlir
// RUN: disc-compile %t/bare.mlir -o %t/bare --device cuda --dump-dir %t/bare --dump isa
// RUN: diff <(grep -v '\.loc\|\.file' %t/*.ptx) <(grep -v '\.loc\|\.file' %t/bare/*.ptx)
// RUN: test "$(llvm-strings %t/ptx-lines.o | grep -c '^.target sm_80')" = 1

func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32 loc("odd \"{name\\\0A\C3\A9.py":7:3)
  return %y : f32
}

func.func @main(%x: memref<2xf32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // CHECK: .loc 1 [[@LINE+2]] 10
    // CHECK-NOT: .loc
    %a = memref.load %x[%c1] : memref<2xf32>
    // CHECK: ld.global
    // CHECK: .loc 1 [[@LINE+2]] 10
    // CHECK-NOT: .loc
    %b = math.exp %a : f32
    // CHECK: ex2.approx
    // CHECK: .loc 2 7 3
    // CHECK-NEXT: add.rn.f32
    %c = func.call @twice(%b) : (f32) -> f32
    // CHECK: .loc 1 [[@LINE+2]] 5
    // CHECK-NEXT: st.global
    memref.store %c, %x[%c1] : memref<2xf32>
    gpu.terminator
  }
  return
}
// CHECK: .file 1 "{{.*}}lines.mlir"
// CHECK: .file 2 "odd \042{name\\\n\303\251.py"
