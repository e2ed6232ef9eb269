// DEFINE: %{passes} = --disc-cpu-specialize
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// CHECK-LABEL: disc_ral.cpu_kernel @two_sizes "two_sizes" specialized
// CHECK-SAME: {block = array<i64: 32, 1, 1>, grid = array<i64: 0, 1, 1>}
// CHECK-NEXT: disc_ral.cpu_kernel @two_sizes.1 "two_sizes" specialized
// CHECK-SAME: {block = array<i64: 0, 2, 1>, grid = array<i64: 4, 1, 1>}
// CHECK: gpu.func @two_sizes()
// CHECK: gpu.func @two_sizes.1()
// CHECK: gpu.launch_func @m::@two_sizes blocks
// CHECK: gpu.launch_func @m::@two_sizes.1 blocks
// CHECK: gpu.launch_func @m::@two_sizes blocks
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @two_sizes() kernel {
      gpu.return
    }
  }
  func.func @host(%n: index) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @m::@two_sizes blocks in (%c2, %c1, %c1) threads in (%c32, %c1, %c1)
    gpu.launch_func @m::@two_sizes blocks in (%c4, %c1, %c1) threads in (%n, %c2, %c1)
    gpu.launch_func @m::@two_sizes blocks in (%c4, %c1, %c1) threads in (%c32, %c1, %c1)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @five_sizes "five_sizes" specialized
// CHECK-SAME: block = array<i64: 0, 1, 1>
// CHECK-NOT: @five_sizes.1
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @five_sizes() kernel {
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    gpu.launch_func @m::@five_sizes blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    gpu.launch_func @m::@five_sizes blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    gpu.launch_func @m::@five_sizes blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
    gpu.launch_func @m::@five_sizes blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
    gpu.launch_func @m::@five_sizes blocks in (%c1, %c1, %c1) threads in (%c5, %c1, %c1)
    return
  }
}

// -----

// CHECK-LABEL: disc_ral.cpu_kernel @launched
// CHECK-NOT: @idle
// CHECK: func.func @called
// CHECK-NOT: @idle
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    func.func @called() {
      return
    }
    gpu.func @launched() kernel {
      func.call @called() : () -> ()
      gpu.return
    }
    gpu.func @idle() kernel {
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@launched blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

// The runtime does not know the size of the host's stack memory.
// CHECK-LABEL: disc_ral.cpu_kernel @checked
// CHECK-SAME: buffer_bytes = array<i64: 32, -1>
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cpu", options = {checked}>} {
    gpu.func @checked(%a: memref<8xf32>, %b: memref<8xf32>) kernel {
      gpu.return
    }
  }
  func.func @host(%x: memref<8xf32>) {
    %stack = memref.alloca() : memref<8xf32>
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@checked blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%stack : memref<8xf32>, %x : memref<8xf32>)
    return
  }
}
