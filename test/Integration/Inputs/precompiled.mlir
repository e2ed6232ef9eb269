module attributes {gpu.container_module} {
  gpu.binary @binary [#gpu.object<#nvvm.target<chip = "sm_80">, bin = "<cubin>">,
                      #gpu.object<#nvvm.target<chip = "sm_80">, assembly = "<ptx>">]
  gpu.module @blob attributes {gpu.binary_blob = "<fatbin>"} {
    llvm.func @axpy() attributes {gpu.kernel}
  }
  func.func @main(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) -> memref<?xf32> {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @binary::@axpy blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
    gpu.launch_func @blob::@axpy blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
    return %y : memref<?xf32>
  }
}
