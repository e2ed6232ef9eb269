// Each block stores a part and takes a ticket, by one instruction or by a loop.
// The block with the last ticket must see every part: 1 + ... + 200.
// CASE: --entry tickets --input 2xi32=0,0
// OUT: 2xi32=20100,20100
func.func @tickets(%tickets: memref<2xi32>) -> memref<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c200 = arith.constant 200 : index
  %parts = memref.alloc() : memref<2x200xi32>
  %sums = memref.alloc() : memref<2xi32>
  gpu.launch blocks(%bx, %way, %bz) in (%gx = %c200, %gy = %c2, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %final = arith.constant 199 : i32
    %id = arith.index_cast %bx : index to i32
    %part = arith.addi %id, %one : i32
    memref.store %part, %parts[%way, %bx] : memref<2x200xi32>
    %native = arith.cmpi eq, %way, %c0 : index
    %ticket = scf.if %native -> i32 {
      %old = memref.atomic_rmw addi %one, %tickets[%way] : (i32, memref<2xi32>) -> i32
      scf.yield %old : i32
    } else {
      %old = memref.generic_atomic_rmw %tickets[%way] : memref<2xi32> {
      ^bb0(%count: i32):
        %more = arith.addi %count, %one : i32
        memref.atomic_yield %more : i32
      }
      scf.yield %old : i32
    }
    %last = arith.cmpi eq, %ticket, %final : i32
    scf.if %last {
      %sum = scf.for %i = %c0 to %c200 step %c1 iter_args(%so_far = %zero) -> i32 {
        %term = memref.load %parts[%way, %i] : memref<2x200xi32>
        %next = arith.addi %so_far, %term : i32
        scf.yield %next : i32
      }
      memref.store %sum, %sums[%way] : memref<2xi32>
    }
    gpu.terminator
  }
  return %sums : memref<2xi32>
}

// Each sum gets its term twice. In turn: a subnormal term, a subnormal sum plus
// zero, normal numbers whose sum is subnormal, and a sum that swallows its term.
// 1.17549435e-38 is the least normal number.
// CASE: --entry subnormals --input 4xf32=0,1e-40,3e-38,1 --input 4xf32=1e-40,0,-1.2e-38,1e-40
// OUT: 4xf32=1.99999e-40,1e-40,6.000001e-39,1
// On both sides of 2^-101, under which a term takes another path on CUDA.
// CASE: --entry subnormals --input 4xf32=1e-38,1e-38,-0,0 --input 4xf32=1.9721523e-31,3.9443045e-31,-0,0.25
// OUT: 4xf32=3.9443045e-31,7.888609e-31,-0,0.5
func.func @subnormals(%sums: memref<4xf32>, %terms: memref<4xf32>) -> memref<4xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %term = memref.load %terms[%tx] : memref<4xf32>
    memref.atomic_rmw addf %term, %sums[%tx] : (f32, memref<4xf32>) -> f32
    gpu.terminator
  }
  return %sums : memref<4xf32>
}

!cell = memref<f32, #gpu.address_space<workgroup>>

// Four threads add the least subnormal of each type. The results are its bits.
// CASE: --entry other_subnormals --input 2xf16=0,0 --input 2xbf16=0,0 --input 1xf64=0
// OUT: i16=4
// OUT: i16=4
// OUT: i64=4
// OUT: i32=4
func.func @other_subnormals(%halves: memref<2xf16>, %brains: memref<2xbf16>, %doubles: memref<1xf64>)
    -> (i16, i16, i64, memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %shared_bits = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%cell : !cell) {
    %half = arith.constant 0x0001 : f16
    %brain = arith.constant 0x0001 : bf16
    %single = arith.constant 0x00000001 : f32
    %double = arith.constant 0x0000000000000001 : f64
    %zero = arith.constant 0.0 : f32
    memref.atomic_rmw addf %half, %halves[%c1] : (f16, memref<2xf16>) -> f16
    memref.atomic_rmw addf %brain, %brains[%c1] : (bf16, memref<2xbf16>) -> bf16
    memref.atomic_rmw addf %double, %doubles[%c0] : (f64, memref<1xf64>) -> f64
    memref.store %zero, %cell[] : !cell
    gpu.barrier
    memref.atomic_rmw addf %single, %cell[] : (f32, !cell) -> f32
    gpu.barrier
    %sum = memref.load %cell[] : !cell
    %bits = arith.bitcast %sum : f32 to i32
    memref.store %bits, %shared_bits[] : memref<i32>
    gpu.terminator
  }
  %half = memref.load %halves[%c1] : memref<2xf16>
  %brain = memref.load %brains[%c1] : memref<2xbf16>
  %double = memref.load %doubles[%c0] : memref<1xf64>
  %half_bits = arith.bitcast %half : f16 to i16
  %brain_bits = arith.bitcast %brain : bf16 to i16
  %double_bits = arith.bitcast %double : f64 to i64
  return %half_bits, %brain_bits, %double_bits, %shared_bits : i16, i16, i64, memref<i32>
}

// Each row starts as the first input, and meets the second.
// CASE: --entry extrema --input 5xf32=0,-0,nan,1,2 --input 5xf32=-0,0,1,nan,3
// OUT: 2x5xf32=0,0,nan,nan,3,-0,-0,nan,nan,2
// OUT: 2x5xf64=0,0,nan,nan,3,-0,-0,nan,nan,2
// OUT: 2x5xf16=0,0,nan,nan,3,-0,-0,nan,nan,2
// OUT: 2x5xbf16=0,0,nan,nan,3,-0,-0,nan,nan,2
func.func @extrema(%old: memref<5xf32>, %new: memref<5xf32>)
    -> (memref<2x5xf32>, memref<2x5xf64>, memref<2x5xf16>, memref<2x5xbf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %singles = memref.alloc() : memref<2x5xf32>
  %doubles = memref.alloc() : memref<2x5xf64>
  %halves = memref.alloc() : memref<2x5xf16>
  %brains = memref.alloc() : memref<2x5xbf16>
  affine.for %row = 0 to 2 {
    affine.for %i = 0 to 5 {
      %single = affine.load %old[%i] : memref<5xf32>
      %double = arith.extf %single : f32 to f64
      %half = arith.truncf %single : f32 to f16
      %brain = arith.truncf %single : f32 to bf16
      affine.store %single, %singles[%row, %i] : memref<2x5xf32>
      affine.store %double, %doubles[%row, %i] : memref<2x5xf64>
      affine.store %half, %halves[%row, %i] : memref<2x5xf16>
      affine.store %brain, %brains[%row, %i] : memref<2x5xbf16>
    }
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1) {
    %single = memref.load %new[%i] : memref<5xf32>
    %double = arith.extf %single : f32 to f64
    %half = arith.truncf %single : f32 to f16
    %brain = arith.truncf %single : f32 to bf16
    memref.atomic_rmw maximumf %single, %singles[%c0, %i] : (f32, memref<2x5xf32>) -> f32
    memref.atomic_rmw minimumf %single, %singles[%c1, %i] : (f32, memref<2x5xf32>) -> f32
    memref.atomic_rmw maximumf %double, %doubles[%c0, %i] : (f64, memref<2x5xf64>) -> f64
    memref.atomic_rmw minimumf %double, %doubles[%c1, %i] : (f64, memref<2x5xf64>) -> f64
    memref.atomic_rmw maximumf %half, %halves[%c0, %i] : (f16, memref<2x5xf16>) -> f16
    memref.atomic_rmw minimumf %half, %halves[%c1, %i] : (f16, memref<2x5xf16>) -> f16
    memref.atomic_rmw maximumf %brain, %brains[%c0, %i] : (bf16, memref<2x5xbf16>) -> bf16
    memref.atomic_rmw minimumf %brain, %brains[%c1, %i] : (bf16, memref<2x5xbf16>) -> bf16
    gpu.terminator
  }
  return %singles, %doubles, %halves, %brains : memref<2x5xf32>, memref<2x5xf64>, memref<2x5xf16>, memref<2x5xbf16>
}

// These two ignore a NaN, and keep subnormals.
// CASE: --entry numbers --input 2x3xf32=nan,1,0,nan,1,2e-40 --input 3xf32=2,nan,1e-40
// OUT: 2x3xf32=2,1,1e-40,2,1,1e-40
func.func @numbers(%rows: memref<2x3xf32>, %new: memref<3xf32>) -> memref<2x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %value = memref.load %new[%i] : memref<3xf32>
    memref.atomic_rmw maxnumf %value, %rows[%c0, %i] : (f32, memref<2x3xf32>) -> f32
    memref.atomic_rmw minnumf %value, %rows[%c1, %i] : (f32, memref<2x3xf32>) -> f32
    gpu.terminator
  }
  return %rows : memref<2x3xf32>
}

func.func private @add_to(%buffer: memref<4xi32>, %at: index, %value: i32) {
  memref.atomic_rmw addi %value, %buffer[%at] : (i32, memref<4xi32>) -> i32
  return
}

// Atomics on a thread's own memory, also where the op cannot tell: 3 * 5 + 5.
// CASE: --entry own --input index=1 --input i32=5
// OUT: i32=20
func.func @own(%at: index, %value: i32) -> memref<i32> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %three = arith.constant 3 : i32
    %own = memref.alloca() : memref<4xi32>
    memref.store %three, %own[%c1] : memref<4xi32>
    memref.atomic_rmw muli %value, %own[%at] : (i32, memref<4xi32>) -> i32
    func.call @add_to(%own, %at, %value) : (memref<4xi32>, index, i32) -> ()
    %result = memref.load %own[%c1] : memref<4xi32>
    memref.store %result, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}

!bytes = memref<3xi8, #gpu.address_space<workgroup>>

// Threads update neighbouring bytes of a buffer that is less than a word:
// (i + 2) * 3 + 3.
// CASE: --entry bytes --input i8=3
// OUT: 3xi8=9,12,15
func.func @bytes(%value: i8) -> memref<3xi8> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<3xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %bytes = memref.alloc() : !bytes
    %two = arith.constant 2 : i8
    %id = arith.index_cast %tx : index to i8
    %first = arith.addi %id, %two : i8
    memref.store %first, %bytes[%tx] : !bytes
    memref.atomic_rmw muli %value, %bytes[%tx] : (i8, !bytes) -> i8
    memref.atomic_rmw addi %value, %bytes[%tx] : (i8, !bytes) -> i8
    %result = memref.load %bytes[%tx] : !bytes
    memref.store %result, %out[%tx] : memref<3xi8>
    gpu.terminator
  }
  return %out : memref<3xi8>
}
