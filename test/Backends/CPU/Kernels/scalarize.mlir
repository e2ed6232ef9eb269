// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten --disc-cpu-lower-threads --disc-cpu-scalarize
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// CHECK-LABEL: disc_ral.cpu_kernel @vectors "vectors" scalar
// CHECK: func.func @vectors({{.*}} %arg15: !llvm.ptr) attributes
// CHECK-NEXT: disc_ral.cpu_parameter 1 at 0 : !llvm.ptr
// CHECK-NEXT: %[[FIRST:.*]] = disc_ral.cpu_parameter 3 at 0 : f32
// CHECK-NEXT: %[[SECOND:.*]] = disc_ral.cpu_parameter 3 at 4 : f32
// CHECK-NEXT: disc_ral.cpu_buffer workgroup 40 x i8 align 8
// CHECK: llvm.fmul %[[FIRST]], %[[FIRST]] : f32
// CHECK: llvm.fmul %[[SECOND]], %[[SECOND]] : f32
// CHECK-COUNT-4: llvm.store {{.*}} : f32, !llvm.ptr
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @vectors(%x: memref<vector<2xf32>>, %v: vector<2xf32>)
        workgroup(%tile: memref<5xvector<2xf32>, 3>) kernel {
      %t = gpu.thread_id x
      %square = arith.mulf %v, %v : vector<2xf32>
      memref.store %square, %x[] : memref<vector<2xf32>>
      memref.store %square, %tile[%t] : memref<5xvector<2xf32>, 3>
      gpu.return
    }
  }
  func.func @host(%x: memref<vector<2xf32>>, %v: vector<2xf32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@vectors blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%x : memref<vector<2xf32>>, %v : vector<2xf32>)
    return
  }
}

// -----

// CHECK-LABEL: func.func @division
// CHECK: %[[SAFE:.*]] = llvm.select
// CHECK: llvm.udiv %{{.*}}, %[[SAFE]]
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @division(%x: memref<i32>, %a: i32, %b: i32) kernel {
      %q = arith.divui %a, %b : i32
      memref.store %q, %x[] : memref<i32>
      gpu.return
    }
  }
  func.func @host(%x: memref<i32>, %a: i32) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@division blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%x : memref<i32>, %a : i32, %a : i32)
    return
  }
}
