!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!shared = memref<?xi32, #gpu.address_space<workgroup>>

// A tree reduction in dynamic shared memory, for any block size.
// CASE: --entry tree --input index=128
// OUT: 2xi32=8128,24512
func.func @tree(%threads: index) -> memref<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 4096 : i32
  %out = memref.alloc() : memref<2xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %bytes = gpu.dynamic_shared_memory : !bytes
    %tile = memref.view %bytes[%c0][%sx] : !bytes to !shared
    %i = gpu.global_id x
    %v = arith.index_cast %i : index to i32
    memref.store %v, %tile[%tx] : !shared
    %half = arith.shrui %sx, %c1 : index
    cf.br ^level(%half : index)
  ^level(%distance: index):
    gpu.barrier
    %adds = arith.cmpi ult, %tx, %distance : index
    scf.if %adds {
      %other = arith.addi %tx, %distance : index
      %a = memref.load %tile[%tx] : !shared
      %b = memref.load %tile[%other] : !shared
      %sum = arith.addi %a, %b : i32
      memref.store %sum, %tile[%tx] : !shared
    }
    %next = arith.shrui %distance, %c1 : index
    %more = arith.cmpi ne, %next, %c0 : index
    cf.cond_br %more, ^level(%next : index), ^done
  ^done:
    gpu.barrier
    %total = memref.load %tile[%c0] : !shared
    memref.store %total, %out[%bx] : memref<2xi32>
    gpu.terminator
  }
  return %out : memref<2xi32>
}

memref.global "private" @state : memref<3xi32> = dense<[10, 20, 30]>
memref.global "private" constant @table : memref<3xi32> = dense<[1, 2, 3]>

func.func private @look_up(%i: index) -> i32 {
  %table = memref.get_global @table : memref<3xi32>
  %v = memref.load %table[%i] : memref<3xi32>
  return %v : i32
}

func.func private @bump(%i: index) {
  %state = memref.get_global @state : memref<3xi32>
  %by = call @look_up(%i) : (index) -> i32
  memref.atomic_rmw addi %by, %state[%i] : (i32, memref<3xi32>) -> i32
  return
}

// The host and a device function share a mutable global.
// CASE: --entry globals
// OUT: 3xi32=2,24,36
func.func @globals() -> memref<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %state = memref.get_global @state : memref<3xi32>
  memref.store %zero, %state[%c0] : memref<3xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    func.call @bump(%tx) : (index) -> ()
    gpu.terminator
  }
  return %state : memref<3xi32>
}

// Each thread has its own view, vector and stack array.
// CASE: --entry views --input 2x4xf32=1,2,3,4,5,6,7,8
// OUT: 2x4xf32=4,3,2,10,8,7,6,26
func.func @views(%x: memref<2x4xf32>) -> memref<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %row = memref.subview %x[%tx, 0][1, 4][1, 1] : memref<2x4xf32> to memref<4xf32, strided<[1], offset: ?>>
    %own = memref.alloca() : memref<4xf32>
    memref.copy %row, %own : memref<4xf32, strided<[1], offset: ?>> to memref<4xf32>
    %v = vector.load %own[%c0] : memref<4xf32>, vector<4xf32>
    %sum = vector.reduction <add>, %v : vector<4xf32> into f32
    %w = vector.insert %sum, %v[0] : f32 into vector<4xf32>
    %reversed = vector.shuffle %w, %w [3, 2, 1, 0] : vector<4xf32>, vector<4xf32>
    vector.transfer_write %reversed, %row[%c0] : vector<4xf32>, memref<4xf32, strided<[1], offset: ?>>
    gpu.terminator
  }
  return %x : memref<2x4xf32>
}

// Tickets are unique: 0 + ... + 7999. The rest are 8000 halves and 2^40.
// CASE: --entry atomics
// OUT: 2xi32=8000,31996000
// OUT: 2xf32=4000,1099511627776
func.func @atomics() -> (memref<2xi32>, memref<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %c200 = arith.constant 200 : index
  %ints = memref.alloc() : memref<2xi32>
  %reals = memref.alloc() : memref<2xf32>
  %zeros = arith.constant dense<0> : vector<2xi32>
  %start = arith.constant dense<[0.0, 1.0]> : vector<2xf32>
  vector.store %zeros, %ints[%c0] : memref<2xi32>, vector<2xi32>
  vector.store %start, %reals[%c0] : memref<2xf32>, vector<2xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c200, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c40, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %ticket = memref.atomic_rmw addi %one, %ints[%c0] : (i32, memref<2xi32>) -> i32
    memref.atomic_rmw addi %ticket, %ints[%c1] : (i32, memref<2xi32>) -> i32
    memref.generic_atomic_rmw %reals[%c0] : memref<2xf32> {
    ^bb0(%old: f32):
      %half = arith.constant 0.5 : f32
      %new = arith.addf %old, %half : f32
      memref.atomic_yield %new : f32
    }
    %first = arith.cmpi eq, %bx, %c0 : index
    scf.if %first {
      %two = arith.constant 2.0 : f32
      memref.atomic_rmw mulf %two, %reals[%c1] : (f32, memref<2xf32>) -> f32
    }
    gpu.terminator
  }
  return %ints, %reals : memref<2xi32>, memref<2xf32>
}

// Lanes that are off neither divide by zero nor read far outside the buffer.
// CASE: --entry inactive --input 3xi32=5,0,-1
// OUT: 3xi32=20,0,-100
func.func @inactive(%x: memref<?xi32>) -> memref<?xi32> {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %far = affine.apply affine_map<(i) -> (i + (i floordiv 3) * 100000000000)>(%tx)
    affine.if affine_set<(i) : (2 - i >= 0)>(%tx) {
      %d = memref.load %x[%far] : memref<?xi32>
      %zero = arith.constant 0 : i32
      %divides = arith.cmpi ne, %d, %zero : i32
      scf.if %divides {
        %hundred = arith.constant 100 : i32
        %q = arith.divsi %hundred, %d : i32
        memref.store %q, %x[%far] : memref<?xi32>
      }
    }
    gpu.terminator
  }
  return %x : memref<?xi32>
}

// bf16 rounds ties to even, with no helper library; an i1 is a byte.
// CASE: --entry narrow --input 3xf32=1.00390625,1.01171875,-3
// OUT: 3xbf16=1,1.016,-3
// OUT: 3xi1=1,1,0
func.func @narrow(%x: memref<3xf32>) -> (memref<3xbf16>, memref<3xi1>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = memref.alloc() : memref<3xbf16>
  %signs = memref.alloc() : memref<3xi1>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = memref.load %x[%bx] : memref<3xf32>
    %w = arith.truncf %v : f32 to bf16
    memref.store %w, %y[%bx] : memref<3xbf16>
    %zero = arith.constant 0.0 : bf16
    %positive = arith.cmpf ogt, %w, %zero : bf16
    memref.store %positive, %signs[%bx] : memref<3xi1>
    gpu.terminator
  }
  return %y, %signs : memref<3xbf16>, memref<3xi1>
}
