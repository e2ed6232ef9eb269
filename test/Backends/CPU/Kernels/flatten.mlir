// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// CHECK-LABEL: disc_ral.cpu_kernel @attributions "attributions" flat
// CHECK: func.func @attributions(%arg0: i64, {{.*}}, %arg15: !llvm.ptr, %arg16: f32) attributes {gpu.kernel}
// CHECK: disc_ral.cpu_buffer private 4 x i32
// CHECK: disc_ral.cpu_buffer workgroup 23 x f32
// CHECK: memref.store %arg16
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @attributions(%v: f32) workgroup(%tile: memref<3x7xf32, strided<[8, 1]>, 3>)
        private(%own: memref<4xi32, 5>) kernel {
      %t = gpu.thread_id x
      memref.store %v, %tile[%t, %t] : memref<3x7xf32, strided<[8, 1]>, 3>
      gpu.return
    }
  }
  func.func @host(%v: f32) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@attributions blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%v : f32)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @branches
// CHECK-NOT: @meet
// CHECK: scf.if
// CHECK-NEXT: gpu.barrier
// CHECK-NOT: @meet
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    func.func @meet() {
      gpu.barrier
      return
    }
    gpu.func @branches(%c: i1) kernel {
      cf.cond_br %c, ^stay, ^exit
    ^stay:
      func.call @meet() : () -> ()
      cf.br ^exit
    ^exit:
      gpu.return
    }
  }
  func.func @host(%c: i1) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@branches blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%c : i1)
    return
  }
}

// -----

// CHECK-LABEL: func.func @forever
// CHECK: func.func @recursion
// CHECK-NEXT: call @forever(%arg16, %arg17)
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    func.func @forever(%x: memref<?xi32>, %i: index) {
      %v = arith.constant 1 : i32
      memref.store %v, %x[%i] : memref<?xi32>
      func.call @forever(%x, %i) : (memref<?xi32>, index) -> ()
      return
    }
    gpu.func @recursion(%x: memref<?xi32>, %i: index) kernel {
      func.call @forever(%x, %i) : (memref<?xi32>, index) -> ()
      gpu.return
    }
  }
  func.func @host(%x: memref<?xi32>, %i: index) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@recursion blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%x : memref<?xi32>, %i : index)
    return
  }
}
