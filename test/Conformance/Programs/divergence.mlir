// A warp op covers the lanes that reach it, however they got there.

func.func private @count_lanes() -> i32 {
  %one = arith.constant 1 : i32
  %count = gpu.subgroup_reduce add %one : (i32) -> i32
  return %count : i32
}

// Lane i doubles i times, so the lanes arrive one by one: 1 + 2 + 4 + 8 + 16.
// CASE: --entry late --input index=5
// OUT: 6xi32=31,31,31,31,31,0
func.func @late(%limit: index) -> memref<6xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %inside = arith.cmpi ult, %tx, %limit : index
    %result = scf.if %inside -> i32 {
      %power = scf.for %i = %c0 to %tx step %c1 iter_args(%p = %one) -> i32 {
        %next = arith.addi %p, %p : i32
        scf.yield %next : i32
      }
      %sum = gpu.subgroup_reduce add %power : (i32) -> i32
      scf.yield %sum : i32
    } else {
      scf.yield %zero : i32
    }
    memref.store %result, %out[%tx] : memref<6xi32>
    gpu.terminator
  }
  return %out : memref<6xi32>
}

// Lane i takes i turns. The first row adds up how many lanes are in each turn,
// and the second the lowest lane that tests the condition, which is the turn's
// number.
// CASE: --entry turns
// OUT: 2x6xi32=0,5,9,12,14,15,0,1,3,6,10,15
func.func @turns() -> memref<2x6xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<2x6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %lane = arith.index_cast %tx : index to i32
    %counts = scf.for %i = %c0 to %tx step %c1 iter_args(%sum = %zero) -> i32 {
      %count = func.call @count_lanes() : () -> i32
      %next = arith.addi %sum, %count : i32
      scf.yield %next : i32
    }
    memref.store %counts, %out[%c0, %tx] : memref<2x6xi32>
    %lowest:2 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32) {
      %first = gpu.subgroup_broadcast %lane, first_active_lane : i32
      %next = arith.addi %sum, %first : i32
      %more = arith.cmpi slt, %i, %lane : i32
      scf.condition(%more) %i, %next : i32, i32
    } do {
    ^bb0(%i: i32, %sum: i32):
      %j = arith.addi %i, %one : i32
      scf.yield %j, %sum : i32, i32
    }
    memref.store %lowest#1, %out[%c1, %tx] : memref<2x6xi32>
    gpu.terminator
  }
  return %out : memref<2x6xi32>
}

// The lanes go three ways, by their number modulo 4. Those of the default case
// swap with their neighbours.
// CASE: --entry cases
// OUT: 8xi32=2,6,3,2,2,6,7,6
func.func @cases() -> memref<8xi32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %out = memref.alloc() : memref<8xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %lane = arith.index_cast %tx : index to i32
    %way = arith.remui %tx, %c4 : index
    %result = scf.index_switch %way -> i32
    case 0 {
      %count = func.call @count_lanes() : () -> i32
      scf.yield %count : i32
    }
    case 1 {
      %sum = gpu.subgroup_reduce add %lane : (i32) -> i32
      scf.yield %sum : i32
    }
    default {
      %other, %valid = gpu.shuffle xor %lane, %one, %width : i32
      scf.yield %other : i32
    }
    memref.store %result, %out[%tx] : memref<8xi32>
    gpu.terminator
  }
  return %out : memref<8xi32>
}

// Every third thread returns. Of the others, the even ones count each other,
// and then all count again. Each warp's results are in one row.
// CASE: --entry branches --input index=64
// OUT: 2x2xi32=10,21,11,21
// CASE: --entry branches --input index=39
// OUT: 2x2xi32=10,21,3,5
func.func @branches(%threads: index) -> memref<2x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<2x2xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %warp = gpu.subgroup_id : index
    %rest = arith.remui %tx, %c3 : index
    %leaves = arith.cmpi eq, %rest, %c0 : index
    cf.cond_br %leaves, ^exit, ^stay
  ^exit:
    gpu.terminator
  ^stay:
    %parity = arith.andi %tx, %c1 : index
    %odd = arith.cmpi eq, %parity, %c1 : index
    cf.cond_br %odd, ^join, ^even
  ^even:
    %evens = func.call @count_lanes() : () -> i32
    memref.store %evens, %out[%warp, %c0] : memref<2x2xi32>
    cf.br ^join
  ^join:
    %all = func.call @count_lanes() : () -> i32
    memref.store %all, %out[%warp, %c1] : memref<2x2xi32>
    gpu.terminator
  }
  return %out : memref<2x2xi32>
}

// With lanes missing, the pairs are still a butterfly's: (1e8 - 1e8) + (1 + 1).
// In the order of the lanes, the sum would be 1.
// CASE: --entry rounding --input 4xf32=1e8,1,-1e8,1
// OUT: 4xf32=2,2,2,2
func.func @rounding(%data: memref<4xf32>) -> memref<4xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %term = memref.load %data[%tx] : memref<4xf32>
    %sum = gpu.subgroup_reduce add %term : (f32) -> f32
    memref.store %sum, %data[%tx] : memref<4xf32>
    gpu.terminator
  }
  return %data : memref<4xf32>
}

!tile = memref<64xindex, #gpu.address_space<workgroup>>

// The barrier splits the second warp. Thread 0 reads what the last one stored.
// CASE: --entry split_warp --input index=40
// OUT: i64=39
func.func @split_warp(%count: index) -> memref<index> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %out = memref.alloc() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
             workgroup(%tile : !tile) {
    %inside = arith.cmpi ult, %tx, %count : index
    scf.if %inside {
      memref.store %tx, %tile[%tx] : !tile
      gpu.barrier
      %last = arith.subi %count, %c1 : index
      %value = memref.load %tile[%last] : !tile
      memref.store %value, %out[] : memref<index>
    }
    gpu.terminator
  }
  return %out : memref<index>
}

// The others would take an index from the thread that fails, by a shuffle or
// through workgroup memory. They must not follow garbage into a fault.
// CASE: --entry after_failure --input index=99
// OUT: i64=63
// CASE: --entry after_failure --input index=0
// ERROR: failed: it is this thread
// CASE: --entry after_failure --input index=63
// ERROR: failed: it is this thread
func.func @after_failure(%failing: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
             workgroup(%tile : !tile) {
    %fine = arith.cmpi ne, %tx, %failing : index
    cf.assert %fine, "it is this thread"
    %zero = arith.constant 0 : i32
    %width = arith.constant 32 : i32
    %own = arith.index_cast %tx : index to i64
    %first, %valid = gpu.shuffle idx %own, %zero, %width : i64
    %place = arith.index_cast %first : i64 to index
    memref.store %place, %out[%place] : memref<64xindex>
    memref.store %tx, %tile[%tx] : !tile
    gpu.barrier
    %last = memref.load %tile[%c63] : !tile
    memref.store %last, %out[%last] : memref<64xindex>
    gpu.terminator
  }
  %result = memref.load %out[%c63] : memref<64xindex>
  return %result : index
}
