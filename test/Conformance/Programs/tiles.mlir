// Matrices that tensor cores cannot load, or cannot multiply, as they are.

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">

// Small integers, in no order that a wrong layout would keep.
func.func private @pattern(%i: index) -> i32 {
  %value = affine.apply affine_map<(i) -> ((i * 37 + (i floordiv 7) * 11) mod 13 - 6)>(%i)
  %small = arith.index_cast %value : index to i32
  return %small : i32
}

// Counts the elements of `c`, from `start` with rows `c_row` apart, that differ
// from a product of `pattern`s. Each operand has a step per row and per column.
func.func private @count_wrong(%c: memref<1024xf32>, %start: index, %c_row: index, %rows: index, %columns: index,
                               %a_row: index, %a_column: index, %b_row: index, %b_column: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %wrong = scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) init (%c0) -> index {
    %sum = scf.for %k = %c0 to %c16 step %c1 iter_args(%so_far = %zero) -> i32 {
      %left = func.call @place(%start, %i, %a_row, %k, %a_column) : (index, index, index, index, index) -> index
      %right = func.call @place(%start, %k, %b_row, %j, %b_column) : (index, index, index, index, index) -> index
      %x = func.call @pattern(%left) : (index) -> i32
      %y = func.call @pattern(%right) : (index) -> i32
      %product = arith.muli %x, %y : i32
      %next = arith.addi %so_far, %product : i32
      scf.yield %next : i32
    }
    %at = func.call @place(%start, %i, %c_row, %j, %c1) : (index, index, index, index, index) -> index
    %found = memref.load %c[%at] : memref<1024xf32>
    %expected = arith.sitofp %sum : i32 to f32
    %differs = arith.cmpf une, %found, %expected : f32
    %count = arith.index_castui %differs : i1 to index
    scf.reduce(%count : index) {
    ^bb0(%x: index, %y: index):
      %both = arith.addi %x, %y : index
      scf.reduce.return %both : index
    }
  }
  return %wrong : index
}

func.func private @place(%start: index, %row: index, %row_step: index, %column: index, %column_step: index) -> index {
  %down = arith.muli %row, %row_step : index
  %across = arith.muli %column, %column_step : index
  %offset = arith.addi %down, %across : index
  %place = arith.addi %start, %offset : index
  return %place : index
}

// Three products of tiles that begin at `start`. The first has rows that are
// aligned if the start is. The second has odd leading dimensions. In the third,
// every row of A is the same, and B is one of two loads whose layouts differ.
// CASE: --entry halves --input index=0 --input i1=true
// OUT: i64=0
// OUT: i64=0
// OUT: i64=0
// CASE: --entry halves --input index=3 --input i1=false
// OUT: i64=0
// OUT: i64=0
// OUT: i64=0
func.func @halves(%start: index, %by_rows: i1) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c21 = arith.constant 21 : index
  %c32 = arith.constant 32 : index
  %in = memref.alloc() : memref<1024xf16>
  affine.for %i = 0 to 1024 {
    %integer = func.call @pattern(%i) : (index) -> i32
    %half = arith.sitofp %integer : i32 to f16
    affine.store %half, %in[%i] : memref<1024xf16>
  }
  %even = memref.alloc() : memref<1024xf32>
  %odd = memref.alloc() : memref<1024xf32>
  %mixed = memref.alloc() : memref<1024xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0.0 : f32
    %c = gpu.subgroup_mma_constant_matrix %zero : !C
    %a0 = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 32 : index} : memref<1024xf16> -> !A
    %b0 = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 16 : index, transpose} : memref<1024xf16> -> !B
    %d0 = gpu.subgroup_mma_compute %a0, %b0, %c : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %d0, %even[%start] {leadDimension = 16 : index} : !C, memref<1024xf32>

    %a1 = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 17 : index, transpose} : memref<1024xf16> -> !A
    %b1 = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 19 : index} : memref<1024xf16> -> !B
    %d1 = gpu.subgroup_mma_compute %a1, %b1, %c {a_transpose} : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %d1, %odd[%start] {leadDimension = 21 : index} : !C, memref<1024xf32>

    %a2 = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 0 : index} : memref<1024xf16> -> !A
    %b2 = scf.if %by_rows -> !B {
      %b = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 32 : index} : memref<1024xf16> -> !B
      scf.yield %b : !B
    } else {
      %b = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 32 : index, transpose} : memref<1024xf16> -> !B
      scf.yield %b : !B
    }
    %d2 = gpu.subgroup_mma_compute %a2, %b2, %c : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %d2, %mixed[%start] {leadDimension = 16 : index} : !C, memref<1024xf32>
    gpu.terminator
  }
  %b_row = arith.select %by_rows, %c32, %c1 : index
  %b_column = arith.select %by_rows, %c1, %c32 : index
  %wrong0 = call @count_wrong(%even, %start, %c16, %c16, %c16, %c32, %c1, %c1, %c16)
      : (memref<1024xf32>, index, index, index, index, index, index, index, index) -> index
  %wrong1 = call @count_wrong(%odd, %start, %c21, %c16, %c16, %c1, %c17, %c19, %c1)
      : (memref<1024xf32>, index, index, index, index, index, index, index, index) -> index
  %wrong2 = call @count_wrong(%mixed, %start, %c16, %c16, %c16, %c0, %c1, %b_row, %b_column)
      : (memref<1024xf32>, index, index, index, index, index, index, index, index) -> index
  return %wrong0, %wrong1, %wrong2 : index, index, index
}

!ByteA = !gpu.mma_matrix<16x16xsi8, "AOp">
!ByteB = !gpu.mma_matrix<16x16xsi8, "BOp">
!ByteC = !gpu.mma_matrix<16x16xi32, "COp">
!OddA = !gpu.mma_matrix<6x16xsi8, "AOp">
!OddB = !gpu.mma_matrix<16x48xsi8, "BOp">
!OddC = !gpu.mma_matrix<6x48xi32, "COp">

func.func private @to_floats(%integers: memref<1024xi32>) -> memref<1024xf32> {
  %floats = memref.alloc() : memref<1024xf32>
  affine.for %i = 0 to 1024 {
    %integer = affine.load %integers[%i] : memref<1024xi32>
    %float = arith.sitofp %integer : i32 to f32
    affine.store %float, %floats[%i] : memref<1024xf32>
  }
  return %floats : memref<1024xf32>
}

// Bytes at odd places, and then in a shape that no tensor core has.
// CASE: --entry bytes --input index=5
// OUT: i64=0
// OUT: i64=0
func.func @bytes(%start: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %c32 = arith.constant 32 : index
  %c48 = arith.constant 48 : index
  %c50 = arith.constant 50 : index
  %in = memref.alloc() : memref<1024xi8>
  affine.for %i = 0 to 1024 {
    %integer = func.call @pattern(%i) : (index) -> i32
    %byte = arith.trunci %integer : i32 to i8
    affine.store %byte, %in[%i] : memref<1024xi8>
  }
  %square = memref.alloc() : memref<1024xi32>
  %wide = memref.alloc() : memref<1024xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %c = gpu.subgroup_mma_constant_matrix %zero : !ByteC
    %a = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 16 : index} : memref<1024xi8> -> !ByteA
    %b = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 17 : index} : memref<1024xi8> -> !ByteB
    %d = gpu.subgroup_mma_compute %a, %b, %c : !ByteA, !ByteB -> !ByteC
    gpu.subgroup_mma_store_matrix %d, %square[%start] {leadDimension = 16 : index} : !ByteC, memref<1024xi32>

    %z = gpu.subgroup_mma_constant_matrix %zero : !OddC
    %x = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 17 : index, transpose} : memref<1024xi8> -> !OddA
    %y = gpu.subgroup_mma_load_matrix %in[%start] {leadDimension = 50 : index} : memref<1024xi8> -> !OddB
    %w = gpu.subgroup_mma_compute %x, %y, %z : !OddA, !OddB -> !OddC
    gpu.subgroup_mma_store_matrix %w, %wide[%start] {leadDimension = 48 : index} : !OddC, memref<1024xi32>
    gpu.terminator
  }
  %first = call @to_floats(%square) : (memref<1024xi32>) -> memref<1024xf32>
  %second = call @to_floats(%wide) : (memref<1024xi32>) -> memref<1024xf32>
  %wrong0 = call @count_wrong(%first, %start, %c16, %c16, %c16, %c16, %c1, %c17, %c1)
      : (memref<1024xf32>, index, index, index, index, index, index, index, index) -> index
  %wrong1 = call @count_wrong(%second, %start, %c48, %c6, %c48, %c1, %c17, %c50, %c1)
      : (memref<1024xf32>, index, index, index, index, index, index, index, index) -> index
  return %wrong0, %wrong1 : index, index
}

!SingleA = !gpu.mma_matrix<16x8xf32, "AOp">
!SingleB = !gpu.mma_matrix<8x16xf32, "BOp">
!DoubleA = !gpu.mma_matrix<8x4xf64, "AOp">
!DoubleB = !gpu.mma_matrix<4x8xf64, "BOp">
!DoubleC = !gpu.mma_matrix<8x8xf64, "COp">

// Counts the elements that differ from a chain of fused multiply-adds. The
// operands use all the bits of f32. In f64, their products and sums are exact.
// CASE: --entry wide_floats --input index=0
// OUT: i64=0
// OUT: i64=0
// CASE: --entry wide_floats --input index=1
// OUT: i64=0
// OUT: i64=0
func.func @wide_floats(%start: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %seven = arith.constant 7.0 : f32
  %singles = memref.alloc() : memref<17x18xf32>
  %doubles = memref.alloc() : memref<17x18xf64>
  affine.for %i = 0 to 17 {
    affine.for %j = 0 to 18 {
      %position = affine.apply affine_map<(i, j) -> (i * 18 + j)>(%i, %j)
      %integer = func.call @pattern(%position) : (index) -> i32
      %whole = arith.sitofp %integer : i32 to f32
      %single = arith.divf %whole, %seven : f32
      %double = arith.extf %single : f32 to f64
      affine.store %single, %singles[%i, %j] : memref<17x18xf32>
      affine.store %double, %doubles[%i, %j] : memref<17x18xf64>
    }
  }
  %single_sums = memref.alloc() : memref<16x16xf32>
  %double_sums = memref.alloc() : memref<8x8xf64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %a = gpu.subgroup_mma_load_matrix %singles[%c0, %start] {leadDimension = 18 : index} : memref<17x18xf32> -> !SingleA
    %b = gpu.subgroup_mma_load_matrix %singles[%c1, %start] {leadDimension = 18 : index} : memref<17x18xf32> -> !SingleB
    %c = gpu.subgroup_mma_load_matrix %singles[%c0, %start] {leadDimension = 18 : index} : memref<17x18xf32> -> !C
    %d = gpu.subgroup_mma_compute %a, %b, %c : !SingleA, !SingleB -> !C
    gpu.subgroup_mma_store_matrix %d, %single_sums[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf32>
    %x = gpu.subgroup_mma_load_matrix %doubles[%c0, %start] {leadDimension = 18 : index} : memref<17x18xf64> -> !DoubleA
    %y = gpu.subgroup_mma_load_matrix %doubles[%c1, %start] {leadDimension = 18 : index} : memref<17x18xf64> -> !DoubleB
    %z = gpu.subgroup_mma_load_matrix %doubles[%c0, %start] {leadDimension = 18 : index} : memref<17x18xf64> -> !DoubleC
    %w = gpu.subgroup_mma_compute %x, %y, %z : !DoubleA, !DoubleB -> !DoubleC
    gpu.subgroup_mma_store_matrix %w, %double_sums[%c0, %c0] {leadDimension = 8 : index} : !DoubleC, memref<8x8xf64>
    gpu.terminator
  }
  %single_count = affine.for %n = 0 to 256 iter_args(%count = %c0) -> index {
    %initial = affine.load %singles[%n floordiv 16, %n mod 16 + symbol(%start)] : memref<17x18xf32>
    %sum = affine.for %k = 0 to 8 iter_args(%so_far = %initial) -> f32 {
      %x = affine.load %singles[%n floordiv 16, %k + symbol(%start)] : memref<17x18xf32>
      %y = affine.load %singles[%k + 1, %n mod 16 + symbol(%start)] : memref<17x18xf32>
      %next = math.fma %x, %y, %so_far : f32
      affine.yield %next : f32
    }
    %found = affine.load %single_sums[%n floordiv 16, %n mod 16] : memref<16x16xf32>
    %differs = arith.cmpf une, %found, %sum : f32
    %one = arith.index_castui %differs : i1 to index
    %more = arith.addi %count, %one : index
    affine.yield %more : index
  }
  %double_count = affine.for %n = 0 to 64 iter_args(%count = %c0) -> index {
    %initial = affine.load %doubles[%n floordiv 8, %n mod 8 + symbol(%start)] : memref<17x18xf64>
    %sum = affine.for %k = 0 to 4 iter_args(%so_far = %initial) -> f64 {
      %x = affine.load %doubles[%n floordiv 8, %k + symbol(%start)] : memref<17x18xf64>
      %y = affine.load %doubles[%k + 1, %n mod 8 + symbol(%start)] : memref<17x18xf64>
      %next = math.fma %x, %y, %so_far : f64
      affine.yield %next : f64
    }
    %found = affine.load %double_sums[%n floordiv 8, %n mod 8] : memref<8x8xf64>
    %differs = arith.cmpf une, %found, %sum : f64
    %one = arith.index_castui %differs : i1 to index
    %more = arith.addi %count, %one : index
    affine.yield %more : index
  }
  return %single_count, %double_count : index, index
}
