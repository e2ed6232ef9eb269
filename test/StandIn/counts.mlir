// What DISC_RAL_STANDIN_COUNTS writes for launches whose counts can be worked out.
// REQUIRES: cuda
// RUN: %standin DISC_RAL_STANDIN_COUNTS=%t DISC_RAL_STANDIN_LOG=%t.log disc-run %s --device cuda --input index=1 --input index=32
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: %python -m json.tool --json-lines %t > /dev/null
// RUN: %standin DISC_RAL_STANDIN_COUNTS=%t/absent not disc-run %s --device cuda \
// RUN:   --input index=1 --input index=32 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: cannot write '{{.*}}absent' for DISC_RAL_STANDIN_COUNTS

!tile = memref<2048xf32, #gpu.address_space<workgroup>>
!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // The odd lanes take a branch first, which must not split the later accesses.
    gpu.func @strided(%x: memref<2048xf32>, %y: memref<2048xf32>, %stride: index) workgroup(%tile: !tile) kernel {
      %c1 = arith.constant 1 : index
      %c0 = arith.constant 0 : index
      %t = gpu.thread_id x
      %at = arith.muli %t, %stride : index
      %odd = arith.andi %t, %c1 : index
      scf.for %i = %c0 to %odd step %c1 {
        %old = memref.load %y[%t] : memref<2048xf32>
        %new = arith.addf %old, %old : f32
        memref.store %new, %y[%t] : memref<2048xf32>
      }
      %value = memref.load %x[%at] : memref<2048xf32>
      memref.store %value, %tile[%at] : !tile
      gpu.barrier
      %first = memref.load %tile[%c0] : !tile
      memref.store %first, %y[%t] : memref<2048xf32>
      gpu.return
    }
    gpu.func @fused(%x: memref<2048xf32>, %a: memref<16x16xf16>) kernel {
      %c0 = arith.constant 0 : index
      %four = vector.load %x[%c0] {alignment = 16} : memref<2048xf32>, vector<4xf32>
      %fours = vector.fma %four, %four, %four : vector<4xf32>
      vector.store %fours, %x[%c0] {alignment = 16} : memref<2048xf32>, vector<4xf32>
      %two = vector.load %a[%c0, %c0] {alignment = 4} : memref<16x16xf16>, vector<2xf16>
      %twos = vector.fma %two, %two, %two : vector<2xf16>
      vector.store %twos, %a[%c0, %c0] {alignment = 4} : memref<16x16xf16>, vector<2xf16>
      gpu.return
    }
    gpu.func @product(%a: memref<16x16xf16>, %c: memref<16x16xf32>) kernel {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %x = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !A
      %y = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !B
      %start = gpu.subgroup_mma_constant_matrix %zero : !C
      %sum = gpu.subgroup_mma_compute %x, %y, %start : !A, !B -> !C
      gpu.subgroup_mma_store_matrix %sum, %c[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf32>
      gpu.return
    }
  }

  func.func @main(%near: index, %far: index) {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %x = gpu.alloc () : memref<2048xf32>
    %y = gpu.alloc () : memref<2048xf32>
    %a = gpu.alloc () : memref<16x16xf16>
    %c = gpu.alloc () : memref<16x16xf32>

    // Each of 6 warps reads 4 + 4 sectors and writes as many.
    // CHECK: {"kernel": "strided", "grid": [3, 1, 1], "block": [64, 1, 1], "warps": 6, "instructions": [[#COUNT:]],
    // CHECK-SAME: "sectors_read": 48, "sectors_written": 48, "bank_conflicts": 0, "tensor_ops": 0,
    // A warp stores to shared memory and loads from it. The blocks read the same sectors, which count for each.
    // CHECK-SAME: "multiply_adds": 0, "shared_accesses": 12, "block_sectors_read": 48, "widest_access": 4}
    gpu.launch_func @kernels::@strided blocks in (%c3, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<2048xf32>, %y : memref<2048xf32>, %near : index)

    // Each of 2 warps reads 4 + 32, and its store has 32 lanes on one bank.
    // CHECK-NEXT: "warps": 2, "instructions": [[#div(COUNT, 3)]],
    // CHECK-SAME: "sectors_read": 72, "sectors_written": 16, "bank_conflicts": 62,
    gpu.launch_func @kernels::@strided blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<2048xf32>, %y : memref<2048xf32>, %far : index)

    // CHECK-NEXT: "sectors_read": 32, "sectors_written": 32, "bank_conflicts": 0, "tensor_ops": 1, "tensor_multiply_adds": 4096,
    // Both factors are the same 16 sectors.
    // CHECK-SAME: "multiply_adds": 0, "shared_accesses": 0, "block_sectors_read": 16,
    gpu.launch_func @kernels::@product blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%a : memref<16x16xf16>, %c : memref<16x16xf32>)

    // Each of 3 threads has 4 multiply-adds in f32, and a pair in f16.
    // CHECK-NEXT: "multiply_adds": 18, {{.*}} "widest_access": 16}
    gpu.launch_func @kernels::@fused blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
        args(%x : memref<2048xf32>, %a : memref<16x16xf16>)

    // LOG: cuMemsetD{{.*}}Async fills 8192 bytes
    // LOG: cuMemcpyAsync copies 8192 bytes
    %one = arith.constant 1.0 : f32
    gpu.memset %x, %one : memref<2048xf32>, f32
    gpu.memcpy %y, %x : memref<2048xf32>, memref<2048xf32>
    return
  }
}
