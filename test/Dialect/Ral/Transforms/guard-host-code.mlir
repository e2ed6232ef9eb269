// RUN: disc-opt %s --disc-ral-guard-host-code | FileCheck %s

// CHECK-LABEL: func.func @divisions(
// CHECK: cf.assert %{{.*}}, "integer division by zero"
// CHECK: cf.assert %{{.*}}, "signed integer division overflows"
// CHECK-NEXT: arith.divsi
// CHECK: cf.assert %{{.*}}, "integer division by zero"
// CHECK-NEXT: arith.remui
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.divsi
func.func @divisions(%ctx: !disc_ral.context, %a: i32, %b: i32) {
  %signed = arith.divsi %a, %b : i32
  %unsigned = arith.remui %a, %b : i32
  %c3 = arith.constant 3 : i32
  %safe = arith.divsi %a, %c3 : i32
  return
}

// CHECK-LABEL: func.func @allocas(
// CHECK-NEXT: memref.alloca() : memref<65536xi8>
// CHECK-NEXT: %[[LARGE:.*]] = memref.alloc() : memref<65537xi8>
// CHECK-NEXT: %[[DYNAMIC:.*]] = memref.alloc(%arg1)
// CHECK-NEXT: memref.dealloc %[[LARGE]]
// CHECK-NEXT: memref.dealloc %[[DYNAMIC]]
func.func @allocas(%ctx: !disc_ral.context, %n: index) {
  %small = memref.alloca() : memref<65536xi8>
  %large = memref.alloca() : memref<65537xi8>
  %dynamic = memref.alloca(%n) : memref<?xi8>
  return
}

// CHECK-LABEL: func.func @no_context(
// CHECK-NEXT: arith.divsi
func.func @no_context(%a: i32, %b: i32) {
  %signed = arith.divsi %a, %b : i32
  return
}
