// RUN: disc-opt %s --disc-cuda-prepare-kernels | FileCheck %s
// RUN: disc-opt %s --disc-cuda-prepare-kernels --disc-cuda-prepare-kernels | FileCheck %s

module attributes {gpu.container_module} {
  // CHECK-LABEL: gpu.module @names
  // CHECK: gpu.func @kernel_odd_name()
  // CHECK-NOT: @unused
  gpu.module @names attributes {disc_ral.device = #disc_ral.device<"cuda">, disc_ral.original = "source"} {
    gpu.func @"odd.name"() kernel { gpu.return }
    gpu.func @unused() kernel { gpu.return }
  }

  // CHECK-LABEL: gpu.module @widths
  // CHECK: gpu.func @k(%[[X:.*]]: i32, %{{.*}}: i1, %[[V:.*]]: vector<4xi8>)
  // CHECK-DAG: arith.trunci %[[X]] : i32 to i17
  // CHECK-DAG: arith.trunci %[[V]] : vector<4xi8> to vector<4xi1>
  gpu.module @widths attributes {disc_ral.device = #disc_ral.device<"cuda">} {
    gpu.func @k(%x: i17, %y: i1, %v: vector<4xi1>) kernel { gpu.return }
  }

  // CHECK-LABEL: gpu.module @other
  // CHECK: gpu.func @unused()
  gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {
    gpu.func @unused() kernel { gpu.return }
  }

  // CHECK-LABEL: func.func @main
  // CHECK-COUNT-2: gpu.launch_func @names::@kernel_odd_name
  // CHECK: %[[WIDE:.*]] = arith.extui %{{.*}} : i17 to i32
  // CHECK: gpu.launch_func @widths::@k {{.*}} args(%[[WIDE]] : i32,
  func.func @main(%n: index, %x: i17, %y: i1, %v: vector<4xi1>) {
    gpu.launch_func @names::@"odd.name" blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @names::@"odd.name" blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @widths::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : i17, %y : i1, %v : vector<4xi1>)
    return
  }
  // CHECK: disc_ral.kernel @names::@kernel_odd_name "source::odd.name"
  // CHECK-NEXT: disc_ral.kernel @widths::@k "widths::k"
  // CHECK-NOT: disc_ral.kernel
}
