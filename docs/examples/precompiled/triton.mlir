// Squares an array with a kernel from Triton. Build it first:
//   python3 square.py
module attributes {gpu.container_module} {
  gpu.module @triton attributes {disc_ral.blob_file = "square.ptx"} {
    // Triton adds two pointers to scratch memory, which this kernel does not use.
    llvm.func @square(!llvm.ptr, i32, !llvm.ptr, !llvm.ptr) attributes {gpu.kernel}
  }

  func.func @main(%x: memref<?xf32>) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    // A block has 32 threads for each of Triton's `num_warps`.
    %c128 = arith.constant 128 : index
    %size = memref.dim %x, %c0 : memref<?xf32>
    %blocks = arith.ceildivui %size, %c128 : index
    %n = arith.index_cast %size : index to i32
    %null = arith.constant 0 : i64
    gpu.launch_func @triton::@square blocks in (%blocks, %c1, %c1) threads in (%c128, %c1, %c1)
        args(%x : memref<?xf32>, %n : i32, %null : i64, %null : i64)
    return %x : memref<?xf32>
  }
}
