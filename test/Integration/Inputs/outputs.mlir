// The entries that outputs.cpp calls.

!matrix = tensor<?x?xf32>

func.func @sums(%x: !matrix, %y: !matrix)
    -> (!matrix {disc_ral.name = "sum"}, tensor<?xf32> {disc_ral.name = "flat product"}) {
  %sum = arith.addf %x, %y : !matrix
  %product = arith.mulf %sum, %y : !matrix
  %flat = tensor.collapse_shape %product [[0, 1]] : !matrix into tensor<?xf32>
  return %sum, %flat : !matrix, tensor<?xf32>
}

func.func @double(%x: tensor<?xf32>, %out: memref<?xf32>) {
  %twice = arith.addf %x, %x : tensor<?xf32>
  bufferization.materialize_in_destination %twice in restrict writable %out : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

func.func @double_tensor(%x: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %twice = arith.addf %x, %x : tensor<?xf32>
  %result = bufferization.materialize_in_destination %twice in %out : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %result : tensor<?xf32>
}

// The caller may pass one array for both.
func.func @reverse(%in: memref<8xf32>, %out: memref<8xf32>) {
  %x = bufferization.to_tensor %in restrict : memref<8xf32> to tensor<8xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %reversed = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%element: f32, %unused: f32):
    linalg.yield %element : f32
  } -> tensor<8xf32>
  bufferization.materialize_in_destination %reversed in writable %out : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}

// It is an entry, and the next one calls it.
func.func @count(%n: index) -> memref<?xf32> {
  %c1 = arith.constant 1 : index
  %result = gpu.alloc(%n) : memref<?xf32>
  gpu.launch blocks(%i, %j, %k) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%u, %v, %w) in (%bx = %c1, %by = %c1, %bz = %c1) {
    %number = arith.index_cast %i : index to i32
    %value = arith.sitofp %number : i32 to f32
    memref.store %value, %result[%i] : memref<?xf32>
    gpu.terminator
  }
  return %result : memref<?xf32>
}

func.func @count_and_size(%n: index) -> (index, memref<?xf32>) {
  %result = func.call @count(%n) : (index) -> memref<?xf32>
  return %n, %result : index, memref<?xf32>
}

// On CUDA, its result is in managed memory.
func.func @count_from_nine(%n: index) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9.0 : f32
  %result = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %nine, %result[%i] : memref<?xf32>
  }
  gpu.launch blocks(%i, %j, %k) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%u, %v, %w) in (%bx = %c1, %by = %c1, %bz = %c1) {
    %number = arith.index_cast %i : index to i32
    %value = arith.sitofp %number : i32 to f32
    %old = memref.load %result[%i] : memref<?xf32>
    %new = arith.addf %old, %value : f32
    memref.store %new, %result[%i] : memref<?xf32>
    gpu.terminator
  }
  return %result : memref<?xf32>
}
