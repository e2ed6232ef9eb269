// Entries with each kind of type, and with names that C cannot have.

func.func @scalars(%b: i1, %i: index, %u: ui8, %d: f64, %h: f16) -> (i1, index, ui8, f64, f16) {
  %true = arith.constant true
  %not = arith.xori %b, %true : i1
  %twice = arith.addi %i, %i : index
  %sum = arith.addf %h, %h : f16
  return %not, %twice, %u, %d, %sum : i1, index, ui8, f64, f16
}

func.func @transpose(%in: memref<?x?xi32, strided<[?, ?], offset: ?>>) -> memref<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %in, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  %columns = memref.dim %in, %c1 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  %out = memref.alloc(%columns, %rows) : memref<?x?xi32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%j, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    %v = memref.load %in[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
    memref.store %v, %out[%j, %i] : memref<?x?xi32>
    gpu.terminator
  }
  return %out : memref<?x?xi32>
}

func.func @"a.b"(%cell: memref<i64>) {
  %one = arith.constant 1 : i64
  memref.store %one, %cell[] : memref<i64>
  return
}

func.func @a_b() -> i32 {
  %two = arith.constant 2 : i32
  return %two : i32
}

func.func @"*/ \22x\22 ??/\0A#error {0}\\"() -> i32 {
  %three = arith.constant 3 : i32
  return %three : i32
}
