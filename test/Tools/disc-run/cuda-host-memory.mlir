// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cpu,cuda
// DEFINE: %{run} = %standin disc-run %t/libprogram.so --device cuda

// On Jetson and WSL, another execution's kernel would make managed memory fault.
// Mapped memory takes its place, and copies on the host wait for the kernels.
// RUN: env DISC_RAL_STANDIN_LOG=%t/log %{run} --entry shared | FileCheck %s --check-prefix=SHARED
// RUN: grep -q cuMemAllocManaged %t/log
// RUN: env DISC_RAL_STANDIN_LOG=%t/log DISC_RAL_STANDIN_CONCURRENT_MANAGED=0 %{run} --entry shared \
// RUN:   | FileCheck %s --check-prefix=SHARED
// RUN: not grep cuMemAllocManaged %t/log
// SHARED: 1xf32=10
// SHARED-NEXT: 1xf32=14
// SHARED-NEXT: 1xf32=14

// A copy to or from the GPU may cross the edge of registered memory.
// RUN: %{run} --entry across --input 4xf32=1,2,3,4 | FileCheck %s --check-prefix=ACROSS
// ACROSS: 4xf32=2,4,6,8

module attributes {gpu.container_module} {
  gpu.module @k {
    gpu.func @twice(%x: memref<?xf32>) kernel {
      %i = gpu.thread_id x
      %v = memref.load %x[%i] : memref<?xf32>
      %w = arith.addf %v, %v : f32
      memref.store %w, %x[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func @shared() -> (memref<?xf32>, memref<?xf32>, memref<?xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %five = arith.constant 5.0 : f32
    %seven = arith.constant 7.0 : f32
    %a = gpu.alloc host_shared (%c1) : memref<?xf32>
    %b = gpu.alloc host_shared (%c1) : memref<?xf32>
    %c = gpu.alloc host_shared (%c1) : memref<?xf32>
    %d = memref.alloc(%c1) : memref<?xf32>
    memref.store %five, %a[%c0] : memref<?xf32>
    gpu.launch_func @k::@twice blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<?xf32>)
    memref.store %seven, %d[%c0] : memref<?xf32>
    gpu.launch_func @k::@twice blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%d : memref<?xf32>)
    gpu.memcpy %b, %d : memref<?xf32>, memref<?xf32>
    gpu.memcpy %c, %b : memref<?xf32>, memref<?xf32>
    return %a, %b, %c : memref<?xf32>, memref<?xf32>, memref<?xf32>
  }

  func.func private @register_half(%x: memref<4xf32>) {
    %half = memref.subview %x[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
    %unranked = memref.cast %half : memref<2xf32, strided<[1]>> to memref<*xf32>
    gpu.host_register %unranked : memref<*xf32>
    return
  }

  func.func @across(%x: memref<4xf32>) -> memref<4xf32> {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    call @register_half(%x) : (memref<4xf32>) -> ()
    %device = gpu.alloc () : memref<4xf32>
    gpu.memcpy %device, %x : memref<4xf32>, memref<4xf32>
    %any = memref.cast %device : memref<4xf32> to memref<?xf32>
    gpu.launch_func @k::@twice blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%any : memref<?xf32>)
    gpu.memcpy %x, %device : memref<4xf32>, memref<4xf32>
    return %x : memref<4xf32>
  }
}
