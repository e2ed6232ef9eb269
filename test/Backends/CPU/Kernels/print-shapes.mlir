// RUN: disc-opt %s --disc-cpu-print-shapes -o /dev/null 2>&1 | FileCheck %s

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @values "values" grouped lanes 32 along thread_x {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  disc_ral.cpu_kernel @control "control" grouped lanes 32 along thread_x {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}

  // CHECK-LABEL: @m::@values: 32 lanes along thread_x
  func.func @values(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    %x = disc_ral.cpu_parameter 0 at 0 : !llvm.ptr
    %n = disc_ral.cpu_parameter 1 at 0 : i64
    %c8 = llvm.mlir.constant(8 : i64) : i64
    // CHECK-NEXT: %3 = llvm.add: uniform in the block{{$}}
    %block = llvm.add %bx, %n : i64
    // CHECK-NEXT: %4 = llvm.add: uniform{{$}}
    %row = llvm.add %ty, %n : i64
    // CHECK-NEXT: %5 = llvm.mul: linear, with stride 8{{$}}
    %offset = llvm.mul %tx, %c8 : i64
    // CHECK-NEXT: %6 = llvm.mul: linear, with a stride at run time{{$}}
    %column = llvm.mul %tx, %n : i64
    // CHECK-NEXT: %7 = llvm.icmp: uniform, if a test holds
    %inside = llvm.icmp "slt" %tx, %n : i64
    // CHECK-NEXT: %8 = llvm.urem: linear, with stride 1, if a test holds
    %wrapped = llvm.urem %tx, %n : i64
    // CHECK-NEXT: %9 = llvm.getelementptr: linear, with stride 8
    %address = llvm.getelementptr %x[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    // CHECK-NEXT: %10 = llvm.load: varying
    %v = llvm.load %address : !llvm.ptr -> i64
    // CHECK-NEXT: %11 = gpu.subgroup_reduce: uniform{{$}}
    %sum = gpu.subgroup_reduce add %v : (i64) -> i64
    return
  }

  // Lanes go round together, but leave at different times.
  // CHECK-LABEL: @m::@control:
  func.func @control(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // CHECK-NEXT: %0 = scf.while: varying
    // CHECK-NEXT: %arg16, which it carries: linear, with stride 1
    %last = scf.while (%i = %tx) : (i64) -> i64 {
      %more = llvm.icmp "slt" %i, %gx : i64
      scf.condition(%more) %i : i64
    } do {
    ^body(%i: i64):
      %next = llvm.add %i, %sx : i64
      scf.yield %next : i64
    }
    return
  }
}
