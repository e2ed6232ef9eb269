// RUN: disc-opt %s --disc-gpu-to-cpu='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s --check-prefixes=CHECK,MVEC
// RUN: disc-opt %s --disc-gpu-to-cpu='triple=riscv64-linux-gnu' | FileCheck %s --check-prefixes=CHECK,LIBM

module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    // The loop over lanes for when the i32 index wraps is not counted.
    // CHECK-LABEL: disc_ral.kernel @m::@plain
    // MVEC-SAME: figures = {gathers = 0 : i64, scalarized_ops = 0 : i64, vector_width = 16 : i64}
    // LIBM-SAME: figures = {gathers = 0 : i64, scalarized_ops = 1 : i64, vector_width = 16 : i64}
    gpu.func @plain(%x: memref<?xf32>, %first: i32) kernel {
      %t = gpu.thread_id x
      %narrow = arith.index_cast %t : index to i32
      %sum = arith.addi %narrow, %first : i32
      %i = arith.index_cast %sum : i32 to index
      %v = memref.load %x[%i] : memref<?xf32>
      %s = math.sin %v : f32
      %e = math.exp %s : f32
      memref.store %e, %x[%i] : memref<?xf32>
      gpu.return
    }

    // An indirect load and a store to a column; an atomic and an f64 sine. Each
    // counts once, though the branch has a masked and an unmasked copy.
    // CHECK-LABEL: disc_ral.kernel @m::@slow
    // CHECK-SAME: figures = {gathers = 2 : i64, scalarized_ops = 2 : i64, vector_width = 32 : i64}
    gpu.func @slow(%at: memref<?xindex>, %x: memref<?x100xf64>, %n: index) kernel {
      %t = gpu.thread_id x
      %inside = arith.cmpi ult, %t, %n : index
      scf.if %inside {
        %i = memref.load %at[%t] : memref<?xindex>
        %v = memref.load %x[%n, %i] : memref<?x100xf64>
        %s = math.sin %v : f64
        memref.store %s, %x[%t, %n] : memref<?x100xf64>
        memref.atomic_rmw addf %s, %x[%i, %i] : (f64, memref<?x100xf64>) -> f64
      }
      gpu.return
    }
  }
  func.func @f(%x: memref<?xf32>, %first: i32, %at: memref<?xindex>, %y: memref<?x100xf64>, %n: index) {
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @m::@plain blocks in (%c1, %c1, %c1) threads in (%c16, %c1, %c1)
        args(%x : memref<?xf32>, %first : i32)
    gpu.launch_func @m::@slow blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%at : memref<?xindex>, %y : memref<?x100xf64>, %n : index)
    return
  }
}
