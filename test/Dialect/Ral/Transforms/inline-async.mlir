// RUN: disc-opt %s --disc-ral-inline-async | FileCheck %s --implicit-check-not=async.

// CHECK-LABEL: func.func @in_order(
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %arg0
// CHECK: %[[SQUARE:.*]] = arith.mulf %[[SUM]], %[[SUM]]
// CHECK: return %[[SQUARE]]
func.func @in_order(%x: f32) -> f32 {
  %first, %sum = async.execute -> !async.value<f32> {
    %v = arith.addf %x, %x : f32
    async.yield %v : f32
  }
  %second, %square = async.execute [%first] (%sum as %s: !async.value<f32>) -> !async.value<f32> {
    %v = arith.mulf %s, %s : f32
    async.yield %v : f32
  }
  async.await %second : !async.token
  %result = async.await %square : !async.value<f32>
  return %result : f32
}
