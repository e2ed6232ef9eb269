// REQUIRES: cuda

// A buffer of over 1 GiB is reused, though the loop waits after freeing it.
// RUN: %standin DISC_RAL_STANDIN_LOG=%t.log disc-run %s --device cuda
// RUN: grep -x cuMemAlloc %t.log | count 1
// RUN: grep cuMemsetD8Async %t.log | count 3

func.func @main() {
  %zero = arith.constant 0 : i8
  affine.for %turn = 0 to 3 {
    %buffer = gpu.alloc () : memref<1200000000xi8>
    %start = memref.subview %buffer[0] [1] [1] : memref<1200000000xi8> to memref<1xi8, strided<[1]>>
    gpu.memset %start, %zero : memref<1xi8, strided<[1]>>, i8
    gpu.dealloc %buffer : memref<1200000000xi8>
    gpu.wait
  }
  return
}
