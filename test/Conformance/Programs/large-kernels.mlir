// Kernels that need more of something than CUDA gives unasked.

!large = memref<14000xi32, #gpu.address_space<workgroup>>
!small = memref<3xi32, #gpu.address_space<workgroup>>
!bytes = memref<?xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {

// Left to itself, ptxas takes more registers than 1,024 threads can have.
// CASE: --entry registers --input index=1024 --input index=2
// OUT: f32=81
func.func @registers(%threads: index, %turns: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3.0 : f32
  %rows = memref.alloc(%threads) : memref<?x72xf32>
  linalg.fill ins(%three : f32) outs(%rows : memref<?x72xf32>)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %threads, %sz = %c1) {
    %row = memref.alloca() : memref<72xf32>
    affine.for %k = 0 to 72 {
      %v = memref.load %rows[%ty, %k] : memref<?x72xf32>
      memref.store %v, %row[%k] : memref<72xf32>
    }
    scf.for %i = %c0 to %turns step %c1 {
      affine.for %k = 0 to 72 {
        %v = memref.load %row[%k] : memref<72xf32>
        %square = arith.mulf %v, %v : f32
        memref.store %square, %row[%k] : memref<72xf32>
      }
    }
    affine.for %k = 0 to 72 {
      %v = memref.load %row[%k] : memref<72xf32>
      memref.store %v, %rows[%ty, %k] : memref<?x72xf32>
    }
    gpu.terminator
  }
  %last = arith.subi %threads, %c1 : index
  %power = memref.load %rows[%last, %c1] : memref<?x72xf32>
  return %power : f32
}

// CASE: --entry parameters --input i64=7 --input i8=3
// OUT: 1xi64=3700
func.func @parameters(%factor: i64, %small: i8) -> memref<1xi64> {
  %c1 = arith.constant 1 : index
  %steps = vector.step : vector<530xindex>
  %numbers = arith.index_cast %steps : vector<530xindex> to vector<530xi64>
  %factors = vector.broadcast %factor : i64 to vector<530xi64>
  %table = arith.muli %numbers, %factors : vector<530xi64>
  %out = memref.alloc() : memref<1xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %less = arith.extsi %small : i8 to i64
    %last = vector.extract %table[529] : i64 from vector<530xi64>
    %v = arith.subi %last, %less : i64
    memref.store %v, %out[%tx] : memref<1xi64>
    gpu.terminator
  }
  return %out : memref<1xi64>
}

// Parameters of widths that PTX lacks, between ones that it has.
// CASE: --entry odd --input i64=-3
// OUT: 1xi64=-20
func.func @odd(%n: i64) -> memref<1xi64> {
  %c1 = arith.constant 1 : index
  %tiny = arith.trunci %n : i64 to i4
  %short = arith.trunci %n : i64 to i24
  %long = arith.extsi %n : i64 to i96
  %longer = arith.extsi %n : i64 to i128
  %out = memref.alloc() : memref<1xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %shift = arith.constant 70 : i128
    %a = arith.extsi %tiny : i4 to i128
    %b = arith.extsi %short : i24 to i128
    %c = arith.extsi %long : i96 to i128
    %sign = arith.shrsi %c, %shift : i128
    %ab = arith.muli %a, %b : i128
    %cube = arith.muli %ab, %longer : i128
    %less = arith.addi %cube, %sign : i128
    %more = arith.addi %less, %ab : i128
    %sum = arith.addi %more, %sign : i128
    %v = arith.trunci %sum : i128 to i64
    memref.store %v, %out[%tx] : memref<1xi64>
    gpu.terminator
  }
  return %out : memref<1xi64>
}

// Two kernels share a function and its buffer. One also has 56,000 static bytes,
// beside those that its launch asks for.
// CASE: --entry shared --input i32=12
// OUT: 2x3xi32=2214,1113,12,2,1,0
// CASE: --entry shared --input i32=-1
// ERROR: the dynamic shared memory size is negative: -1
gpu.module @kernels {
  memref.global "private" @exchange : !small = uninitialized

  func.func private @reverse(%v: i32, %from: index, %to: index) -> i32 {
    %exchange = memref.get_global @exchange : !small
    memref.store %v, %exchange[%from] : !small
    gpu.barrier
    %other = memref.load %exchange[%to] : !small
    return %other : i32
  }

  gpu.func @large(%out: memref<2x3xi32>) workgroup(%large: !large) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %end = arith.constant 13999 : index
    %hundred = arith.constant 100 : i32
    %thousand = arith.constant 1000 : i32
    %t = gpu.thread_id x
    %other = arith.subi %c2, %t : index
    %own_end = arith.subi %end, %t : index
    %other_end = arith.subi %end, %other : index
    %bytes = gpu.dynamic_shared_memory : !bytes
    %asked = memref.view %bytes[%c0][] : !bytes to !small
    %id = arith.index_cast %t : index to i32
    %hundreds = arith.muli %id, %hundred : i32
    %thousands = arith.muli %id, %thousand : i32
    memref.store %hundred, %large[%t] : !large
    memref.store %hundreds, %large[%own_end] : !large
    memref.store %thousands, %asked[%t] : !small
    %a = func.call @reverse(%id, %t, %other) : (i32, index, index) -> i32
    %b = memref.load %large[%other_end] : !large
    %c = memref.load %asked[%other] : !small
    %ab = arith.addi %a, %b : i32
    %abc = arith.addi %ab, %c : i32
    %size = memref.dim %bytes, %c0 : !bytes
    %count = arith.index_cast %size : index to i32
    %sum = arith.addi %abc, %count : i32
    memref.store %sum, %out[%c0, %t] : memref<2x3xi32>
    gpu.return
  }

  gpu.func @small(%out: memref<2x3xi32>) kernel {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %t = gpu.thread_id x
    %other = arith.subi %c2, %t : index
    %id = arith.index_cast %t : index to i32
    %v = func.call @reverse(%id, %t, %other) : (i32, index, index) -> i32
    memref.store %v, %out[%c1, %t] : memref<2x3xi32>
    gpu.return
  }
}

func.func @shared(%bytes: i32) -> memref<2x3xi32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<2x3xi32>
  gpu.launch_func @kernels::@large blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
      dynamic_shared_memory_size %bytes args(%out : memref<2x3xi32>)
  gpu.launch_func @kernels::@small blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
      args(%out : memref<2x3xi32>)
  return %out : memref<2x3xi32>
}

}
