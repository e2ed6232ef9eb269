// Computes y = 2 * y + x with two kernels from kernels.cu. Build them first:
//   nvcc -fatbin -arch=sm_80 kernels.cu
!span = !llvm.struct<(i32, ptr)>

module attributes {gpu.container_module} {
  gpu.module @kernels attributes {disc_ral.blob_file = "kernels.fatbin"} {
    llvm.func @scale(!llvm.ptr, f32, i32) attributes {gpu.kernel}
    llvm.func @add(!span, !span) attributes {gpu.kernel}
  }

  func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) -> memref<4xf32> {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %n = arith.constant 4 : i32
    %two = arith.constant 2.0 : f32
    gpu.launch_func @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%y : memref<4xf32>, %two : f32, %n : i32)
    // Each struct takes an operand for each of its fields.
    gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%n : i32, %x : memref<4xf32>, %n : i32, %y : memref<4xf32>)
    return %y : memref<4xf32>
  }
}
