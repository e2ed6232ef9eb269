// Each buffer follows a small one, so that only its declaration aligns it.

!odd = memref<3xi8, #gpu.address_space<workgroup>>
!row = memref<32xf32, #gpu.address_space<workgroup>>
!bytes = memref<64xi8, #gpu.address_space<workgroup>>
!quads = memref<2xvector<4xf32>, #gpu.address_space<workgroup>>
!words = memref<2xi64, #gpu.address_space<workgroup>>
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>
!sums = !gpu.mma_matrix<16x16xf32, "COp">

// LLVM merges the first loads. The vector starts at an odd element.
// CASE: --entry merged --input index=1
// OUT: 2xf32=23,10
func.func @merged(%i: index) -> memref<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %out = memref.alloc() : memref<2xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%odd: !odd, %row: !row) {
    %id = arith.index_cast %tx : index to i8
    %own = arith.sitofp %id : i8 to f32
    memref.store %own, %row[%tx] : !row
    %leads = arith.cmpi eq, %tx, %i : index
    scf.if %leads {
      memref.store %id, %odd[%i] : !odd
    }
    gpu.barrier
    scf.if %leads {
      %mark = memref.load %odd[%i] : !odd
      %start = arith.sitofp %mark : i8 to f32
      %sum = affine.for %k = 4 to 8 iter_args(%so_far = %start) -> f32 {
        %term = affine.load %row[%k] : !row
        %next = arith.addf %so_far, %term : f32
        affine.yield %next : f32
      }
      %four = vector.load %row[%i] : !row, vector<4xf32>
      %total = vector.reduction <add>, %four : vector<4xf32> into f32
      memref.store %sum, %out[%c0] : memref<2xf32>
      memref.store %total, %out[%c1] : memref<2xf32>
    }
    gpu.terminator
  }
  return %out : memref<2xf32>
}

memref.global "private" constant @short : memref<3xi8> = dense<[1, 2, 3]>
memref.global "private" constant @long : memref<16xi8> = dense<[7, 0, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0]>

func.func private @look_up(%i: index) -> (i8, i64) {
  %c0 = arith.constant 0 : index
  %short = memref.get_global @short : memref<3xi8>
  %long = memref.get_global @long : memref<16xi8>
  %words = memref.view %long[%c0][] : memref<16xi8> to memref<2xi64>
  %byte = memref.load %short[%i] : memref<3xi8>
  %word = memref.load %words[%i] : memref<2xi64>
  return %byte, %word : i8, i64
}

// Values pass through views of constant, private and workgroup bytes. One view
// is shifted by half of its element.
// CASE: --entry views --input index=1 --input index=1
// OUT: 1xf32=22
func.func @views(%i: index, %j: index) -> memref<1xf32> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<1xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
             workgroup(%odd: !odd, %bytes: !bytes) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c32 = arith.constant 32 : index
    %byte, %word = func.call @look_up(%i) : (index) -> (i8, i64)
    %own_odd = memref.alloca() : memref<3xi8>
    %own_bytes = memref.alloca() : memref<16xi8>
    %own_words = memref.view %own_bytes[%c0][] : memref<16xi8> to memref<2xi64>
    memref.store %byte, %own_odd[%i] : memref<3xi8>
    memref.store %word, %own_words[%i] : memref<2xi64>
    %own_byte = memref.load %own_odd[%j] : memref<3xi8>
    %own_word = memref.load %own_words[%j] : memref<2xi64>

    %shifted = memref.view %bytes[%c4][] : !bytes to !words
    %quads = memref.view %bytes[%c32][] : !bytes to !quads
    %float = arith.sitofp %own_byte : i8 to f32
    %quad = vector.broadcast %float : f32 to vector<4xf32>
    memref.store %own_byte, %odd[%i] : !odd
    memref.store %own_word, %shifted[%i] : !words
    memref.store %quad, %quads[%i] : !quads
    gpu.barrier
    %a = memref.load %odd[%j] : !odd
    %b = memref.load %shifted[%j] : !words
    %c = memref.load %quads[%j] : !quads
    %wide = arith.extsi %a : i8 to i64
    %ab = arith.muli %wide, %b : i64
    %start = arith.sitofp %ab : i64 to f32
    %half = vector.extract_strided_slice %c {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
    %sum = vector.reduction <add>, %half, %start : vector<2xf32> into f32
    memref.store %sum, %out[%c0] : memref<1xf32>
    gpu.terminator
  }
  return %out : memref<1xf32>
}

// CASE: --entry tile --input index=1
// OUT: 1xf32=6
func.func @tile(%i: index) -> memref<1xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %out = memref.alloc() : memref<1xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%odd: !odd, %tile: !tile) {
    %five = arith.constant 5.0 : f32
    %fives = gpu.subgroup_mma_constant_matrix %five : !sums
    gpu.subgroup_mma_store_matrix %fives, %tile[%c0, %c0] {leadDimension = 16 : index} : !sums, !tile
    %leads = arith.cmpi eq, %tx, %i : index
    scf.if %leads {
      %id = arith.index_cast %tx : index to i8
      memref.store %id, %odd[%i] : !odd
    }
    gpu.barrier
    scf.if %leads {
      %mark = memref.load %odd[%i] : !odd
      %start = arith.sitofp %mark : i8 to f32
      %element = memref.load %tile[%i, %i] : !tile
      %sum = arith.addf %start, %element : f32
      memref.store %sum, %out[%c0] : memref<1xf32>
    }
    gpu.terminator
  }
  return %out : memref<1xf32>
}
