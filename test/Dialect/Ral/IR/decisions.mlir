// What the passes decide is printed and parsed, and upstream leaves it alone.
// RUN: disc-opt %s | disc-opt | FileCheck %s
// RUN: disc-opt %s --emit-bytecode | disc-opt | FileCheck %s
// RUN: disc-opt %s --canonicalize --cse | FileCheck %s

// CHECK: #cuda = #disc_ral.device<"cuda", chips = ["sm_90"], libraries = ["cublas"]>
#device = #disc_ral.device<"cuda", chips = ["sm_90"], libraries = ["cublas"]>

memref.global constant @table : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

// CHECK-LABEL: func.func @placed(
// CHECK-SAME: disc_ral.device = #cuda
// CHECK-SAME: #disc_ral.entry<"main", signature = (memref<?xf32>) -> f32, access = [1]>
func.func @placed(%ctx: !disc_ral.context) attributes {
    disc_ral.device = #device,
    disc_ral.entry = #disc_ral.entry<"main", signature = (memref<?xf32>) -> f32, access = [1]>} {
  %c4 = arith.constant 4 : index
  // CHECK: %[[A:.*]] = disc_ral.alloc device(%c4) {alignment = 64 : i64} : memref<?xf32>
  // CHECK-NEXT: %[[B:.*]] = disc_ral.alloc device(%c4) {alignment = 64 : i64} : memref<?xf32>
  %a = disc_ral.alloc device(%c4) {alignment = 64} : memref<?xf32>
  %b = disc_ral.alloc device(%c4) {alignment = 64} : memref<?xf32>
  // CHECK-NEXT: %[[TABLE:.*]] = disc_ral.get_global managed @table : memref<4xf32>
  %table = disc_ral.get_global managed @table : memref<4xf32>
  // CHECK-NEXT: disc_ral.copy %[[TABLE]], %[[A]] : memref<4xf32> to memref<?xf32>
  disc_ral.copy %table, %a : memref<4xf32> to memref<?xf32>
  // CHECK-NEXT: "f"(%[[B]], %[[A]]) {device = "gpu", disc_ral.handler = #disc_ral.handler<writes_first, linked>}
  disc_ral.dispatch %ctx, "f"(%b, %a) {device = "gpu", disc_ral.handler = #disc_ral.handler<writes_first, linked>}
      : (memref<?xf32>, memref<?xf32>) -> ()
  // CHECK-NEXT: disc_ral.wait
  disc_ral.wait
  return
}

// CHECK: disc_ral.kernel @m::@k "m::k" {prints = {{\[\[}}"%d", "i"]], stack = array<i64: 1, 0>}
disc_ral.kernel @m::@k "m::k" {prints = [["%d", "i"]], stack = array<i64: 1, 0>}
// CHECK: disc_ral.weights "w" [@table]
disc_ral.weights "w" [@table] {offsets = array<i64: 4096>, sizes = array<i64: 16>, bytes = 4112, digest = array<i64: 1, 2>}
