// REQUIRES: cuda
// DEFINE: %{compile} = disc-opt %s --disc-ral-inject-execution-context \
// DEFINE:   --disc-ral-assign-devices=devices=cuda --disc-expand-ops
// RUN: %{compile} --disc-gpu-to-cuda | sed 's/\\0A/\n/g; s/\\09/ /g' | FileCheck %s
// RUN: %{compile} --disc-gpu-to-cuda=cuda-arch=sm_86,sm_120 | FileCheck %s --check-prefix=TWO
// RUN: not %{compile} --disc-gpu-to-cuda=cuda-arch=sm80 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not %{compile} --disc-gpu-to-cuda=cuda-arch=sm_50 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: env CUDA_ROOT=%t.absent not %{compile} --disc-gpu-to-cuda 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %{compile} --disc-gpu-to-cuda=cuda-toolkit=%t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT

// The device may be a string, also in a plugin that is loaded for its passes alone.
// RUN: disc-opt %s --disc-expand-ops | sed 's/gpu.module @kernels/& attributes {disc_ral.device = "cuda"}/' > %t.mlir
// RUN: disc-opt %t.mlir --disc-gpu-to-cuda=cuda-arch=sm_86,sm_120 | FileCheck %s --check-prefix=TWO
// RUN: mlir-opt --load-pass-plugin=%plugin %t.mlir \
// RUN:   --pass-pipeline='builtin.module(disc-gpu-to-cuda{cuda-arch=sm_86,sm_120})' | FileCheck %s --check-prefix=TWO

// TWO: "sm_86"{{.*}}bin = "\7FELF{{.*}}.target sm_86{{.*}}"sm_120"{{.*}}bin = "\7FELF{{.*}}.target sm_120
// UNKNOWN: unknown CUDA architecture 'sm80'; did you mean 'sm_80'?
// OLD: ptxas' reads PTX up to {{.*}}, and does not have sm_50
// ABSENT: needs the CUDA toolkit, but there is no '{{.*}}.absent/bin/ptxas'

// CHECK: gpu.binary @kernels {{.*}}bin = "\7FELF
// CHECK: .target sm_80
// CHECK: .extern .shared .align 16 .b8 {{.*}}[];
// CHECK: .entry kernel_odd_name(
// libdevice's exp is inlined.
// CHECK-DAG: ex2.approx
// A shuffle names only the lanes that exist.
// CHECK-DAG: vote.sync.ballot.b32 [[MEMBERS:%r[0-9]+]],
// CHECK: shfl.sync.idx.b32 {{.*}}, 31, [[MEMBERS]];
// CHECK-NOT: .visible .entry
// CHECK: gpu.launch_func @kernels::@kernel_odd_name
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @"odd.name"(%x: memref<32xf32>) kernel {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %width = arith.constant 8 : i32
      %i = gpu.thread_id x
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %tile = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xf32, #gpu.address_space<workgroup>>
      %v = memref.load %tile[%i] : memref<32xf32, #gpu.address_space<workgroup>>
      %e = math.exp %v : f32
      %w, %valid = gpu.shuffle up %e, %one, %width : f32
      memref.store %w, %x[%i] : memref<32xf32>
      gpu.return
    }
    gpu.func @never_launched() kernel {
      gpu.return
    }
  }
  func.func @main(%x: memref<32xf32>, %n: index) {
    gpu.launch_func @kernels::@"odd.name" blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : memref<32xf32>)
    return
  }
}
