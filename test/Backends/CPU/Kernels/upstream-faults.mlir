// RUN: disc-run %s --entry narrow_index | FileCheck %s
// RUN: disc-run %s --entry private_view --input index=1 --checked | grep -x 2xi8=0,1
// RUN: disc-compile %s -o %t --target-triple x86_64-linux-gnu --target-cpu x86-64-v4

// Upstream's canonicalization cancels the two casts.
// CHECK: 6xi64=0,1,2,3,0,1
func.func @narrow_index() -> memref<6xindex> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<6xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %narrow = arith.index_castui %tx : index to i2
    %wide = arith.index_castui %narrow : i2 to index
    memref.store %wide, %out[%tx] : memref<6xindex>
    gpu.terminator
  }
  return %out : memref<6xindex>
}

// With AVX-512, LLVM cannot select the permutation that it makes of this.
func.func @narrow_shuffle(%out: memref<?xindex, strided<[?]>>, %rows: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %rows, %sz = %c1) {
    %two = arith.constant 2 : i32
    %last = arith.constant 31 : i32
    %warp = arith.constant 32 : i32
    %whole_warps = arith.constant -32 : i32
    %i = affine.apply affine_map<(x, y, z)[h] -> ((z * h + y) * 2 + x)>(%tx, %ty, %tz)[%sy]
    %position = arith.index_castui %i : index to i32
    %first = arith.andi %position, %whole_warps : i32
    %left = arith.subi %two, %first : i32
    %width = arith.minsi %left, %warp : i32
    %own = arith.index_castui %tx : index to i16
    %other, %valid = gpu.shuffle idx %own, %last, %width : i16
    %wide = arith.index_cast %other : i16 to index
    memref.store %wide, %out[%i] : memref<?xindex, strided<[?]>>
    gpu.terminator
  }
  return
}

// Checked mode subtracts each lane's address of the buffer from that of the view.
// InstCombine breaks the IR if it sees them as pointers.
!bytes = memref<16xi8, #gpu.address_space<private>>
!tail = memref<12xi8, #gpu.address_space<private>>
func.func @private_view(%i: index) -> memref<2xi8> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) private(%bytes: !bytes) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0 : i8
    %tail = memref.view %bytes[%c4][] : !bytes to !tail
    %own = arith.index_cast %tx : index to i8
    memref.store %zero, %tail[%c0] : !tail
    memref.store %own, %tail[%i] : !tail
    %back = vector.load %tail[%c0] : !tail, vector<4xi8>
    %second = vector.extract %back[1] : i8 from vector<4xi8>
    memref.store %second, %out[%tx] : memref<2xi8>
    gpu.terminator
  }
  return %out : memref<2xi8>
}
