// RUN: disc-opt %s --disc-ral-to-llvm -o %t
// RUN: FileCheck %s < %t

// This file makes each call that module.h has, and each gets the name that its macro has there.
// RUN: sed -n 's/^#define \(DISC_RAL_CALL_[A-Z_]*\).*/\1/p' %source/include/disc-ral-c/module.h > %t.macros
// RUN: sed -n 's/^ .*disc_ral.call %%ctx, "\([a-z_]*\)".*/DISC_RAL_CALL_\U\1/p' %s | diff %t.macros -
// RUN: %cc -E -P -x c -imacros %source/include/disc-ral-c/module.h %t.macros | tr -d '" ' | grep ___ > %t.names
// RUN: grep 'constant @disc_ral_names' %t | sed 's/\\../ /g' | grep -o '[a-z0-9_]*___[a-z0-9_]*' | diff %t.names -

gpu.binary @m [#gpu.object<#nvvm.target, "code">]
memref.global "private" @g : memref<4xf32> = dense<1.0>

// Calls of one signature share the function that fills the pack.
// CHECK-LABEL: llvm.func internal @disc_ral_call.alloc_host(
// CHECK-NEXT: llvm.call @[[ALLOC:disc_ral_pack[_0-9]*]](
// CHECK: llvm.func internal @disc_ral_call.alloc_device(
// CHECK-NEXT: llvm.call @[[ALLOC]](
func.func @all(%ctx: !disc_ral.context, %n: index, %i: i32, %f: f32, %holds: i1, %u: memref<*xf32>) {
  %a = disc_ral.call %ctx, "alloc_host" [0](%n) : (index) -> memref<?xf32>
  %b = disc_ral.call %ctx, "alloc_device" [0](%n) : (index) -> memref<?xf32>
  %c = disc_ral.call %ctx, "alloc_managed" [64]() : () -> memref<2x2xi8>
  disc_ral.call %ctx, "expect_result" ["main", 0, 16](%n, %n) : (index, index) -> ()
  disc_ral.call %ctx, "expect_copy" ["main", 1, 16]() : () -> ()
  disc_ral.call %ctx, "dealloc"(%u) : (memref<*xf32>) -> ()
  disc_ral.call %ctx, "launch" [@m::@k](%n, %n, %n, %i, %i, %i, %i, %b)
      : (index, index, index, i32, i32, i32, i32, memref<?xf32>) -> ()
  disc_ral.call %ctx, "launch_clusters" [@m::@k](%i, %i, %i, %i, %i, %i, %i, %i, %i, %i)
      : (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32) -> ()
  %none = disc_ral.null_token : !gpu.async.token
  %token = disc_ral.call %ctx, "async_begin"(%none) : (!gpu.async.token) -> !gpu.async.token
  disc_ral.call %ctx, "async_end"() : () -> ()
  disc_ral.call %ctx, "wait_tokens"(%token) : (!gpu.async.token) -> ()
  disc_ral.call %ctx, "set_device"(%i) : (i32) -> ()
  disc_ral.call %ctx, "wait"() : () -> ()
  disc_ral.call %ctx, "copy_host"(%a, %u) : (memref<?xf32>, memref<*xf32>) -> ()
  disc_ral.call %ctx, "copy"(%b, %a) : (memref<?xf32>, memref<?xf32>) -> ()
  %t = disc_ral.call %ctx, "take" [1](%b, %a, %c) : (memref<?xf32>, memref<?xf32>, memref<2x2xi8>) -> memref<?xf32>
  disc_ral.call %ctx, "fill"(%b, %f) : (memref<?xf32>, f32) -> ()
  disc_ral.call %ctx, "host_register"(%u) : (memref<*xf32>) -> ()
  disc_ral.call %ctx, "host_unregister"(%u) : (memref<*xf32>) -> ()
  %g = disc_ral.call %ctx, "get_global" [#disc_ral<memory device>, @g]() : () -> memref<4xf32>
  %map = disc_ral.call %ctx, "tensor_map" [7, 0, 0, 0, 0](%g, %n)
      : (memref<4xf32>, index) -> !nvgpu.tensormap.descriptor<tensor = memref<4xf32, 3>, swizzle = none, l2promo = none, oob = zero, interleave = none>
  disc_ral.call %ctx, "assert_failed" ["no"](%holds) : (i1) -> ()
  disc_ral.call %ctx, "printf" ["%d %f"](%i, %f) : (i32, f32) -> ()
  return
}
