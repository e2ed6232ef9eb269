// RUN: disc-opt %s --disc-cuda-lower-warp-ops | FileCheck %s --implicit-check-not=gpu.barrier --implicit-check-not=gpu.subgroup

gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  // CHECK-LABEL: @whole_warps
  // CHECK-NOT: nvvm.vote
  // CHECK-COUNT-5: nvvm.shfl.sync idx %c-1_i32
  // CHECK: nvvm.barrier0
  gpu.func @whole_warps(%x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %sum = gpu.subgroup_reduce add %x : (i32) -> i32
    gpu.barrier
    gpu.return
  }

  // CHECK-LABEL: func.func @first(%{{.*}}: i32,
  // CHECK-SAME: %[[CALLERS:.*]]: i32) -> i32
  // CHECK: nvvm.shfl.sync idx %[[CALLERS]],
  func.func @first(%x: i32) -> i32 {
    %y = gpu.subgroup_broadcast %x, first_active_lane : i32
    return %y : i32
  }

  // CHECK-LABEL: @divergent
  // CHECK: %[[TAKEN:.*]] = nvvm.vote.sync ballot %c255_i32,
  // CHECK: scf.if
  // CHECK: call @first(%{{.*}}, %[[TAKEN]])
  // CHECK: llvm.nvvm.barrier.cta.sync.all
  gpu.func @divergent(%x: i32, %n: index) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    %i = gpu.thread_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %y = func.call @first(%x) : (i32) -> i32
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: @after_a_failure
  // CHECK: llvm.nvvm.barrier.cta.red.popc.aligned.all
  // CHECK: nvvm.exit
  gpu.func @after_a_failure(%fine: i1) kernel {
    cf.assert %fine, "it is not"
    gpu.barrier
    gpu.return
  }
}
