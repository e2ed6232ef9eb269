// RUN: disc-opt %s --disc-cuda-lower-to-nvvm | FileCheck %s --implicit-check-not=unrealized

#cuda = #disc_ral.device<"cuda">

// CHECK-LABEL: gpu.module @new
// CHECK-SAME: llvm.data_layout = "{{.+}}", llvm.target_triple = "nvptx64-nvidia-cuda"
// CHECK: llvm.mlir.global external {{.*}}addr_space = 3 : i32, alignment = 16 {{.*}} !llvm.array<0 x i8>
gpu.module @new [#nvvm.target<chip = "sm_90">] attributes {disc_ral.device = #cuda} {
  // CHECK-LABEL: llvm.func @floats(
  // CHECK-SAME: nvvm.kernel
  // CHECK: llvm.call @__nv_expf
  // CHECK: llvm.intr.fma{{.*}} -> bf16
  gpu.func @floats(%x: f32, %y: bf16) kernel {
    %e = math.exp %x : f32
    %f = math.fma %y, %y, %y : bf16
    gpu.return
  }

  // CHECK-LABEL: llvm.func @reports(
  // CHECK: cf.assert
  // CHECK: %[[WIDE:.*]] = llvm.fpext
  // CHECK: gpu.printf "%f", %[[WIDE]] : f64
  gpu.func @reports(%fine: i1, %x: f32) kernel {
    cf.assert %fine, "it is not"
    gpu.printf "%f", %x : f32
    gpu.return
  }

  // CHECK-LABEL: llvm.func @dynamic_shared_memory(
  // CHECK: nvvm.read.ptx.sreg.dynamic.smem.size
  gpu.func @dynamic_shared_memory() kernel {
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @no_intrinsic(
  // CHECK: llvm.inline_asm {{.*}}mbarrier.try_wait
  gpu.func @no_intrinsic(%barrier: !llvm.ptr<3>, %x: i32) kernel {
    nvvm.mbarrier.try_wait.parity %barrier, %x, %x : !llvm.ptr<3>, i32, i32
    gpu.return
  }
}

// The oldest target decides.
// CHECK-LABEL: gpu.module @old
// CHECK-NOT: llvm.intr.fma{{.*}} -> bf16
// CHECK: llvm.fptrunc {{.*}} to bf16
gpu.module @old [#nvvm.target<chip = "sm_90">, #nvvm.target<chip = "sm_75">] attributes {disc_ral.device = #cuda} {
  gpu.func @k(%y: bf16) kernel {
    %f = math.fma %y, %y, %y : bf16
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @other
// CHECK-NEXT: gpu.func
gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  gpu.func @k() kernel { gpu.return }
}
