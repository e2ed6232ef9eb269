// RUN: disc-opt %s --disc-cuda-lower-nvgpu | FileCheck %s

// CHECK-LABEL: @lowered
// CHECK: nvvm.cp.async.commit.group
gpu.module @lowered attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k() kernel {
    %group = nvgpu.device_async_create_group
    gpu.return
  }
}

// Upstream's pass would convert the type of the branch.
// CHECK-LABEL: @without
// CHECK: scf.if {{.*}} -> (index)
gpu.module @without attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  func.func @f(%c: i1, %x: index, %y: index) -> index {
    %z = scf.if %c -> index { scf.yield %x : index } else { scf.yield %y : index }
    return %z : index
  }
}

// CHECK-LABEL: @other
// CHECK: nvgpu.device_async_create_group
gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  gpu.func @k() kernel {
    %group = nvgpu.device_async_create_group
    gpu.return
  }
}
