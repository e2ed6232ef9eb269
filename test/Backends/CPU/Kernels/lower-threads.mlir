// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten --disc-cpu-lower-threads
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// The block's size is known, and the grid's is not.
// CHECK-LABEL: disc_ral.cpu_kernel @ids "ids" lowered
// CHECK: llvm.func @ids(
// CHECK: %[[SIZE:.*]] = llvm.mlir.constant(48 : index)
// CHECK: %[[SUM:.*]] = llvm.add %arg0, %[[SIZE]]
// CHECK: llvm.mul %[[SUM]], %arg9
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @ids(%x: memref<index>) kernel {
      %t = gpu.thread_id x
      %size = gpu.block_dim x
      %blocks = gpu.grid_dim x
      %sum = arith.addi %t, %size : index
      %product = arith.muli %sum, %blocks : index
      memref.store %product, %x[] : memref<index>
      gpu.return
    }
  }
  func.func @host(%x: memref<index>, %n: index) {
    %c1 = arith.constant 1 : index
    %c48 = arith.constant 48 : index
    gpu.launch_func @m::@ids blocks in (%n, %c1, %c1) threads in (%c48, %c1, %c1)
        args(%x : memref<index>)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @memory
// CHECK-NOT: @tile
// CHECK-DAG: disc_ral.cpu_buffer workgroup 16 x i8 align 32
// CHECK-DAG: disc_ral.cpu_buffer private 4 x i8
// CHECK-DAG: disc_ral.cpu_buffer dynamic 0 x i8
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    memref.global "private" @tile : memref<16xi8, 3> {alignment = 32}
    gpu.func @memory(%i: index, %v: i8) kernel {
      %tile = memref.get_global @tile : memref<16xi8, 3>
      %own = memref.alloca() : memref<4xi8>
      %rest = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      memref.store %v, %tile[%i] : memref<16xi8, 3>
      memref.store %v, %own[%i] : memref<4xi8>
      memref.store %v, %rest[%i] : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.return
    }
  }
  func.func @host(%i: index, %v: i8) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@memory blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%i : index, %v : i8)
    return
  }
}

// -----

// CHECK-LABEL: llvm.func @control
// CHECK: scf.while
// CHECK: gpu.barrier
// CHECK: scf.if
// CHECK: llvm.mlir.addressof @[[TEXT:.*]] :
// CHECK: disc_ral.cpu_stop %{{.*}}(%arg15,
// CHECK: llvm.mlir.global internal constant @[[TEXT]]("too far\00")
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @control(%n: index, %fine: i1) kernel {
      %t = gpu.thread_id x
      scf.for %i = %t to %n step %n {
        gpu.barrier
      }
      cf.assert %fine, "too far"
      gpu.return
    }
  }
  func.func @host(%n: index, %fine: i1) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@control blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%n : index, %fine : i1)
    return
  }
}

// -----

// Upstream's canonicalization makes such ops of those that were expanded.
// CHECK-LABEL: llvm.func @shape_cast
// CHECK-NOT: vector.shape_cast
// CHECK: llvm.store
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @shape_cast(%x: memref<vector<4x1xf32>>, %y: memref<vector<4xf32>>) kernel {
      %row = memref.load %y[] : memref<vector<4xf32>>
      %column = vector.shape_cast %row : vector<4xf32> to vector<4x1xf32>
      memref.store %column, %x[] : memref<vector<4x1xf32>>
      gpu.return
    }
  }
  func.func @host(%x: memref<vector<4x1xf32>>, %y: memref<vector<4xf32>>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@shape_cast blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%x : memref<vector<4x1xf32>>, %y : memref<vector<4xf32>>)
    return
  }
}
