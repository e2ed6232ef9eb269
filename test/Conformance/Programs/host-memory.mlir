// Buffers that the host and kernels both touch.

func.func private @double(%data: memref<3xi64>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %x = memref.load %data[%tx] : memref<3xi64>
    %y = arith.addi %x, %x : i64
    memref.store %y, %data[%tx] : memref<3xi64>
    gpu.terminator
  }
  return
}

// Kernels double all three, and between them the host copies the first to the last.
// CASE: --entry turns --input 3xi64=1,2,3
// OUT: 3xi64=4,8,4
func.func @turns(%data: memref<3xi64>) -> memref<3xi64> {
  call @double(%data) : (memref<3xi64>) -> ()
  %first = affine.load %data[0] : memref<3xi64>
  affine.store %first, %data[2] : memref<3xi64>
  call @double(%data) : (memref<3xi64>) -> ()
  return %data : memref<3xi64>
}

memref.global "private" @state : memref<3xi64> = dense<[5, 6, 7]>

// CASE: --entry global
// OUT: 3xi64=10,12,14
func.func @global() -> memref<3xi64> {
  %state = memref.get_global @state : memref<3xi64>
  call @double(%state) : (memref<3xi64>) -> ()
  return %state : memref<3xi64>
}

// CASE: --entry registered --input i64=21
// OUT: i64=42
func.func @registered(%value: i64) -> i64 {
  %data = memref.alloc() : memref<3xi64>
  affine.for %i = 0 to 3 {
    affine.store %value, %data[%i] : memref<3xi64>
  }
  %unranked = memref.cast %data : memref<3xi64> to memref<*xi64>
  gpu.host_register %unranked : memref<*xi64>
  call @double(%data) : (memref<3xi64>) -> ()
  %result = affine.load %data[1] : memref<3xi64>
  gpu.host_unregister %unranked : memref<*xi64>
  memref.dealloc %data : memref<3xi64>
  return %result : i64
}
