// RUN: disc-opt %s --split-input-file --disc-ral-to-calls | FileCheck %s
// RUN: disc-opt %s --split-input-file --disc-ral-to-calls --canonicalize --cse | disc-opt --split-input-file --disc-ral-to-calls | FileCheck %s

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, "code">]

  // CHECK-LABEL: func @launch(
  // CHECK: %[[NONE:.*]] = llvm.mlir.constant(0 : i32)
  // CHECK: "launch" [@m::@k](%arg1, %arg1, %arg2, %arg2, %arg1, %arg1, %[[NONE]], %arg3)
  func.func @launch(%ctx: !disc_ral.context, %a: index, %b: index, %x: memref<?xf32>) {
    gpu.launch_func @m::@k blocks in (%a, %a, %b) threads in (%b, %a, %a) args(%x : memref<?xf32>)
    return
  }

  // CHECK-LABEL: func @clusters(
  // CHECK: "launch_clusters" [@m::@k](%arg1, %arg1, %arg1, %arg2, %arg2, %arg2, %arg3, %arg3, %arg3, %arg4)
  func.func @clusters(%ctx: !disc_ral.context, %g: i32, %b: i32, %c: i32, %bytes: i32) {
    gpu.launch_func @m::@k clusters in (%c, %c, %c) blocks in (%g, %g, %g) threads in (%b, %b, %b) : i32
        dynamic_shared_memory_size %bytes
    return
  }

  // CHECK-LABEL: func @set_device(
  // CHECK: "set_device"(%arg1)
  func.func @set_device(%ctx: !disc_ral.context, %ordinal: i32) {
    gpu.set_default_device %ordinal
    return
  }
}
