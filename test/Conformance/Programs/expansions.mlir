// CASE: --entry divisions --input index=-7 --input index=2
// OUT: i64=-3
// OUT: i64=-4
// OUT: i64=1
// OUT: i64=-1
// CASE: --entry divisions --input index=7 --input index=0
// ERROR: division by zero
func.func @divisions(%a: index, %b: index) -> (index, index, index, index) {
  %up = arith.ceildivsi %a, %b : index
  %down = arith.floordivsi %a, %b : index
  %mod = affine.apply affine_map<(a)[b] -> (a mod b)>(%a)[%b]
  %as = vector.broadcast %a : index to vector<2x2xindex>
  %bs = vector.broadcast %b : index to vector<2x2xindex>
  %rests = arith.remsi %as, %bs : vector<2x2xindex>
  %rest = vector.extract %rests[1, 1] : index from vector<2x2xindex>
  return %up, %down, %mod, %rest : index, index, index, index
}

// One row per mode. The f16 next to 2048 is 2050.
// CASE: --entry rounding --input 4xf32=2049,-2049,2050.5,1e6
// OUT: 5x4xf32=2048,-2048,2050,inf,2048,-2048,2050,65504,2050,-2048,2052,inf,2048,-2050,2050,65504,2050,-2050,2050,inf
func.func @rounding(%x: memref<4xf32>) -> memref<5x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = memref.alloc() : memref<5x4xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = memref.load %x[%tx] : memref<4xf32>
    %a = arith.truncf %v to_nearest_even : f32 to f16
    %b = arith.truncf %v toward_zero : f32 to f16
    %c = arith.truncf %v upward : f32 to f16
    %d = arith.truncf %v downward : f32 to f16
    %e = arith.truncf %v to_nearest_away : f32 to f16
    %all = vector.from_elements %a, %b, %c, %d, %e : vector<5xf16>
    %wide = arith.extf %all : vector<5xf16> to vector<5xf32>
    vector.transfer_write %wide, %y[%c0, %tx] {permutation_map = affine_map<(i, j) -> (i)>}
        : vector<5xf32>, memref<5x4xf32>
    gpu.terminator
  }
  return %y : memref<5x4xf32>
}

// 289 and 323 lie halfway between two bf16, so the least addend decides. The
// first row is from a kernel, and the second from host code.
// CASE: --entry fused --input 6xbf16=17,17,19,19,-17,inf --input 6xbf16=1e-30,0,-1e-30,0,-1e-30,1
// OUT: 2x6xf32=290,288,322,324,-290,inf,290,288,322,324,-290,inf
func.func @fused(%x: memref<6xbf16>, %z: memref<6xbf16>) -> memref<2x6xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %factor = arith.constant 17.0 : bf16
  %y = memref.alloc() : memref<2x6xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %a = memref.load %x[%tx] : memref<6xbf16>
    %c = memref.load %z[%tx] : memref<6xbf16>
    %sum = math.fma %a, %factor, %c : bf16
    %wide = arith.extf %sum : bf16 to f32
    memref.store %wide, %y[%c0, %tx] : memref<2x6xf32>
    gpu.terminator
  }
  %as = vector.load %x[%c0] : memref<6xbf16>, vector<6xbf16>
  %bs = vector.broadcast %factor : bf16 to vector<6xbf16>
  %cs = vector.load %z[%c0] : memref<6xbf16>, vector<6xbf16>
  %sums = vector.fma %as, %bs, %cs : vector<6xbf16>
  %wides = arith.extf %sums : vector<6xbf16> to vector<6xf32>
  vector.store %wides, %y[%c1, %c0] : memref<2x6xf32>, vector<6xf32>
  return %y : memref<2x6xf32>
}

// CASE: --entry classes --input 4xf32=-inf,1e-40,1,nan
// OUT: ( 1, 0, 0, 0 )
// OUT: ( 0, 0, 1, 0 )
func.func @classes(%x: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %x[%c0] : memref<4xf32>, vector<4xf32>
  %infinite = math.isinf %v : vector<4xf32>
  %normal = math.isnormal %v : vector<4xf32>
  vector.print %infinite : vector<4xi1>
  vector.print %normal : vector<4xi1>
  return
}

// Vectors see the bytes that scalars do, not packed bits.
// CASE: --entry bits --input 2x3xi1=1,0,1,0,0,1
// OUT: ( ( 1, 0, 1 ), ( 0, 0, 1 ) )
// OUT: 2x3xi1=1,0,1,0,1,1
func.func @bits(%x: memref<?x?xi1>) -> memref<?x?xi1> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = vector.load %x[%c0, %c0] : memref<?x?xi1>, vector<2x3xi1>
  vector.print %v : vector<2x3xi1>
  %ones = arith.constant dense<true> : vector<4xi1>
  vector.transfer_write %ones, %x[%c1, %c1] : vector<4xi1>, memref<?x?xi1>
  return %x : memref<?x?xi1>
}

// CASE: --entry softmax --input 2x2xf32=5,0,5,-inf
// OUT: 2x2xf32=0.5,1,0.5,0
func.func @softmax(%x: memref<?x2xf32>) -> memref<?x2xf32> {
  %y = bufferization.clone %x : memref<?x2xf32> to memref<?x2xf32>
  linalg.softmax dimension(0) ins(%x : memref<?x2xf32>) outs(%y : memref<?x2xf32>)
  return %y : memref<?x2xf32>
}

// CASE: --entry half_softmax --input bf16=1
// OUT: f32=0.0009765625
func.func @half_softmax(%x: bf16) -> f32 {
  %c0 = arith.constant 0 : index
  %all = memref.alloca() : memref<1024xbf16>
  linalg.fill ins(%x : bf16) outs(%all : memref<1024xbf16>)
  linalg.softmax dimension(0) ins(%all : memref<1024xbf16>) outs(%all : memref<1024xbf16>)
  %first = memref.load %all[%c0] : memref<1024xbf16>
  %wide = arith.extf %first : bf16 to f32
  return %wide : f32
}

!columns = memref<3x4xi32, strided<[1, 3]>>

// CASE: --entry strided_masks --input 4x3xi32=0,1,2,3,4,5,6,7,8,9,10,11
// OUT: 4x3xi32=0,1,1,4,4,4,6,7,8,11,10,11
func.func @strided_masks(%x: memref<4x3xi32>) -> memref<4x3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %idle = arith.constant dense<-1> : vector<3xi32>
  %t = memref.transpose %x (i, j) -> (j, i) : memref<4x3xi32> to !columns
  %spread = vector.expandload %t[%c1, %c0], %mask, %idle : !columns, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.compressstore %t[%c2, %c0], %mask, %spread : !columns, vector<3xi1>, vector<3xi32>
  %ends = vector.maskedload %t[%c2, %c1], %mask, %idle : !columns, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.maskedstore %t[%c0, %c1], %mask, %ends : !columns, vector<3xi1>, vector<3xi32>
  return %x : memref<4x3xi32>
}

// CASE: --entry wide_switch --input index=4294967297
// OUT: i64=4294967297
func.func @wide_switch(%i: index) -> index {
  %r = scf.index_switch %i -> index
  case 1 {
    %c0 = arith.constant 0 : index
    scf.yield %c0 : index
  }
  default {
    scf.yield %i : index
  }
  return %r : index
}

// CASE: --entry masked_sum --input 4xi32=1,2,4,8
// OUT: 4xi32=0,1,3,7
func.func @masked_sum(%x: memref<4xi32>) -> memref<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = vector.load %x[%c0] : memref<4xi32>, vector<4xi32>
    %before = vector.create_mask %tx : vector<4xi1>
    %sum = vector.mask %before { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
    memref.store %sum, %y[%tx] : memref<4xi32>
    gpu.terminator
  }
  return %y : memref<4xi32>
}
