// Each input lies just off the middle of two results, so rounding twice shows.

// 5 * 53 is halfway between two bf16, and 63 * 65 between two f16. Scalars are
// first, and then the lanes of a vector.
// CASE: --entry fma --input 3xbf16=5,53,1e-30 --input 3xf16=63,65,-1e-7
// OUT: 3xbf16=266,266,266
// OUT: 3xf16=4094,4094,4094
func.func @fma(%x: memref<3xbf16>, %y: memref<3xf16>) -> (memref<3xbf16>, memref<3xf16>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %xs = vector.load %x[%c0] : memref<3xbf16>, vector<3xbf16>
    %a:3 = vector.to_elements %xs : vector<3xbf16>
    %a0 = vector.broadcast %a#0 : bf16 to vector<2xbf16>
    %a1 = vector.broadcast %a#1 : bf16 to vector<2xbf16>
    %a2 = vector.broadcast %a#2 : bf16 to vector<2xbf16>
    %one = math.fma %a#0, %a#1, %a#2 : bf16
    %two = vector.fma %a0, %a1, %a2 : vector<2xbf16>
    memref.store %one, %x[%c0] : memref<3xbf16>
    vector.store %two, %x[%c1] : memref<3xbf16>, vector<2xbf16>

    %ys = vector.load %y[%c0] : memref<3xf16>, vector<3xf16>
    %b:3 = vector.to_elements %ys : vector<3xf16>
    %b0 = vector.broadcast %b#0 : f16 to vector<2x2xf16>
    %b1 = vector.broadcast %b#1 : f16 to vector<2x2xf16>
    %b2 = vector.broadcast %b#2 : f16 to vector<2x2xf16>
    %three = math.fma %b#0, %b#1, %b#2 : f16
    %square = vector.fma %b0, %b1, %b2 : vector<2x2xf16>
    %four = vector.extract %square[1] : vector<2xf16> from vector<2x2xf16>
    memref.store %three, %y[%c0] : memref<3xf16>
    vector.store %four, %y[%c1] : memref<3xf16>, vector<2xf16>
    gpu.terminator
  }
  return %x, %y : memref<3xbf16>, memref<3xf16>
}

// Gives a bf16's bits for each of: signed, unsigned, and signed by way of f64.
func.func private @convert(%x: memref<4xi32>, %out: memref<3x4xi16>, %i: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %shift = arith.constant 32 : i64
  %n = memref.load %x[%i] : memref<4xi32>
  %long = arith.extui %n : i32 to i64
  %high = arith.shli %long, %shift : i64
  %exact = arith.sitofp %n : i32 to f64
  %a = arith.sitofp %n : i32 to bf16
  %b = arith.uitofp %high : i64 to bf16
  %c = arith.truncf %exact : f64 to bf16
  %a_bits = arith.bitcast %a : bf16 to i16
  %b_bits = arith.bitcast %b : bf16 to i16
  %c_bits = arith.bitcast %c : bf16 to i16
  memref.store %a_bits, %out[%c0, %i] : memref<3x4xi16>
  memref.store %b_bits, %out[%c1, %i] : memref<3x4xi16>
  memref.store %c_bits, %out[%c2, %i] : memref<3x4xi16>
  return
}

// 2^30 + 2^22 + 1, -(2^30 + 3 * 2^22 - 1), -2^31 and 0; on the host, and then in
// a kernel.
// CASE: --entry integers --input 4xi32=1077936129,-1086324735,-2147483648,0
// OUT: 3x4xi16=20097,-12671,-12544,0,24193,24383,24320,0,20097,-12671,-12544,0
// OUT: 3x4xi16=20097,-12671,-12544,0,24193,24383,24320,0,20097,-12671,-12544,0
func.func @integers(%x: memref<4xi32>) -> (memref<3x4xi16>, memref<3x4xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %host = memref.alloc() : memref<3x4xi16>
  %device = memref.alloc() : memref<3x4xi16>
  scf.for %i = %c0 to %c4 step %c1 {
    func.call @convert(%x, %host, %i) : (memref<4xi32>, memref<3x4xi16>, index) -> ()
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    func.call @convert(%x, %device, %tx) : (memref<4xi32>, memref<3x4xi16>, index) -> ()
    gpu.terminator
  }
  return %host, %device : memref<3x4xi16>, memref<3x4xi16>
}

// Just over 1 + 2^-8 and 1 + 2^-11, and a subnormal bf16. The results are bits.
// CASE: --entry narrow --input 3xf64=1.0039062501,1.0004882813,1e-39
// OUT: 3x3xi16=16257,15364,16256,16256,15361,16256,11,0,11
func.func @narrow(%x: memref<3xf64>) -> memref<3x3xi16> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<3x3xi16>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %wide = memref.load %x[%tx] : memref<3xf64>
    %single = arith.truncf %wide : f64 to f32
    %once = arith.truncf %wide : f64 to bf16
    %half = arith.truncf %wide : f64 to f16
    %twice = arith.truncf %single : f32 to bf16
    %a = arith.bitcast %once : bf16 to i16
    %b = arith.bitcast %half : f16 to i16
    %c = arith.bitcast %twice : bf16 to i16
    %all = vector.from_elements %a, %b, %c : vector<3xi16>
    vector.store %all, %out[%tx, %c0] : memref<3x3xi16>, vector<3xi16>
    gpu.terminator
  }
  return %out : memref<3x3xi16>
}

// Counts the roots and quotients of 1 to 8,192 that differ from those in f64,
// and the sums in which a product's rounding is missing.
// CASE: --entry exact
// OUT: 3xi32=0,0,0
func.func @exact() -> memref<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0 : i32
  %wrong = memref.alloc() : memref<3xi32>
  %seen = memref.alloc() : memref<8192x4xf32>
  linalg.fill ins(%zero : i32) outs(%wrong : memref<3xi32>)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c32, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %seven = arith.constant 7.0 : f32
    %i = gpu.global_id x
    %next = arith.addi %i, %c1 : index
    %n = arith.index_cast %next : index to i32
    %x = arith.sitofp %n : i32 to f32
    %root = math.sqrt %x : f32
    %quotient = arith.divf %seven, %x : f32
    %square = arith.mulf %root, %root : f32
    %rest = arith.subf %square, %x : f32
    %all = vector.from_elements %x, %root, %quotient, %rest : vector<4xf32>
    vector.store %all, %seen[%i, %c0] : memref<8192x4xf32>, vector<4xf32>
    gpu.terminator
  }
  affine.for %i = 0 to 8192 {
    %seven = arith.constant 7.0 : f64
    %all = vector.load %seen[%i, %c0] : memref<8192x4xf32>, vector<4xf32>
    %wide = arith.extf %all : vector<4xf32> to vector<4xf64>
    %got:4 = vector.to_elements %wide : vector<4xf64>
    %root = math.sqrt %got#0 : f64
    %quotient = arith.divf %seven, %got#0 : f64
    %square = arith.mulf %got#1, %got#1 : f64
    %exact = vector.from_elements %root, %quotient, %square : vector<3xf64>
    %rounded = arith.truncf %exact : vector<3xf64> to vector<3xf32>
    %sum = arith.addf %got#3, %got#0 : f64
    %found_wide = vector.from_elements %got#1, %got#2, %sum : vector<3xf64>
    %expected = arith.extf %rounded : vector<3xf32> to vector<3xf64>
    %differs = arith.cmpf une, %found_wide, %expected : vector<3xf64>
    %ones = arith.extui %differs : vector<3xi1> to vector<3xi32>
    %before = vector.load %wrong[%c0] : memref<3xi32>, vector<3xi32>
    %after = arith.addi %before, %ones : vector<3xi32>
    vector.store %after, %wrong[%c0] : memref<3xi32>, vector<3xi32>
  }
  return %wrong : memref<3xi32>
}
