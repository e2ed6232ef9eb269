// RUN: disc-opt %s --split-input-file --disc-ral-to-calls | FileCheck %s
// RUN: disc-opt %s --split-input-file --disc-ral-to-calls --canonicalize --cse | disc-opt --split-input-file --disc-ral-to-calls | FileCheck %s

// CHECK-LABEL: func @waits(
// CHECK-NEXT: "wait"()
// CHECK-NEXT: "wait"()
// CHECK-NEXT: "wait_tokens"(%arg1)
func.func @waits(%ctx: !disc_ral.context, %token: !gpu.async.token) {
  gpu.wait
  disc_ral.wait
  gpu.wait [%token]
  return
}

// CHECK-LABEL: func @with_stream(
// CHECK-NEXT: %[[START:.*]] = disc_ral.call %arg0, "async_begin"()
// CHECK-NEXT: "async_end"()
// CHECK-NEXT: %[[MADE:.*]] = disc_ral.call %arg0, "async_begin"(%[[START]])
// CHECK-NEXT: %[[X:.*]] = disc_ral.call %arg0, "alloc_device"
// CHECK-NEXT: "async_end"()
// CHECK-NEXT: %[[FREED:.*]] = disc_ral.call %arg0, "async_begin"(%[[START]], %[[MADE]])
// CHECK-NEXT: "dealloc"(%[[X]])
// CHECK-NEXT: "async_end"()
// CHECK-NEXT: "wait_tokens"(%[[FREED]])
func.func @with_stream(%ctx: !disc_ral.context) attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  %start = gpu.wait async
  %x, %made = gpu.alloc async [%start] () : memref<4xf32>
  %freed = gpu.dealloc async [%start, %made] %x : memref<4xf32>
  gpu.wait [%freed]
  return
}

// CHECK-LABEL: func @without_stream(
// CHECK-NEXT: %[[DONE:.*]] = disc_ral.null_token
// CHECK-NEXT: "fill"(%arg2, %arg3)
// CHECK-NEXT: "wait_tokens"(%[[DONE]])
func.func @without_stream(%ctx: !disc_ral.context, %start: !gpu.async.token, %x: memref<4xf32>, %y: f32) {
  %done = gpu.memset async [%start] %x, %y : memref<4xf32>, f32
  gpu.wait [%done]
  return
}

// -----

// Code without a device serves the one that its kernels need.
gpu.binary @m [#gpu.object<#nvvm.target, "code">]

// CHECK-LABEL: func @beside_a_binary(
// CHECK-NEXT: "async_begin"()
func.func @beside_a_binary(%ctx: !disc_ral.context) {
  %start = gpu.wait async
  return
}
