// Each program runs once at its limit, and once past it.

// RUN: disc-opt %s --disc-lower-to-llvm=checked -o /dev/null
// RUN: disc-compile %s -o %t --name program --checked
// DEFINE: %{run} = disc-run %t/libprogram.so --entry

// RUN: %{run} load --input 4xi32=1,2,3,4 --input index=2
// RUN: not %{run} load --input 4xi32=1,2,3,4 --input index=3 2>&1 | FileCheck %s --check-prefix=LOAD
func.func @load(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    // LOAD: bounds.mlir:[[@LINE+1]]:{{[0-9]+}}: kernel '{{.*}}' failed: block (1, 0, 0), thread (1, 0, 0): out-of-bounds load: index [4] is outside shape [4]
    %v = memref.load %x[%i] : memref<?xi32>
    memref.store %v, %x[%i] : memref<?xi32>
    gpu.terminator
  }
  return
}

// The address is in the buffer, but in the next row.
// RUN: %{run} row --input index=3
// RUN: not %{run} row --input index=4 2>&1 | FileCheck %s --check-prefix=ROW
func.func @row(%n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.alloc() : memref<2x3xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c2, %sz = %c1) {
    // ROW: :[[@LINE+1]]:{{.*}} thread (3, 0, 0): out-of-bounds store: index [0, 3] is outside shape [2, 3]
    memref.store %tx, %x[%ty, %tx] : memref<2x3xindex>
    gpu.terminator
  }
  return
}

// This access would crash if it were made.
// RUN: %{run} far --input 4xi32=1,2,3,4 --input index=3
// RUN: not %{run} far --input 4xi32=1,2,3,4 --input index=-100000000000 2>&1 | FileCheck %s --check-prefix=FAR
func.func @far(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    // FAR: :[[@LINE+1]]:{{.*}} out-of-bounds atomic: index [-100000000000] is outside
    memref.atomic_rmw addi %one, %x[%n] : (i32, memref<?xi32>) -> i32
    gpu.terminator
  }
  return
}

// RUN: %{run} generic --input 4xi32=1,2,3,4 --input index=4
// RUN: not %{run} generic --input 4xi32=1,2,3,4 --input index=5 2>&1 | FileCheck %s --check-prefix=GENERIC
func.func @generic(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    // GENERIC: :[[@LINE+1]]:{{.*}} thread (4, 0, 0): out-of-bounds atomic
    memref.generic_atomic_rmw %x[%tx] : memref<?xi32> {
    ^bb0(%old: i32):
      %new = arith.muli %old, %old : i32
      memref.atomic_yield %new : i32
    }
    gpu.terminator
  }
  return
}

// RUN: %{run} vector --input 4xi32=1,2,3,4 --input index=2
// RUN: not %{run} vector --input 4xi32=1,2,3,4 --input index=3 2>&1 | FileCheck %s --check-prefix=VECTOR
func.func @vector(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %v = arith.constant dense<1> : vector<3xi32>
    // VECTOR: :[[@LINE+1]]:{{.*}} thread (2, 0, 0): out-of-bounds store: 3 elements at index [2] do not fit shape [4]
    vector.transfer_write %v, %x[%tx] {in_bounds = [true]} : vector<3xi32>, memref<?xi32>
    gpu.terminator
  }
  return
}

// Elements that are off are no accesses.
// RUN: %{run} masked --input 4xi32=1,2,3,4 --input index=4
// RUN: not %{run} masked --input 4xi32=1,2,3,4 --input index=5 2>&1 | FileCheck %s --check-prefix=MASKED
func.func @masked(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %v = arith.constant dense<1> : vector<8xi32>
    %on = vector.create_mask %n : vector<8xi1>
    // MASKED: :[[@LINE+1]]:{{.*}} out-of-bounds load: index [4] is outside
    %w = vector.maskedload %x[%c0], %on, %v : memref<?xi32>, vector<8xi1>, vector<8xi32> into vector<8xi32>
    vector.transfer_write %w, %x[%c0] : vector<8xi32>, memref<?xi32>
    gpu.terminator
  }
  return
}

// RUN: %{run} compress --input 4xi32=1,2,3,4 --input index=4
// RUN: not %{run} compress --input 4xi32=1,2,3,4 --input index=3 2>&1 | FileCheck %s --check-prefix=COMPRESS
func.func @compress(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %v = arith.constant dense<1> : vector<8xi32>
    %on = vector.create_mask %n : vector<8xi1>
    %all = arith.constant dense<true> : vector<8xi1>
    %rest = arith.xori %on, %all : vector<8xi1>
    // COMPRESS: :[[@LINE+1]]:{{.*}} out-of-bounds store: index [4] is outside
    vector.compressstore %x[%c0], %rest, %v : memref<?xi32>, vector<8xi1>, vector<8xi32>
    gpu.terminator
  }
  return
}

// A gather's offsets may cross rows.
// RUN: %{run} gather --input index=2
// RUN: not %{run} gather --input index=3 2>&1 | FileCheck %s --check-prefix=GATHER
func.func @gather(%n: index) {
  %c1 = arith.constant 1 : index
  %x = memref.alloc() : memref<2x3xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %v = arith.constant dense<1> : vector<8xi32>
    %on = vector.create_mask %n : vector<8xi1>
    %at = arith.constant dense<[0, 5, 6, 0, 0, 0, 0, 0]> : vector<8xi32>
    // GATHER: :[[@LINE+1]]:{{.*}} out-of-bounds load past the memref: bytes [24, 28) of 24
    %w = vector.gather %x[%c0, %c0][%at], %on, %v
        : memref<2x3xi32>, vector<8xi32>, vector<8xi1>, vector<8xi32> into vector<8xi32>
    vector.scatter %x[%c0, %c0][%at], %on, %w : memref<2x3xi32>, vector<8xi32>, vector<8xi1>, vector<8xi32>
    gpu.terminator
  }
  return
}

// RUN: %{run} matrix --input index=4
// RUN: not %{run} matrix --input index=5 2>&1 | FileCheck %s --check-prefix=MATRIX
func.func @matrix(%n: index) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %x = memref.alloc() : memref<20x16xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1.0 : f32
    %m = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xf32, "COp">
    // MATRIX: :[[@LINE+1]]:{{.*}} out-of-bounds store past the memref
    gpu.subgroup_mma_store_matrix %m, %x[%n, %c0] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf32, "COp">, memref<20x16xf32>
    gpu.terminator
  }
  return
}

// RUN: %{run} own --input index=3
// RUN: not %{run} own --input index=4 2>&1 | FileCheck %s --check-prefix=OWN
func.func @own(%n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %own = memref.alloca() : memref<3xindex>
    // OWN: :[[@LINE+1]]:{{.*}} thread (3, 0, 0): out-of-bounds store: index [3] is outside shape [3]
    memref.store %tx, %own[%tx] : memref<3xindex>
    gpu.terminator
  }
  return
}

!tile = memref<2x2xindex, strided<[4, 1], offset: ?>>

// RUN: %{run} tile --input index=2
// RUN: not %{run} tile --input index=3 2>&1 | FileCheck %s --check-prefix=TILE
func.func @tile(%n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.alloc() : memref<4x4xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %tile = memref.subview %x[0, %n][2, 2][1, 1] : memref<4x4xindex> to !tile
    // TILE: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): out-of-bounds store: the view at {{.*}}:[[@LINE-1]]:{{[0-9]+}} runs past its parent: index [0, 4] is outside shape [4, 4]
    memref.store %tx, %tile[%ty, %tx] : !tile
    gpu.terminator
  }
  return
}

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<?xi32, #gpu.address_space<workgroup>>

// RUN: %{run} dynamic --input index=3
// RUN: not %{run} dynamic --input index=4 2>&1 | FileCheck %s --check-prefix=DYNAMIC
func.func @dynamic(%n: index) {
  %c1 = arith.constant 1 : index
  %size = arith.constant 16 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %c4 = arith.constant 4 : index
    %bytes = gpu.dynamic_shared_memory : !bytes
    %words = memref.view %bytes[%c4][%sx] : !bytes to !words
    // DYNAMIC: :[[@LINE+1]]:{{.*}} thread (3, 0, 0): out-of-bounds store: the view runs past its buffer: bytes [16, 20) of 16
    memref.store %size, %words[%tx] : !words
    gpu.terminator
  }
  return
}

!part = memref<2xi32, strided<[1], offset: ?>>
memref.global "private" @table : memref<4xi32> = dense<0>

// The host makes these views, of each kind of buffer.
// RUN: %{run} argument --input 4xi32=1,2,3,4 --input index=2
// RUN: not %{run} argument --input 4xi32=1,2,3,4 --input index=3 2>&1 | FileCheck %s --check-prefix=ARGUMENT
func.func @argument(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %part = memref.subview %x[%n][2][1] : memref<?xi32> to !part
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    // ARGUMENT: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): out-of-bounds store: the view runs past its buffer: bytes [16, 20) of 16
    memref.store %one, %part[%tx] : !part
    gpu.terminator
  }
  return
}

// RUN: %{run} allocation --input index=2
// RUN: not %{run} allocation --input index=3 2>&1 | FileCheck %s --check-prefix=ALLOCATION
func.func @allocation(%n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %x = memref.alloc(%c4) : memref<?xi32>
  %part = memref.subview %x[%n][2][1] : memref<?xi32> to !part
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    // ALLOCATION: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): out-of-bounds store: the view runs past its buffer: bytes [16, 20) of 16
    memref.store %one, %part[%tx] : !part
    gpu.terminator
  }
  return
}

// RUN: %{run} global --input index=2
// RUN: not %{run} global --input index=3 2>&1 | FileCheck %s --check-prefix=GLOBAL
func.func @global(%n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.get_global @table : memref<4xi32>
  %part = memref.subview %x[%n][2][1] : memref<4xi32> to !part
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    // GLOBAL: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): out-of-bounds store: the view runs past its buffer: bytes [16, 20) of 16
    memref.store %one, %part[%tx] : !part
    gpu.terminator
  }
  return
}

// A view that goes through control flow is checked as a whole.
// RUN: %{run} chosen --input 4xi32=1,2,3,4 --input index=2
// RUN: not %{run} chosen --input 4xi32=1,2,3,4 --input index=3 2>&1 | FileCheck %s --check-prefix=CHOSEN
func.func @chosen(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %a = memref.subview %x[%tx][2][1] : memref<?xi32> to !part
    %b = memref.subview %x[%n][2][1] : memref<?xi32> to !part
    %first = arith.cmpi eq, %n, %c1 : index
    // CHOSEN: :[[@LINE+1]]:{{.*}} out-of-bounds view: an operand runs past its buffer: bytes [12, 20) of 16
    %part = arith.select %first, %a, %b : !part
    memref.store %one, %part[%c1] : !part
    gpu.terminator
  }
  return
}

func.func private @follow(%x: memref<?xi32>, %at: index) -> index {
  // RECURSION: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): out-of-bounds load: index [9] is outside shape [4]
  %v = memref.load %x[%at] : memref<?xi32>
  %next = arith.index_cast %v : i32 to index
  %ends = arith.cmpi eq, %next, %at : index
  %end = scf.if %ends -> index {
    scf.yield %at : index
  } else {
    %rest = func.call @follow(%x, %next) : (memref<?xi32>, index) -> index
    scf.yield %rest : index
  }
  return %end : index
}

// RUN: %{run} recursion --input 4xi32=0,2,3,3 --input index=2
// RUN: not %{run} recursion --input 4xi32=0,2,3,9 --input index=2 2>&1 | FileCheck %s --check-prefix=RECURSION
func.func @recursion(%x: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %end = func.call @follow(%x, %tx) : (memref<?xi32>, index) -> index
    gpu.terminator
  }
  return
}
