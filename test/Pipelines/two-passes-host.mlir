// The two passes take host code in each dialect of the manual.
// DEFINE: %{stock} = mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin
// DEFINE: %{link} = mlir-translate --mlir-to-llvmir | clang -x ir - -shared -fPIC -Wno-override-module -lm -o %t.so
// RUN: %{stock} %s --pass-pipeline='builtin.module(disc-ral-inject-execution-context,disc-ral-to-llvm)' | %{link}
// RUN: disc-run %t.so --entry views --input 6xf32=1,2,3,4,5,6 --input index=1 | grep -x f32=6
// RUN: disc-run %t.so --entry vectors --input 2x2xf32=1,2,3,4 | grep -x f32=13
// RUN: disc-run %t.so --entry loops --input 2x2xf32=1,2,3,4 | grep -x f32=54
// RUN: disc-run %t.so --entry numbers --input f32=3 --input f32=4 | grep -x f32=4
// RUN: disc-run %t.so --entry regions --input index=-7 | grep -x i64=-4

func.func @views(%x: memref<6xf32>, %i: index) -> f32 {
  %c0 = arith.constant 0 : index
  %rows = memref.expand_shape %x [[0, 1]] output_shape [2, 3] : memref<6xf32> into memref<2x3xf32>
  %row = memref.subview %rows[%i, 0] [1, 3] [1, 1] : memref<2x3xf32> to memref<1x3xf32, strided<[3, 1], offset: ?>>
  %j = affine.apply affine_map<(i) -> (i * 2)>(%i)
  %y = memref.load %row[%c0, %j] : memref<1x3xf32, strided<[3, 1], offset: ?>>
  return %y : f32
}

// The read has two elements of padding.
func.func @vectors(%x: memref<2x2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 1.0 : f32
  %all = vector.transfer_read %x[%c0, %c0], %pad : memref<2x2xf32>, vector<2x3xf32>
  %sum = vector.multi_reduction <add>, %all, %pad [0, 1] : vector<2x3xf32> to f32
  return %sum : f32
}

func.func @loops(%x: memref<2x2xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %square = memref.alloc() : memref<2x2xf32>
  linalg.fill ins(%zero : f32) outs(%square : memref<2x2xf32>)
  linalg.matmul ins(%x, %x : memref<2x2xf32>, memref<2x2xf32>) outs(%square : memref<2x2xf32>)
  %sum = affine.for %i = 0 to 4 iter_args(%before = %zero) -> f32 {
    %term = affine.load %square[%i floordiv 2, %i mod 2] : memref<2x2xf32>
    %after = arith.addf %before, %term : f32
    affine.yield %after : f32
  }
  return %sum : f32
}

func.func @numbers(%re: f32, %im: f32) -> f32 {
  %z = complex.create %re, %im : complex<f32>
  %size = complex.abs %z : complex<f32>
  %y = math.clampf %size to [%re, %im] : f32
  return %y : f32
}

func.func @regions(%n: index) -> index {
  %done, %later = async.execute -> !async.value<index> {
    %two = index.constant 2
    %half = index.floordivs %n, %two
    async.yield %half : index
  }
  %y = async.await %later : !async.value<index>
  return %y : index
}
