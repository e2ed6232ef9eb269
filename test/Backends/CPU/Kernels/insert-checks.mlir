// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten --disc-cpu-insert-checks --split-input-file
// RUN: disc-opt %s --disc-cpu-configure=checked %{passes} | FileCheck %s
// RUN: disc-opt %s --disc-cpu-configure %{passes} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=llvm.call

// PLAIN: disc_ral.cpu_kernel @bounds "bounds" flat

// CHECK-LABEL: disc_ral.cpu_kernel @bounds "bounds" checked
// CHECK: arith.cmpi ult, %arg17, %c8
// CHECK: scf.if
// CHECK: llvm.call %{{.*}}(%arg15, {{.*}} vararg
// CHECK: memref.load
// CHECK: "out-of-bounds load: index [%lld] is outside shape [%lld]\00"
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @bounds(%x: memref<8xf32>, %i: index) kernel {
      %v = memref.load %x[%i] : memref<8xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<8xf32>, %i: index) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@bounds blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%x : memref<8xf32>, %i : index)
    return
  }
}

// -----

// CHECK-LABEL: func.func @barrier
// CHECK: llvm.getelementptr %{{.*}}[0, 6]
// CHECK: llvm.call
// CHECK-NEXT: gpu.barrier
// CHECK: llvm.getelementptr %{{.*}}[0, 7]
// CHECK: llvm.call
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @barrier() kernel {
      gpu.barrier
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@barrier blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}

// -----

// CHECK-LABEL: func.func @forever(%arg0: memref<?xi32>, %arg1: index, %arg2: !llvm.ptr, %arg3: i32)
// CHECK: llvm.call %{{.*}}(%arg2, %arg3,
// CHECK: call @forever(%arg0, %arg1, %arg2, %arg3)
// CHECK: call @forever(%arg16, %arg17, %arg15, %{{.*}})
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
