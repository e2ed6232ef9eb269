// Programs whose results upstream's canonicaliser, folds or lowerings change.
// The random host programs of the differential test have many more.

// RUN: export FOLDS_ARE_WRONG=1
// DEFINE: %{run} = %everywhere %s
// RUN: %{run} --entry slices --input 1x4x1xi32=-1,2,-3,4 --input 1x1x2xi32=7,8 --input 1x1x1x3xi32=0,0,0 | FileCheck %s --check-prefix=SLICES
// RUN: %{run} --entry powers --input 4xf64=9,-inf,-0,-1 | FileCheck %s --check-prefix=POWERS
// RUN: %{run} --entry forwarded --input i32=3 | FileCheck %s --check-prefix=FORWARDED
// RUN: %{run} --entry vectors --input 2xf32=inf,-1 --input index=1 | FileCheck %s --check-prefix=VECTORS
// RUN: %{run} --entry least --input index=-9223372036854775808 --input index=-1 | FileCheck %s --check-prefix=LEAST
// RUN: %{run} --entry counters --input i8=120 --input index=9223372036854775807 | FileCheck %s --check-prefix=COUNTERS
// RUN: env DECIMALS=6 %{run} --entry complex --input f64=-4 --input f64=1e-30 | FileCheck %s --check-prefix=COMPLEX
// RUN: %{run} --entry large_complex --input f32=3e38 | FileCheck %s --check-prefix=LARGE
// RUN: env DECIMALS=6 %{run} --entry largest_complex --input f64=1.7e308 --input f64=1e-20 | FileCheck %s --check-prefix=LARGEST
// RUN: %{run} --entry kernel_counter --input i64=9223372036854775807 --input i64=4 | FileCheck %s --check-prefix=KERNEL
// RUN: %{run} --entry parallel_counters --input index=9223372036854775807 --input index=4 | FileCheck %s --check-prefix=PARALLEL
// RUN: env DECIMALS=3 %{run} --entry poles --input f64=1e-6 --input f64=1.5707963 | FileCheck %s --check-prefix=POLES
// RUN: %{run} --entry clamps --input 4xf32=-inf,0.5,7,nan | FileCheck %s --check-prefix=CLAMPS

// SLICES: 1x2xi32=2,3
// SLICES-NEXT: 1x1x1x3xi32=7,8,0
// SLICES-NEXT: 9xi32=9,9,9,9,2,9,9,3,9
func.func @slices(%x: tensor<1x4x1xi32>, %part: tensor<1x?x?xi32>, %whole: tensor<1x?x1x?xi32>)
    -> (tensor<1x2xi32>, tensor<1x?x1x?xi32>, tensor<9xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9 : i32
  %slice = tensor.extract_slice %x[0, %c1, 0] [1, 2, 1] [1, 1, 1] : tensor<1x4x1xi32> to tensor<1x2xi32>
  %0 = tosa.abs %slice : (tensor<1x2xi32>) -> tensor<1x2xi32>
  %1 = tensor.insert_slice %part into %whole[0, 0, 0, 0] [1, %c1, 1, %c2] [1, 1, 1, 1] : tensor<1x?x?xi32> into tensor<1x?x1x?xi32>
  %row = tensor.collapse_shape %0 [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>
  %padded = tensor.pad %row low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<2xi32> to tensor<3xi32>
  %empty = tensor.empty() : tensor<9xi32>
  %nines = linalg.fill ins(%nine : i32) outs(%empty : tensor<9xi32>) -> tensor<9xi32>
  %2 = tensor.insert_slice %padded into %nines[1] [3] [3] : tensor<3xi32> into tensor<9xi32>
  return %0, %1, %2 : tensor<1x2xi32>, tensor<1x?x1x?xi32>, tensor<9xi32>
}

// POWERS: 4xf64=3,inf,0,{{-?}}nan
// POWERS-NEXT: 4xf64=0.333{{3+}},0,inf,{{-?}}nan
// POWERS-NEXT: 4xf64=5.19615{{[0-9]+}},inf,0,{{-?}}nan
// POWERS-NEXT: 4xf64=inf,-inf,-0,-1
func.func @powers(%x: tensor<4xf64>) -> (tensor<4xf64>, tensor<4xf64>, tensor<4xf64>, tensor<4xf64>) {
  %a = arith.constant dense<0.5> : tensor<4xf64>
  %b = arith.constant dense<-0.5> : tensor<4xf64>
  %c = arith.constant dense<0.75> : tensor<4xf64>
  %odd = arith.constant dense<9007199254740993> : tensor<4xi64>
  %0 = math.powf %x, %a : tensor<4xf64>
  %1 = math.powf %x, %b : tensor<4xf64>
  %2 = math.powf %x, %c : tensor<4xf64>
  %3 = math.fpowi %x, %odd : tensor<4xf64>, tensor<4xi64>
  return %0, %1, %2, %3 : tensor<4xf64>, tensor<4xf64>, tensor<4xf64>, tensor<4xf64>
}

// In a kernel, the loop multiplies 1, 2 and 3.
// FORWARDED: i32=6
func.func @forwarded(%n: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %r:3 = scf.while (%i = %zero, %product = %one) : (i32, i32) -> (i32, i32, i32) {
      %more = arith.cmpi slt, %i, %n : i32
      %next = scf.if %more -> i32 {
        %sum = arith.addi %i, %one : i32
        scf.yield %sum : i32
      } else {
        scf.yield %zero : i32
      }
      scf.condition(%more) %next, %next, %product : i32, i32, i32
    } do {
    ^bb0(%i: i32, %factor: i32, %product: i32):
      %larger = arith.muli %product, %factor : i32
      scf.yield %i, %larger : i32, i32
    }
    memref.store %r#2, %out[] : memref<i32>
    gpu.terminator
  }
  %result = memref.load %out[] : memref<i32>
  return %result : i32
}

// VECTORS: f32=inf
// VECTORS-NEXT: f32=-inf
// VECTORS-NEXT: f32=-2
// VECTORS-NEXT: f32=inf
// VECTORS-NEXT: f32=-0
// VECTORS-NEXT: f32=-1
func.func @vectors(%x: memref<2xf32>, %n: index) -> (f32, f32, f32, f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %v = vector.load %x[%c0] : memref<2xf32>, vector<2xf32>
  %negated = arith.negf %v : vector<2xf32>
  %mask = vector.create_mask %n : vector<2xi1>
  %0 = vector.mask %mask { vector.reduction <minimumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
  %1 = vector.mask %mask { vector.reduction <maximumf>, %negated : vector<2xf32> into f32 } : vector<2xi1> -> f32
  %doubled = vector.multi_reduction <add>, %v, %v [] : vector<2xf32> to vector<2xf32>
  %2 = vector.extract %doubled[1] : f32 from vector<2xf32>
  %column = vector.shape_cast %v : vector<2xf32> to vector<2x1xf32>
  %row = vector.shape_cast %column : vector<2x1xf32> to vector<2xf32>
  %same = vector.broadcast %row : vector<2xf32> to vector<2xf32>
  %5 = vector.extract %same[1] : f32 from vector<2xf32>
  %wide = vector.broadcast %column : vector<2x1xf32> to vector<2x4xf32>
  %cube = vector.shape_cast %wide : vector<2x4xf32> to vector<2x2x2xf32>
  %3 = vector.extract %cube[0, 1, 1] : f32 from vector<2x2x2xf32>
  %zeros = arith.constant dense<-0.0> : vector<2xf32>
  %4 = vector.reduction <add>, %zeros : vector<2xf32> into f32
  return %0, %1, %2, %3, %4, %5 : f32, f32, f32, f32, f32, f32
}

// LEAST: i64=-3074457345618258602
// LEAST-NEXT: i64=-1317624576693539401
// LEAST-NEXT: i64=9223372036854775807
// LEAST-NEXT: i64=9223372036854775807
func.func @least(%least: index, %minus: index) -> (index, index, index, index) {
  %three = index.constant 3
  %0 = index.ceildivs %least, %three
  %1 = affine.apply affine_map<(a) -> (a ceildiv 7)>(%least)
  %next = index.sub %least, %minus
  %2 = index.floordivs %next, %minus
  %3 = affine.apply affine_map<(a, b) -> (b - a)>(%least, %minus)
  return %0, %1, %2, %3 : index, index, index, index
}

// Each loop has three turns, though one more step would wrap around.
// COUNTERS: i32=3
// COUNTERS-NEXT: i32=3
func.func @counters(%narrow: i8, %wide: index) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %from = arith.constant 0 : i8
  %by = arith.constant 50 : i8
  %0 = scf.for %i = %from to %narrow step %by iter_args(%n = %zero) -> i32 : i8 {
    %more = arith.addi %n, %one : i32
    scf.yield %more : i32
  }
  %start = arith.constant 9223372036854775797 : index
  %c4 = arith.constant 4 : index
  %1 = scf.for %i = %start to %wide step %c4 iter_args(%n = %zero) -> i32 {
    %more = arith.addi %n, %one : i32
    scf.yield %more : i32
  }
  return %0, %1 : i32, i32
}

// The angle is -4 + 2 pi, and the tiny part is lost in the sum.
// COMPLEX: f64=2.283185
// COMPLEX-NEXT: f64=0
// COMPLEX-NEXT: f64=1e-30
func.func @complex(%angle: f64, %tiny: f64) -> (f64, f64, f64) {
  %z = complex.create %tiny, %angle : complex<f64>
  %exp = complex.exp %z : complex<f64>
  %log = complex.log %exp : complex<f64>
  %0 = complex.im %log : complex<f64>
  %small = complex.create %tiny, %tiny : complex<f64>
  %sum = complex.add %small, %z : complex<f64>
  %rest = complex.sub %sum, %z : complex<f64>
  %1 = complex.im %rest : complex<f64>
  %sine = complex.sin %small : complex<f64>
  %2 = complex.im %sine : complex<f64>
  return %0, %1, %2 : f64, f64, f64
}

// LARGE: f32=1{{$}}
// LARGE-NEXT: f32=88.943
// LARGE-NEXT: f32=0{{$}}
func.func @large_complex(%large: f32) -> (f32, f32, f32) {
  %z = complex.create %large, %large : complex<f32>
  %one = complex.div %z, %z : complex<f32>
  %0 = complex.re %one : complex<f32>
  %log = complex.log %z : complex<f32>
  %1 = complex.re %log : complex<f32>
  %zero = complex.sub %z, %z : complex<f32>
  %power = complex.pow %zero, %log : complex<f32>
  %2 = complex.re %power : complex<f32>
  return %0, %1, %2 : f32, f32, f32
}

// The values are those of Python's cmath, but for the quotient.
// LARGEST: f64=1{{$}}
// LARGEST-NEXT: f64=710.073410
// LARGEST-NEXT: f64=0.707106
// LARGEST-NEXT: f64=-46.051701
func.func @largest_complex(%large: f64, %tiny: f64) -> (f64, f64, f64, f64) {
  %z = complex.create %large, %large : complex<f64>
  %one = complex.div %z, %z : complex<f64>
  %0 = complex.re %one : complex<f64>
  %log = complex.log %z : complex<f64>
  %1 = complex.re %log : complex<f64>
  %sign = complex.sign %z : complex<f64>
  %2 = complex.im %sign : complex<f64>
  %minus = arith.constant -1.0 : f64
  %near = complex.create %minus, %tiny : complex<f64>
  %log1p = complex.log1p %near : complex<f64>
  %3 = complex.re %log1p : complex<f64>
  return %0, %1, %2, %3 : f64, f64, f64, f64
}

// KERNEL: i32=3
func.func @kernel_counter(%end: i64, %by: i64) -> memref<i32> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by_, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %start = arith.constant 9223372036854775797 : i64
    %turns = scf.for %i = %start to %end step %by iter_args(%n = %zero) -> i32 : i64 {
      %more = arith.addi %n, %one : i32
      scf.yield %more : i32
    }
    memref.store %turns, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}

// PARALLEL: i32=3
// PARALLEL-NEXT: i32=3
func.func @parallel_counters(%end: index, %by: index) -> (i32, memref<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %start = arith.constant 9223372036854775797 : index
  %0 = scf.parallel (%i) = (%start) to (%end) step (%by) init (%zero) -> i32 {
    scf.reduce(%one : i32) {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  %1 = memref.alloc() : memref<i32>
  memref.store %zero, %1[] : memref<i32>
  scf.forall (%i) = (%start) to (%end) step (%by) {
    %old = memref.atomic_rmw addi %one, %1[] : (i32, memref<i32>) -> i32
  }
  return %0, %1 : i32, memref<i32>
}

// POLES: f64=999282.548
// POLES-NEXT: f64=26775.672
func.func @poles(%small: f64, %angle: f64) -> (f64, f64) {
  %z = complex.create %small, %angle : complex<f64>
  %tanh = complex.tanh %z : complex<f64>
  %0 = complex.re %tanh : complex<f64>
  %w = complex.create %angle, %small : complex<f64>
  %tan = complex.tan %w : complex<f64>
  %1 = complex.re %tan : complex<f64>
  return %0, %1 : f64, f64
}

// CLAMPS: 4xf32=-1,0.5,2,nan
func.func @clamps(%x: tensor<4xf32>) -> tensor<4xf32> {
  %low = arith.constant dense<-1.0> : tensor<4xf32>
  %high = arith.constant dense<2.0> : tensor<4xf32>
  %0 = math.clampf %x to [%low, %high] : tensor<4xf32>
  return %0 : tensor<4xf32>
}
