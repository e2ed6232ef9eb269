// A million launches, dispatches, allocas and casts in one loop take no more
// stack than one.
// RUN: %cxx -shared -fPIC %S/Inputs/handlers.cpp -o %t.so
// RUN: disc-compile %s -o %t.bundle --name program
// RUN: (ulimit -s 512 && disc-run %t.bundle/libprogram.so --load %t.so) | FileCheck %s

// The stand-in takes longer over each launch, so it makes fewer.
// RUN: %if cuda %{ sed 's/constant 1000000/constant 1000/' %s > %t.mlir && \
// RUN:   %standin disc-run %t.mlir --device cuda --load %t.so | paste -s | grep -xP 'i64=1000\ti64=3000' %}

// CHECK: i64=1000000
// CHECK-NEXT: i64=3000000

func.func private @add_rank(memref<i64>, memref<*xi64>) attributes {llvm.emit_c_interface}

func.func @main(%ctx: !disc_ral.context) -> (i64, memref<i64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000000 : index
  %zero = arith.constant 0 : i64
  %count = memref.alloc() : memref<i64>
  memref.store %zero, %count[] : memref<i64>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%v = %zero) -> i64 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %one = arith.constant 1 : i64
      memref.atomic_rmw addi %one, %count[] : (i64, memref<i64>) -> i64
      gpu.terminator
    }
    %local = memref.alloca() : memref<4x4xi64>
    %any = memref.cast %local : memref<4x4xi64> to memref<*xi64>
    func.call @add_rank(%count, %any) : (memref<i64>, memref<*xi64>) -> ()
    %next = disc_ral.dispatch %ctx, "next"(%v) : (i64) -> i64
    scf.yield %next : i64
  }
  return %last, %count : i64, memref<i64>
}
