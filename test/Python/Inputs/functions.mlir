// Entries for the tests of calls from JAX. No kernel has an assertion.

func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %in = memref.load %x[%i] : memref<?xf32>
    %old = memref.load %y[%i] : memref<?xf32>
    %scaled = arith.mulf %a, %in : f32
    %sum = arith.addf %scaled, %old : f32
    memref.store %sum, %y[%i] : memref<?xf32>
    gpu.terminator
  }
  return
}

func.func @square(%x: tensor<?xf32>) -> (tensor<?xf32> {disc_ral.name = "y"}) {
  %y = arith.mulf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// Swaps the order of x into y, which goes wrong if they are one array.
func.func @reverse(%x: memref<2xi32>, %y: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %second = memref.load %x[%c1] : memref<2xi32>
  memref.store %second, %y[%c0] : memref<2xi32>
  %first = memref.load %x[%c0] : memref<2xi32>
  memref.store %first, %y[%c1] : memref<2xi32>
  return
}

func.func @numbers(%n: index, %wide: f64, %negates: i1) -> (i32, f32) {
  %whole = arith.index_cast %n : index to i64
  %c32 = arith.constant 32 : i64
  %high = arith.shrsi %whole, %c32 : i64
  %both = arith.addi %whole, %high : i64
  %sum = arith.trunci %both : i64 to i32
  %narrow = arith.truncf %wide : f64 to f32
  %negated = arith.negf %narrow : f32
  %chosen = arith.select %negates, %negated, %narrow : f32
  return %sum, %chosen : i32, f32
}

func.func @wide(%x: memref<1xi64>) -> memref<1xi64> {
  return %x : memref<1xi64>
}

memref.global "private" @total : memref<1xf32> = dense<0.0>

// Doubles the total, adds to it, and returns it.
func.func @count(%x: memref<1xf32>) -> memref<1xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = memref.get_global @total : memref<1xf32>
  %y = memref.alloc() : memref<1xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %total[%c0] : memref<1xf32>
    %step = memref.load %x[%c0] : memref<1xf32>
    %twice = arith.addf %old, %old : f32
    %new = arith.addf %twice, %step : f32
    memref.store %new, %total[%c0] : memref<1xf32>
    memref.store %new, %y[%c0] : memref<1xf32>
    gpu.terminator
  }
  return %y : memref<1xf32>
}
