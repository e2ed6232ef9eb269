// Each program runs once without a race, and once with one.

// RUN: disc-opt %s --disc-lower-to-llvm=checked -o /dev/null
// RUN: disc-compile %s -o %t --name program --checked
// DEFINE: %{run} = disc-run %t/libprogram.so --entry

!shared = memref<64xindex, #gpu.address_space<workgroup>>

// Within a warp, where lanes are in step here but need not be on a GPU; and across.
// RUN: %{run} neighbour --input index=64 --input index=0
// RUN: not %{run} neighbour --input index=64 --input index=1 2>&1 | FileCheck %s --check-prefix=NEIGHBOUR
// RUN: not %{run} neighbour --input index=64 --input index=32 2>&1 | FileCheck %s --check-prefix=WARPS
func.func @neighbour(%n: index, %step: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    memref.store %tx, %shared[%tx] : !shared
    %other = arith.xori %tx, %step : index
    // NEIGHBOUR: races.mlir:[[@LINE+2]]:{{[0-9]+}}: kernel '{{.*}}' failed: block (0, 0, 0), thread (0, 0, 0): race on workgroup memory: no barrier separates this load from the store by thread (1, 0, 0) at {{.*}}races.mlir:[[@LINE-2]]:
    // WARPS: races.mlir:[[@LINE-3]]:{{.*}} thread (32, 0, 0): race on workgroup memory: no barrier separates this store from the load by thread (0, 0, 0) at {{.*}}:[[@LINE+1]]:
    %v = memref.load %shared[%other] : !shared
    memref.store %v, %out[%tx] : memref<64xindex>
    gpu.terminator
  }
  return
}

// Threads may store the same value, and read it back.
// RUN: %{run} same_value --input index=64 --input index=64
// RUN: not %{run} same_value --input index=64 --input index=63 2>&1 | FileCheck %s --check-prefix=SAME_VALUE
func.func @same_value(%n: index, %last: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    %v = arith.divui %tx, %last : index
    // SAME_VALUE: :[[@LINE+1]]:{{.*}} thread (63, 0, 0): race on workgroup memory: no barrier separates this store from the store by thread (0, 0, 0)
    memref.store %v, %shared[%c1] : !shared
    %w = memref.load %shared[%c1] : !shared
    memref.store %w, %out[%tx] : memref<64xindex>
    gpu.terminator
  }
  return
}

// The loop lacks its second barrier. One block's accesses do not race with another's.
// RUN: %{run} reuse --input index=8 --input index=1
// RUN: not %{run} reuse --input index=8 --input index=2 2>&1 | FileCheck %s --check-prefix=REUSE
func.func @reuse(%n: index, %turns: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    %c0 = arith.constant 0 : index
    scf.for %i = %c0 to %turns step %c1 {
      // REUSE: :[[@LINE+1]]:{{.*}} race on workgroup memory: no barrier separates this store from the load by thread (1, 0, 0) at {{.*}}:[[@LINE+4]]:
      memref.store %i, %shared[%tx] : !shared
      gpu.barrier
      %other = arith.xori %tx, %c1 : index
      %v = memref.load %shared[%other] : !shared
      memref.store %v, %out[%tx] : memref<64xindex>
    }
    gpu.terminator
  }
  return
}

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<4xi32, #gpu.address_space<workgroup>>

// Atomics race only with plain accesses, through any view of dynamic memory.
// RUN: %{run} atomics --input index=40 --input index=8
// RUN: not %{run} atomics --input index=40 --input index=7 2>&1 | FileCheck %s --check-prefix=ATOMICS
func.func @atomics(%n: index, %byte: index) {
  %c1 = arith.constant 1 : index
  %size = arith.constant 20 : i32
  %out = memref.alloc() : memref<64xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %bytes = gpu.dynamic_shared_memory : !bytes
    %words = memref.view %bytes[%c4][] : !bytes to !words
    memref.atomic_rmw addi %size, %words[%c0] : (i32, !words) -> i32
    memref.atomic_rmw muli %size, %words[%c0] : (i32, !words) -> i32
    // ATOMICS: :[[@LINE+1]]:{{.*}} race on workgroup memory: no barrier separates this load from the atomic by thread (1, 0, 0)
    %v = memref.load %bytes[%byte] : !bytes
    memref.store %v, %out[%tx] : memref<64xi8>
    gpu.terminator
  }
  return
}

memref.global "private" @tile : !shared = uninitialized

// RUN: %{run} vectors --input index=4 --input index=4
// RUN: not %{run} vectors --input index=4 --input index=3 2>&1 | FileCheck %s --check-prefix=VECTORS
func.func @vectors(%n: index, %pitch: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %tile = memref.get_global @tile : !shared
    %plain = memref.memory_space_cast %tile : !shared to memref<64xindex>
    %at = arith.muli %tx, %pitch : index
    %v = vector.broadcast %tx : index to vector<4xindex>
    // VECTORS: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): race on workgroup memory: no barrier separates this store from the store by thread (0, 0, 0)
    vector.store %v, %plain[%at] : memref<64xindex>, vector<4xindex>
    gpu.terminator
  }
  return
}

!extern = memref<0xindex, #gpu.address_space<workgroup>>
memref.global "private" @rest : !extern = uninitialized

// An empty global stands for the dynamic memory.
// RUN: %{run} unsized --input index=4 --input index=4
// RUN: not %{run} unsized --input index=4 --input index=3 2>&1 | FileCheck %s --check-prefix=UNSIZED
// RUN: not %{run} unsized --input index=5 --input index=5 2>&1 | FileCheck %s --check-prefix=PAST
func.func @unsized(%n: index, %slots: index) {
  %c1 = arith.constant 1 : index
  %size = arith.constant 32 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %rest = memref.get_global @rest : !extern
    %at = arith.remui %tx, %slots : index
    // PAST: :[[@LINE+2]]:{{.*}} thread (4, 0, 0): out-of-bounds store
    // UNSIZED: :[[@LINE+1]]:{{.*}} thread (3, 0, 0): race
    memref.store %tx, %rest[%at] : !extern
    gpu.terminator
  }
  return
}

// The compiler's own use of workgroup memory has no race, in a loop either.
// RUN: %{run} one_lane --input index=64
func.func @one_lane(%n: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %lane = gpu.lane_id
    scf.for %i = %c1 to %n step %c1 {
      %v = gpu.warp_execute_on_lane_0(%lane)[32] -> (index) {
        gpu.yield %i : index
      }
      memref.store %v, %out[%tx] : memref<64xindex>
    }
    gpu.terminator
  }
  return
}
