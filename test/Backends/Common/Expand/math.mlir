// RUN: disc-opt %s --disc-expand-ops | FileCheck %s

// CHECK-LABEL: func.func @clamp(
// CHECK: %[[LOW:.*]] = arith.maximumf %arg0, %arg1
// CHECK: arith.minimumf %[[LOW]], %arg2
func.func @clamp(%x: f32, %low: f32, %high: f32) -> f32 {
  %y = math.clampf %x to [%low, %high] : f32
  return %y : f32
}

// CHECK-LABEL: func.func @integer_power(
// CHECK: scf.for {{.*}} to %c16
// CHECK: arith.muli
// CHECK-NOT: math.ipowi
func.func @integer_power(%x: i16, %n: i16) -> i16 {
  %y = math.ipowi %x, %n : i16
  return %y : i16
}

// CHECK-LABEL: func.func @float_power(
// CHECK: math.powf {{.*}} : f64
// CHECK: math.copysign
// CHECK: arith.truncf
func.func @float_power(%x: f32, %n: i64) -> f32 {
  %y = math.fpowi %x, %n : f32, i64
  return %y : f32
}

// CHECK-LABEL: func.func @sincos(
// CHECK-NEXT: math.sin %arg0
// CHECK-NEXT: math.cos %arg0
func.func @sincos(%x: f32) -> (f32, f32) {
  %s, %c = math.sincos %x : f32
  return %s, %c : f32, f32
}

// CHECK-LABEL: func.func @rounding(
// CHECK-NEXT: %[[NEAREST:.*]] = arith.truncf %arg0 : f32 to f16
// CHECK: arith.cmpf ogt
// CHECK: arith.select %{{.*}}, %{{.*}}, %[[NEAREST]]
func.func @rounding(%x: f32) -> f16 {
  %y = arith.truncf %x toward_zero : f32 to f16
  return %y : f16
}

// CHECK-LABEL: func.func @class(
// CHECK: math.absf
// CHECK: arith.cmpf ogt
func.func @class(%x: f32) -> i1 {
  %y = math.isinf %x : f32
  return %y : i1
}

// CHECK-LABEL: func.func @bfloat_fma(
// CHECK: arith.mulf {{.*}} : f64
// CHECK: arith.truncf {{.*}} : f64 to bf16
func.func @bfloat_fma(%x: bf16) -> bf16 {
  %y = math.fma %x, %x, %x : bf16
  return %y : bf16
}
