// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten --disc-cpu-lower-threads --disc-cpu-scalarize \
// DEFINE:   --disc-cpu-choose-lanes
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// Lanes past the twelfth do nothing.
// CHECK-LABEL: disc_ral.cpu_kernel @along_y "along_y" grouped lanes 16 along thread_y
// CHECK: %[[INSIDE:.*]] = llvm.icmp "slt" %arg1,
// CHECK: scf.if %[[INSIDE]]
// CHECK: llvm.store
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @along_y(%x: memref<64x64xf32>, %v: f32) kernel {
      %i = gpu.thread_id x
      %j = gpu.thread_id y
      memref.store %v, %x[%i, %j] : memref<64x64xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<64x64xf32>, %v: f32) {
    %c1 = arith.constant 1 : index
    %c12 = arith.constant 12 : index
    %c16 = arith.constant 16 : index
    gpu.launch_func @m::@along_y blocks in (%c1, %c1, %c1) threads in (%c16, %c12, %c1)
        args(%x : memref<64x64xf32>, %v : f32)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @across_blocks "across_blocks" grouped lanes 32 along block_x
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @across_blocks(%x: memref<64x64xf32>, %v: f32) kernel {
      %i = gpu.block_id x
      %j = gpu.block_id y
      memref.store %v, %x[%j, %i] : memref<64x64xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<64x64xf32>, %v: f32) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @m::@across_blocks blocks in (%c64, %c64, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<64x64xf32>, %v : f32)
    return
  }
}

// -----

// A warp spans rows of the block, and its barrier stays for now.
// CHECK-LABEL: disc_ral.cpu_kernel @warp_ops "warp_ops" grouped lanes 32 along thread_x
// CHECK-SAME: flattens_block
// CHECK: disc_ral.cpu_buffer private 16 x i8 align 4 {interleaved, lane_stride = 4 : i64}
// CHECK: gpu.barrier
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @warp_ops(%i: index, %v: f32) private(%own: memref<4xf32, 5>) kernel {
      %sum = gpu.subgroup_reduce add %v : (f32) -> f32
      gpu.barrier
      memref.store %sum, %own[%i] : memref<4xf32, 5>
      gpu.return
    }
  }
  func.func @host(%i: index, %v: f32) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    gpu.launch_func @m::@warp_ops blocks in (%c1, %c1, %c1) threads in (%c8, %c4, %c1)
        args(%i : index, %v : f32)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @shared_row "shared_row" grouped lanes 16 along thread_x
// CHECK-SAME: block = array<i64: 16, 16, 1>
// CHECK-SAME: jammed_block = array<i64: 16, 4, 1>
// CHECK-COUNT-4: llvm.fadd
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @shared_row(%x: memref<64x64xf32>, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %i = gpu.thread_id x
      %j = gpu.thread_id y
      %first = memref.load %x[%j, %i] : memref<64x64xf32>
      %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %first) -> f32 {
        %v = memref.load %x[%k, %i] : memref<64x64xf32>
        %next = arith.addf %sum, %v : f32
        scf.yield %next : f32
      }
      memref.store %total, %x[%j, %i] : memref<64x64xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<64x64xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    gpu.launch_func @m::@shared_row blocks in (%c1, %c1, %c1) threads in (%c16, %c16, %c1)
        args(%x : memref<64x64xf32>, %n : index)
    return
  }
}
