// Two kernels, a constant and a resource that they read, a device function, a
// dispatch, and host functions that have nothing to do with each other.

memref.global "private" constant @table : memref<4xf32> = dense_resource<table>

func.func private @curve(%x: f32) -> f32 {
  %y = math.tanh %x : f32
  return %y : f32
}

func.func @first(%out: memref<4xf32>) -> memref<4xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %table = memref.get_global @table : memref<4xf32>
    %x = memref.load %table[%i] : memref<4xf32>
    %y = func.call @curve(%x) : (f32) -> f32
    memref.store %y, %out[%i] : memref<4xf32>
    gpu.terminator
  }
  return %out : memref<4xf32>
}

func.func @second(%ctx: !disc_ral.context, %data: memref<?xf32>, %at: memref<?xindex>) -> memref<?xf32> {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %half = arith.constant 0.5 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
             workgroup(%tile : memref<64xf32, #gpu.address_space<workgroup>>) {
    %j = memref.load %at[%i] : memref<?xindex>
    %x = memref.load %data[%j] : memref<?xf32>
    memref.store %x, %tile[%i] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %y = memref.load %tile[%j] : memref<64xf32, #gpu.address_space<workgroup>>
    memref.store %y, %data[%i] : memref<?xf32>
    gpu.terminator
  }
  %scaled = disc_ral.dispatch %ctx, "scale"(%data, %half) : (memref<?xf32>, f32) -> memref<?xf32>
  return %scaled : memref<?xf32>
}

{-# dialect_resources: {builtin: {table: "0x0400000000000000000020410000000000002041"}} #-}
