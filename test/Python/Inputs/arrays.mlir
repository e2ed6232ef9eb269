// out += x, in a kernel.
func.func @accumulate(%x: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%j, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    %a = memref.load %x[%i, %j] : memref<?x?xf32>
    %b = memref.load %out[%i, %j] : memref<?x?xf32>
    %sum = arith.addf %a, %b : f32
    memref.store %sum, %out[%i, %j] : memref<?x?xf32>
    gpu.terminator
  }
  return
}

// x * factor, in new memory. The kernel refuses a factor of zero.
func.func @main(%x: memref<?xf32>, %factor: f32) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0.0 : f32
    %nonzero = arith.cmpf one, %factor, %zero : f32
    cf.assert %nonzero, "the factor is zero"
    %a = memref.load %x[%i] : memref<?xf32>
    %product = arith.mulf %a, %factor : f32
    memref.store %product, %y[%i] : memref<?xf32>
    gpu.terminator
  }
  return %y : memref<?xf32>
}

func.func @same(%x: memref<?xf32>) -> memref<?xf32> {
  return %x : memref<?xf32>
}

func.func @any_strides(%x: memref<?x?xf32, strided<[?, ?], offset: ?>>)
    -> memref<?x?xf32, strided<[?, ?], offset: ?>> {
  return %x : memref<?x?xf32, strided<[?, ?], offset: ?>>
}

func.func @padded(%x: memref<?x?xf32, strided<[8, 2], offset: 3>>) -> f32 {
  %c1 = arith.constant 1 : index
  %minus = arith.constant -1.0 : f32
  %old = memref.load %x[%c1, %c1] : memref<?x?xf32, strided<[8, 2], offset: 3>>
  memref.store %minus, %x[%c1, %c1] : memref<?x?xf32, strided<[8, 2], offset: 3>>
  return %old : f32
}

// The host reads it.
func.func @first(%x: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.load %x[%c0] : memref<4xf32>
  return %a : f32
}

// Writes a[0], and then b[1] if `both`.
func.func @mark(%a: memref<?xf32>, %b: memref<?xf32>, %both: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7.0 : f32
  memref.store %seven, %a[%c0] : memref<?xf32>
  scf.if %both {
    memref.store %seven, %b[%c1] : memref<?xf32>
  }
  return
}

// Sets flags[0], and returns whether flags[1] was set within `limit` looks.
func.func @meet(%flags: memref<2xi32>, %limit: index) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  memref.atomic_rmw addi %one, %flags[%c0] : (i32, memref<2xi32>) -> i32
  %looks = scf.while (%i = %c0) : (index) -> index {
    %min = arith.constant -5 : i32
    %flag = memref.atomic_rmw maxs %min, %flags[%c1] : (i32, memref<2xi32>) -> i32
    %unset = arith.cmpi ne, %flag, %one : i32
    %early = arith.cmpi ult, %i, %limit : index
    %again = arith.andi %unset, %early : i1
    scf.condition(%again) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  %met = arith.cmpi ult, %looks, %limit : index
  return %met : i1
}
