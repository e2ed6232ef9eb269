// disc-compile reproducer.mlir -o reproducer.out --name=program
// Reproduces kernel 'k::smear', from calls.mlir:9:5.

#loc = loc("calls.mlir":55:5)
#loc3 = loc("calls.mlir":9:21)
#loc4 = loc("calls.mlir":9:37)
#loc5 = loc("calls.mlir":9:51)
module attributes {gpu.container_module} {
  gpu.module @k {
    gpu.func @smear(%arg0: memref<?x?xf32, strided<[?, ?], offset: ?>> loc("calls.mlir":9:21), %arg1: memref<?x?xf32, strided<[?, ?], offset: ?>> loc("calls.mlir":9:37), %arg2: f32 loc("calls.mlir":9:51)) kernel {
      %c0 = arith.constant 0 : index loc(#loc6)
      %c1 = arith.constant 1 : index loc(#loc7)
      %dim = memref.dim %arg1, %c0 : memref<?x?xf32, strided<[?, ?], offset: ?>> loc(#loc8)
      %dim_0 = memref.dim %arg1, %c1 : memref<?x?xf32, strided<[?, ?], offset: ?>> loc(#loc9)
      scf.for %arg3 = %c0 to %dim step %c1 {
        scf.for %arg4 = %c0 to %dim_0 step %c1 {
          %0 = memref.load %arg0[%arg3, %arg4] : memref<?x?xf32, strided<[?, ?], offset: ?>> loc(#loc12)
          %1 = arith.addf %0, %arg2 : f32 loc(#loc13)
          memref.store %1, %arg1[%arg3, %arg4] : memref<?x?xf32, strided<[?, ?], offset: ?>> loc(#loc14)
        } loc(#loc11)
      } loc(#loc10)
      gpu.return loc(#loc15)
    } loc(#loc2)
  } loc(#loc1)
  func.func @main(%arg0: memref<?x?xf32, strided<[?, ?], offset: ?>> loc("calls.mlir":55:5), %arg1: memref<?x?xf32, strided<[?, ?], offset: ?>> loc("calls.mlir":55:5), %arg2: f32 loc("calls.mlir":55:5)) {
    %c1 = arith.constant 1 : index loc(#loc16)
    %c1_0 = arith.constant 1 : index loc(#loc16)
    %c1_1 = arith.constant 1 : index loc(#loc16)
    %c1_2 = arith.constant 1 : index loc(#loc16)
    %c1_3 = arith.constant 1 : index loc(#loc16)
    %c1_4 = arith.constant 1 : index loc(#loc16)
    gpu.launch_func  @k::@smear blocks in (%c1, %c1_0, %c1_1) threads in (%c1_2, %c1_3, %c1_4)  args(%arg0 : memref<?x?xf32, strided<[?, ?], offset: ?>>, %arg1 : memref<?x?xf32, strided<[?, ?], offset: ?>>, %arg2 : f32) loc(#loc)
    return loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc1 = loc("calls.mlir":7:3)
#loc2 = loc("calls.mlir":9:5)
#loc6 = loc("calls.mlir":10:13)
#loc7 = loc("calls.mlir":11:13)
#loc8 = loc("calls.mlir":12:15)
#loc9 = loc("calls.mlir":13:18)
#loc10 = loc("calls.mlir":14:7)
#loc11 = loc("calls.mlir":15:9)
#loc12 = loc("calls.mlir":16:16)
#loc13 = loc("calls.mlir":17:16)
#loc14 = loc("calls.mlir":18:11)
#loc15 = loc("calls.mlir":21:7)
#loc16 = loc("calls.mlir":46:11)

