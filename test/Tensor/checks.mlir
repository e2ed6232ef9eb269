// What does not fit fails the run at its op, and what just fits does not.
// RUN: disc-compile %s -o %t --vendor-libraries none -O1 %if cuda %{ --device cpu,cuda %}
// RUN: %python %S/Inputs/failures.py %s disc-run %t/libchecks.so --device cpu
// RUN: %if cuda %{ %standin %python %S/Inputs/failures.py %s disc-run %t/libchecks.so --device cuda %}

func.func @slice(%x: tensor<?xi32>, %from: index, %count: index) -> tensor<?xi32> {
  // GIVES 2xi32=2,3: 3xi32=1,2,3 index=1 index=2
  // GIVES 0xi32=: 3xi32=1,2,3 index=3 index=0
  // GIVES 0xi32=: 0xi32= index=-1 index=0
  // FAILS a slice is out: 3xi32=1,2,3 index=2 index=2
  // FAILS a slice is out: 3xi32=1,2,3 index=-1 index=2
  // FAILS a slice is out: 3xi32=1,2,3 index=2 index=-1
  // FAILS a slice is out: 3xi32=1,2,3 index=9223372036854775807 index=2
  %0 = tensor.extract_slice %x[%from] [%count] [1] : tensor<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @strided(%x: tensor<?xi32>, %from: index, %step: index) -> tensor<3xi32> {
  // GIVES 3xi32=1,3,5: 5xi32=1,2,3,4,5 index=0 index=2
  // GIVES 3xi32=5,3,1: 5xi32=1,2,3,4,5 index=4 index=-2
  // GIVES 3xi32=5,5,5: 5xi32=1,2,3,4,5 index=4 index=0
  // FAILS a slice is out: 5xi32=1,2,3,4,5 index=1 index=2
  // FAILS a slice is out: 5xi32=1,2,3,4,5 index=3 index=-2
  // FAILS a slice is out: 5xi32=1,2,3,4,5 index=5 index=-1
  // FAILS a slice is out: 5xi32=1,2,3,4,5 index=1 index=-9223372036854775808
  %0 = tensor.extract_slice %x[%from] [3] [%step] : tensor<?xi32> to tensor<3xi32>
  return %0 : tensor<3xi32>
}

// The compiler, which packs the weights, must not read past them either.
func.func @weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %far = arith.constant 1000000000 : index
  %all = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  // FAILS a slice is out: 2x2xf32=1,2,3,4
  %w = tensor.extract_slice %all[%far, 0] [2, 2] [1, 1] : tensor<2x2xf32> to tensor<2x2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%w : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

func.func @insert_slice(%x: tensor<2x2xi8>, %row: tensor<?xi8>, %at: index, %count: index) -> tensor<2x2xi8> {
  // GIVES 2x2xi8=1,2,7,4: 2x2xi8=1,2,3,4 1xi8=7 index=1 index=1
  // FAILS a slice is out: 2x2xi8=1,2,3,4 1xi8=7 index=2 index=1
  // FAILS the tensors' sizes do not match: 2x2xi8=1,2,3,4 1xi8=7 index=1 index=2
  %0 = tensor.insert_slice %row into %x[%at, 0] [1, %count] [1, 1] : tensor<?xi8> into tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// Its strides do not tell which dimensions it drops.
func.func @insert_unit(%x: tensor<2x1x2xi8>, %one: tensor<1x1xi8>, %step: index) -> tensor<2x1x2xi8> {
  // GIVES 2x1x2xi8=1,2,3,7: 2x1x2xi8=1,2,3,4 1x1xi8=7 index=3
  %0 = tensor.insert_slice %one into %x[1, 0, 1] [1, 1, 1] [%step, %step, 1] : tensor<1x1xi8> into tensor<2x1x2xi8>
  return %0 : tensor<2x1x2xi8>
}

func.func @tosa_tile(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %multiples = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // GIVES 2x4xi32=1,2,1,2,1,2,1,2: 1x2xi32=1,2
  %0 = tosa.tile %x, %multiples : (tensor<?x?xi32>, !tosa.shape<2>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @parallel(%x: tensor<?xi32>, %one: tensor<1xi32>) -> tensor<?xi32> {
  %0 = scf.forall (%i) in (2) shared_outs(%out = %x) -> tensor<?xi32> {
    scf.forall.in_parallel {
      // GIVES 3xi32=7,7,3: 3xi32=1,2,3 1xi32=7
      // FAILS a slice is out: 1xi32=1 1xi32=7
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %0 : tensor<?xi32>
}

// A fold would take the element of this constant whatever the index.
func.func @element(%x: tensor<?xi32>, %from: index, %to: index) -> tensor<?xi32> {
  %sevens = arith.constant dense<7> : tensor<2xi32>
  // GIVES 2xi32=1,7: 2xi32=1,2 index=1 index=1
  // FAILS an index is out: 2xi32=1,2 index=2 index=1
  %0 = tensor.extract %sevens[%from] : tensor<2xi32>
  // FAILS an index is out: 2xi32=1,2 index=1 index=-1
  // FAILS an index is out: 0xi32= index=1 index=0
  %1 = tensor.insert %0 into %x[%to] : tensor<?xi32>
  return %1 : tensor<?xi32>
}

// As the importers write a scatter.
func.func @scatter(%x: tensor<?xi32>, %at: index) -> tensor<?xi32> {
  %seven = arith.constant 7 : i32
  %buffer = bufferization.to_buffer %x : tensor<?xi32> to memref<?xi32>
  // GIVES 2xi32=1,7: 2xi32=1,2 index=1
  // FAILS an index is out: 2xi32=1,2 index=2
  memref.store %seven, %buffer[%at] : memref<?xi32>
  %0 = bufferization.to_tensor %buffer restrict : memref<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @tosa_gather(%x: tensor<1x2x1xi32>, %ids: tensor<1x1xi32>) -> tensor<1x1x1xi32> {
  // GIVES 1x1x1xi32=6: 1x2x1xi32=5,6 1x1xi32=1
  // FAILS an index is out: 1x2x1xi32=5,6 1x1xi32=2
  %0 = tosa.gather %x, %ids : (tensor<1x2x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
  return %0 : tensor<1x1x1xi32>
}

func.func @crop(%x: tensor<?xi32>, %low: index) -> tensor<?xi32> {
  %zero = arith.constant 0 : i32
  // GIVES 1xi32=2: 2xi32=1,2 index=-1
  // FAILS a tensor's size is negative: 2xi32=1,2 index=-3
  %0 = tensor.pad %x low[%low] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @reshape(%x: tensor<?xi32>, %shape: tensor<2xi64>) -> tensor<?x?xi32> {
  // GIVES 2x1xi32=1,2: 2xi32=1,2 2xi64=2,1
  // FAILS the tensors' sizes do not match: 2xi32=1,2 2xi64=2,2
  // FAILS a tensor's size is negative: 2xi32=1,2 2xi64=-2,-1
  // FAILS a tensor has too many elements: 0xi32= 2xi64=4294967296,4294967296
  %0 = tensor.reshape %x(%shape) : (tensor<?xi32>, tensor<2xi64>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @window(%x: tensor<1x?x1xf32>, %out: tensor<1x?x1xf32>) -> tensor<1x?x1xf32> {
  %taps = tensor.empty() : tensor<2xf32>
  // GIVES 1x2x1xf32=4,8: 1x5x1xf32=1,2,3,4,5 1x2x1xf32=0,0
  // GIVES 1x0x1xf32=: 1x0x1xf32= 1x0x1xf32=
  // FAILS a window or an index is out: 1x4x1xf32=1,2,3,4 1x2x1xf32=0,0
  %0 = linalg.pooling_nwc_sum {strides = dense<2> : tensor<1xi64>, dilations = dense<2> : tensor<1xi64>}
    ins(%x, %taps : tensor<1x?x1xf32>, tensor<2xf32>) outs(%out : tensor<1x?x1xf32>) -> tensor<1x?x1xf32>
  return %0 : tensor<1x?x1xf32>
}

func.func @cyclic(%x: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  // GIVES 2xi32=1,2: 2xi32=1,2 2xi32=0,0
  // FAILS a window or an index is out: 2xi32=1,2 4xi32=0,0,0,0
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 3)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%x : tensor<?xi32>) outs(%out : tensor<?xi32>) {
  ^bb0(%a: i32, %unused: i32):
    linalg.yield %a : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @buffers(%x: memref<?xf32>, %taps: memref<?xf32>, %out: memref<?xf32>) -> memref<?xf32> {
  // GIVES 2xf32=4,6: 3xf32=1,2,3 2xf32=1,1 2xf32=0,0
  // FAILS a window or an index is out: 2xf32=1,2 2xf32=1,1 2xf32=0,0
  linalg.conv_1d ins(%x, %taps : memref<?xf32>, memref<?xf32>) outs(%out : memref<?xf32>)
  call @add_to(%taps, %out) : (memref<?xf32>, memref<?xf32>) -> ()
  return %out : memref<?xf32>
}

func.func private @add_to(%x: memref<?xf32>, %out: memref<?xf32>) {
  // FAILS the tensors' sizes do not match: 3xf32=1,2,3 1xf32=1 2xf32=0,0
  linalg.add ins(%x, %out : memref<?xf32>, memref<?xf32>) outs(%out : memref<?xf32>)
  return
}

func.func @quotient(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  // GIVES 2xi8=-64,-7: 2xi8=-128,7 2xi8=2,-1
  // FAILS integer division by zero: 2xi8=1,2 2xi8=1,0
  // FAILS signed integer division overflows: 2xi8=1,-128 2xi8=1,-1
  %0 = arith.divsi %x, %y : tensor<?xi8>
  return %0 : tensor<?xi8>
}

// The same kernel, but for the place that it names.
func.func @other_quotient(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  // FAILS integer division by zero: 1xi8=1 1xi8=0
  %0 = linalg.div ins(%x, %y : tensor<?xi8>, tensor<?xi8>) outs(%x : tensor<?xi8>) -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

func.func @remainder(%x: tensor<2xi64>, %y: tensor<2xi64>) -> tensor<2xi64> {
  // GIVES 2xi64=1,5: 2xi64=7,5 2xi64=2,-1
  // FAILS integer division by zero: 2xi64=7,5 2xi64=0,1
  %0 = arith.remui %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}
