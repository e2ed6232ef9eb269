// Two entries return how many elements differ from linalg's, and one element.

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">

func.func private @pattern() -> i32 {
  %seed = memref.get_global @seed : memref<i32>
  %old = memref.load %seed[] : memref<i32>
  %factor = arith.constant 75 : i32
  %modulus = arith.constant 65537 : i32
  %product = arith.muli %old, %factor : i32
  %new = arith.remui %product, %modulus : i32
  memref.store %new, %seed[] : memref<i32>
  %c9 = arith.constant 9 : i32
  %c3 = arith.constant 3 : i32
  %digit = arith.remui %new, %c9 : i32
  %small = arith.subi %digit, %c3 : i32
  return %small : i32
}
memref.global "private" @seed : memref<i32> = dense<1>

// Two warps each compute a tile of a * transpose(b), in a loop that carries the
// sum, and negate it.
// CASE: --entry halves
// OUT: i64=0
// OUT: f32=-130
func.func @halves() -> (index, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c48 = arith.constant 48 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<32x48xf16>
  %b = memref.alloc() : memref<16x48xf16>
  %c = memref.alloc() : memref<32x16xf32>
  scf.parallel (%i, %k) = (%c0, %c0) to (%c32, %c48) step (%c1, %c1) {
    %v = func.call @pattern() : () -> i32
    %x = arith.sitofp %v : i32 to f16
    memref.store %x, %a[%i, %k] : memref<32x48xf16>
    %w = func.call @pattern() : () -> i32
    %y = arith.sitofp %w : i32 to f16
    %j = arith.remui %i, %c16 : index
    memref.store %y, %b[%j, %k] : memref<16x48xf16>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %warp = gpu.subgroup_id : index
    %row = arith.muli %warp, %c16 : index
    %start = gpu.subgroup_mma_constant_matrix %zero : !C
    %sum = scf.for %k = %c0 to %c48 step %c16 iter_args(%partial = %start) -> !C {
      %x = gpu.subgroup_mma_load_matrix %a[%row, %k] {leadDimension = 48 : index} : memref<32x48xf16> -> !A
      %y = gpu.subgroup_mma_load_matrix %b[%c0, %k] {leadDimension = 48 : index, transpose} : memref<16x48xf16> -> !B
      %next = gpu.subgroup_mma_compute %x, %y, %partial {b_transpose} : !A, !B -> !C
      scf.yield %next : !C
    }
    %negated = gpu.subgroup_mma_elementwise negatef %sum : (!C) -> !C
    gpu.subgroup_mma_store_matrix %negated, %c[%row, %c0] {leadDimension = 16 : index} : !C, memref<32x16xf32>
    gpu.terminator
  }
  %corner = memref.load %c[%c1, %c0] : memref<32x16xf32>
  linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                                 affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %b : memref<32x48xf16>, memref<16x48xf16>) outs(%c : memref<32x16xf32>)
  %wrong = memref.alloca() : memref<index>
  memref.store %c0, %wrong[] : memref<index>
  linalg.reduce ins(%c : memref<32x16xf32>) outs(%wrong : memref<index>) dimensions = [0, 1]
    (%v: f32, %n: index) {
      %differs = arith.cmpf une, %v, %zero : f32
      %one = arith.index_castui %differs : i1 to index
      %m = arith.addi %n, %one : index
      linalg.yield %m : index
    }
  %count = memref.load %wrong[] : memref<index>
  return %count, %corner : index, f32
}

!SA = !gpu.mma_matrix<16x16xsi8, "AOp">
!SB = !gpu.mma_matrix<16x16xsi8, "BOp">
!SC = !gpu.mma_matrix<16x16xi32, "COp">

// CASE: --entry bytes
// OUT: i64=0
// OUT: i32=-13
func.func @bytes() -> (index, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<16x16xi8>
  %b = memref.alloc() : memref<16x16xi8>
  %c = memref.alloc() : memref<16x16xi32>
  scf.parallel (%i, %k) = (%c0, %c0) to (%c16, %c16) step (%c1, %c1) {
    %v = func.call @pattern() : () -> i32
    %x = arith.trunci %v : i32 to i8
    memref.store %x, %a[%i, %k] : memref<16x16xi8>
    memref.store %x, %b[%k, %i] : memref<16x16xi8>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %start = gpu.subgroup_mma_constant_matrix %zero : !SC
    %x = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xi8> -> !SA
    %y = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xi8> -> !SB
    %sum = gpu.subgroup_mma_compute %x, %y, %start : !SA, !SB -> !SC
    %negated = gpu.subgroup_mma_elementwise subi %start, %sum : (!SC, !SC) -> !SC
    gpu.subgroup_mma_store_matrix %negated, %c[%c0, %c0] {leadDimension = 16 : index} : !SC, memref<16x16xi32>
    gpu.terminator
  }
  %corner = memref.load %c[%c1, %c0] : memref<16x16xi32>
  linalg.matmul ins(%a, %b : memref<16x16xi8>, memref<16x16xi8>) outs(%c : memref<16x16xi32>)
  %wrong = memref.alloca() : memref<index>
  memref.store %c0, %wrong[] : memref<index>
  linalg.reduce ins(%c : memref<16x16xi32>) outs(%wrong : memref<index>) dimensions = [0, 1]
    (%v: i32, %n: index) {
      %differs = arith.cmpi ne, %v, %zero : i32
      %one = arith.index_castui %differs : i1 to index
      %m = arith.addi %n, %one : index
      linalg.yield %m : index
    }
  %count = memref.load %wrong[] : memref<index>
  return %count, %corner : index, i32
}

// Between them, the threads hold every element once.
// CASE: --entry thread_local
// OUT: f32=9
// OUT: f32=9
func.func @thread_local() -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c15 = arith.constant 15 : index
  %c32 = arith.constant 32 : index
  %three = arith.constant 3.0 : f32
  %c = memref.alloc() : memref<16x16xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %start = gpu.subgroup_mma_constant_matrix %three : !C
    %squares = scf.for %k = %c0 to %c8 step %c1 iter_args(%m = %start) -> !C {
      %v = gpu.subgroup_mma_extract_thread_local %m[%k] : !C -> f32
      %w = arith.mulf %v, %v : f32
      %next = gpu.subgroup_mma_insert_thread_local %w, %m[%k] : f32, !C -> !C
      scf.yield %next : !C
    }
    gpu.subgroup_mma_store_matrix %squares, %c[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf32>
    gpu.terminator
  }
  %first = memref.load %c[%c0, %c0] : memref<16x16xf32>
  %last = memref.load %c[%c15, %c15] : memref<16x16xf32>
  return %first, %last : f32, f32
}
