!int = i32
!shared = memref<4xTYPE, #gpu.address_space<workgroup>>

func.func @main() -> memref<4x!int> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %in = memref.alloc() : memref<4x!int>
  %values = arith.constant dense<[1, 2, 3, 4]> : vector<4x!int>
  %c0 = arith.constant 0 : index
  vector.store %values, %in[%c0] : memref<4x!int>, vector<4x!int>
  %c2 = arith.constant 2 : index
  %third = memref.load %in[%c2] : memref<4x!int>
  %three = arith.FROM_INT %third : !int to TYPE
  %pair = vector.broadcast %three : TYPE to vector<2xTYPE>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    %n = memref.load %in[%tx] : memref<4x!int>
    %x = arith.FROM_INT %n : !int to TYPE
    %both = vector.broadcast %x : TYPE to vector<2xTYPE>
    %products = arith.OPmul %both, %pair : vector<2xTYPE>
    %product = vector.extract %products[1] : TYPE from vector<2xTYPE>
    memref.store %product, %shared[%tx] : !shared
    gpu.barrier
    %stored = memref.load %shared[%tx] : !shared
    %sum = arith.OPadd %stored, %three : TYPE
    %one = arith.constant 1 : i32
    %width = arith.constant 4 : i32
    %swapped, %valid = gpu.shuffle xor %sum, %one, %width : TYPE
    %result = arith.TO_INT %swapped : TYPE to !int
    memref.store %result, %in[%tx] : memref<4x!int>
    gpu.terminator
  }
  return %in : memref<4x!int>
}
