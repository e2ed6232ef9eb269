// Views that run backwards. Each access is under a test of its index, from which
// an optimizer that takes the offset for unsigned concludes that it is zero.

!backwards = memref<4xf32, strided<[-2], offset: 6>>
!any = memref<4xf32, strided<[?], offset: 6>>
!rows = memref<4x2xf32, strided<[-2, 1], offset: 6>>

func.func private @touch(%x: memref<8xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %hundred = arith.constant 100.0 : f32
  %minus_two = arith.constant -2 : index
  %static = memref.reinterpret_cast %x to offset: [6], sizes: [4], strides: [-2] : memref<8xf32> to !backwards
  %dynamic = memref.reinterpret_cast %x to offset: [6], sizes: [4], strides: [%minus_two] : memref<8xf32> to !any
  %rows = memref.reinterpret_cast %x to offset: [6], sizes: [4, 2], strides: [-2, 1] : memref<8xf32> to !rows
  %odd = memref.subview %x[7] [4] [-2] : memref<8xf32> to memref<4xf32, strided<[-2], offset: 7>>
  %late = arith.cmpi ugt, %i, %c1 : index
  scf.if %late {
    %before = arith.subi %i, %c1 : index
    %one = memref.load %odd[%i] : memref<4xf32, strided<[-2], offset: 7>>
    %negated = arith.negf %one : f32
    memref.store %negated, %static[%i] : !backwards
    %two = memref.load %dynamic[%before] : !any
    %pair = vector.load %rows[%before, %c0] : !rows, vector<2xf32>
    %twos = vector.broadcast %two : f32 to vector<2xf32>
    %scaled = arith.mulf %pair, %twos : vector<2xf32>
    vector.store %scaled, %rows[%before, %c0] : !rows, vector<2xf32>
    memref.atomic_rmw addf %hundred, %rows[%i, %c1] : (f32, !rows) -> f32
    memref.generic_atomic_rmw %dynamic[%before] : !any {
    ^bb0(%old: f32):
      %new = arith.addf %old, %hundred : f32
      memref.atomic_yield %new : f32
    }
  }
  return
}

// CASE: --entry host --input 8xf32=0,1,2,3,4,5,6,7 --input index=3
// OUT: 8xf32=-1,101,104,6,4,5,6,7
func.func @host(%x: memref<8xf32>, %i: index) -> memref<8xf32> {
  call @touch(%x, %i) : (memref<8xf32>, index) -> ()
  return %x : memref<8xf32>
}

// CASE: --entry kernel --input 8xf32=0,1,2,3,4,5,6,7 --input index=3
// OUT: 8xf32=-1,101,104,6,4,5,6,7
func.func @kernel(%x: memref<8xf32>, %i: index) -> memref<8xf32> {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    func.call @touch(%x, %i) : (memref<8xf32>, index) -> ()
    gpu.terminator
  }
  return %x : memref<8xf32>
}

// A reversed view keeps its direction when it is reshaped and copied.
// CASE: --entry reshaped --input 8xf32=0,1,2,3,4,5,6,7 --input index=-1
// OUT: 8xf32=7,6,5,4,3,2,1,0
func.func @reshaped(%x: memref<8xf32>, %step: index) -> memref<8xf32> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %line = memref.subview %x[7] [8] [%step] : memref<8xf32> to memref<8xf32, strided<[?], offset: 7>>
    %grid = memref.expand_shape %line [[0, 1]] output_shape [2, 4]
        : memref<8xf32, strided<[?], offset: 7>> into memref<2x4xf32, strided<[?, ?], offset: 7>>
    %flat = memref.collapse_shape %grid [[0, 1]]
        : memref<2x4xf32, strided<[?, ?], offset: 7>> into memref<8xf32, strided<[?], offset: 7>>
    memref.copy %flat, %out : memref<8xf32, strided<[?], offset: 7>> to memref<8xf32>
    gpu.terminator
  }
  return %out : memref<8xf32>
}

// The same, where the grid comes from the host.
// CASE: --entry collapsed --input 8xf32=0,1,2,3,4,5,6,7 --input index=-4 --input index=-1
// OUT: 8xf32=7,6,5,4,3,2,1,0
func.func @collapsed(%x: memref<8xf32>, %row: index, %step: index) -> memref<8xf32> {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %out = memref.alloc() : memref<8xf32>
  %grid = memref.reinterpret_cast %x to offset: [7], sizes: [2, 4], strides: [%row, %step]
      : memref<8xf32> to memref<2x4xf32, strided<[?, ?], offset: 7>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %flat = memref.collapse_shape %grid [[0, 1]]
        : memref<2x4xf32, strided<[?, ?], offset: 7>> into memref<8xf32, strided<[?], offset: 7>>
    %v = memref.load %flat[%tx] : memref<8xf32, strided<[?], offset: 7>>
    memref.store %v, %out[%tx] : memref<8xf32>
    gpu.terminator
  }
  return %out : memref<8xf32>
}
