// RUN: disc-opt %s --disc-ral-to-calls | FileCheck %s --implicit-check-not='"wait"'
// RUN: disc-opt %s --disc-ral-to-calls --disc-ral-to-calls | FileCheck %s --implicit-check-not='"wait"'

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, "code">]
  func.func private @external()

  // CHECK-LABEL: func @only_the_stream(
  func.func @only_the_stream(%ctx: !disc_ral.context, %n: index, %y: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    %x = gpu.alloc (%n) : memref<?xf32>
    %size = arith.addi %n, %n : index
    gpu.memset %x, %y : memref<?xf32>, f32
    disc_ral.dispatch %ctx, "work"(%x) {device = "gpu"} : (memref<?xf32>) -> ()
    gpu.launch_func @m::@k blocks in (%size, %n, %n) threads in (%n, %n, %n)
    gpu.dealloc %x : memref<?xf32>
    return
  }

  // CHECK-LABEL: func @each_kind(
  // CHECK: "launch"
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: memref.load
  // CHECK-NEXT: memref.store
  // CHECK-NEXT: "fill"
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: call @external
  // CHECK-NEXT: "copy"
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: "look" on "cpu"
  // CHECK-NEXT: "work" on "gpu"
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: "printf"
  func.func @each_kind(%ctx: !disc_ral.context, %n: index, %x: memref<f32>, %z: memref<f32>) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    %y = memref.load %x[] : memref<f32>
    memref.store %y, %z[] : memref<f32>
    gpu.memset %x, %y : memref<f32>, f32
    call @external() : () -> ()
    gpu.memcpy %z, %x : memref<f32>, memref<f32>
    disc_ral.dispatch %ctx, "look"() : () -> ()
    disc_ral.dispatch %ctx, "work"() {device = "gpu"} : () -> ()
    vector.print %y : f32
    return
  }

  // CHECK-LABEL: func @reads(
  func.func @reads(%x: memref<f32>) -> f32 {
    %y = memref.load %x[] : memref<f32>
    return %y : f32
  }

  // The second turn follows the launches of the first.
  // CHECK-LABEL: func @through_calls(
  // CHECK: scf.for
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: call @reads
  func.func @through_calls(%ctx: !disc_ral.context, %n: index, %x: memref<f32>) {
    scf.for %i = %n to %n step %n {
      %y = func.call @reads(%x) : (memref<f32>) -> f32
      func.call @only_the_stream(%ctx, %n, %y) : (!disc_ral.context, index, f32) -> ()
    }
    return
  }

  // CHECK-LABEL: func @through_branches(
  // CHECK: ^bb1:
  // CHECK-NEXT: "wait"
  // CHECK-NEXT: memref.load
  func.func @through_branches(%ctx: !disc_ral.context, %n: index, %x: memref<f32>) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    cf.br ^next
  ^next:
    %y = memref.load %x[] : memref<f32>
    return
  }

  // CHECK-LABEL: func @with_a_token(
  func.func @with_a_token(%ctx: !disc_ral.context, %n: index, %x: memref<f32>) {
    %done = gpu.launch_func async @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    %y = memref.load %x[] : memref<f32>
    gpu.wait [%done]
    return
  }

  // CHECK-LABEL: func @placed(
  func.func @placed(%ctx: !disc_ral.context, %n: index, %x: memref<f32>) attributes {disc_ral.device = #disc_ral.device<"cuda">} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    %y = memref.load %x[] : memref<f32>
    return
  }
}
