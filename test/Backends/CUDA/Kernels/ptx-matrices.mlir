// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cuda
// RUN: llvm-strings %t/program.o | FileCheck %s --implicit-check-not=positions

// The oldest chip has no tensor cores for f64, and none has them for f32.
// RUN: disc-compile %S/../../../Conformance/Programs/tiles.mlir -o %t --name old --device cuda --cuda-arch sm_75
// RUN: llvm-strings %t/old.o | FileCheck %s --check-prefix=OLD --implicit-check-not=tf32 --implicit-check-not=m8n8k4
// RUN: %standin DISC_RAL_STANDIN_ARCH=75 disc-run %t/libold.so --device cuda --entry wide_floats --input index=1 \
// RUN:   | FileCheck %s --check-prefix=RIGHT
// OLD: wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32
// RIGHT-COUNT-2: i64=0

!tile = memref<64x16xf16, #gpu.address_space<workgroup>>
!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf16, "COp">

// Tiles that are known to be aligned take no test.
// CHECK-LABEL: .entry main_kernel(
// CHECK: wmma.load.a.sync.aligned.row.m16n16k16.shared.f16
// CHECK: wmma.mma.sync.aligned.row.row.m16n16k16.f16.f16
// CHECK: wmma.store.d.sync.aligned.row.m16n16k16.shared.f16
func.func @main(%row: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %tile = memref.alloc() {alignment = 32} : !tile
    %a = gpu.subgroup_mma_load_matrix %tile[%row, %c0] {leadDimension = 16 : index} : !tile -> !A
    %b = gpu.subgroup_mma_load_matrix %tile[%c0, %c0] {leadDimension = 16 : index} : !tile -> !B
    %c = gpu.subgroup_mma_load_matrix %tile[%c0, %c0] {leadDimension = 16 : index} : !tile -> !C
    %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %d, %tile[%row, %c0] {leadDimension = 16 : index} : !C, !tile
    gpu.terminator
  }
  return
}
