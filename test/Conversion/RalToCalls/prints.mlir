// RUN: disc-opt %s --split-input-file --disc-ral-to-calls | FileCheck %s
// RUN: disc-opt %s --split-input-file --disc-ral-to-calls --canonicalize --cse | disc-opt --split-input-file --disc-ral-to-calls | FileCheck %s

// CHECK-LABEL: func @assertion(
// CHECK-NEXT: "assert_failed" ["it is false"](%arg1) : (i1) -> ()
func.func @assertion(%ctx: !disc_ral.context, %holds: i1) {
  cf.assert %holds, "it is false"
  return
}

// CHECK-LABEL: func @prints(
// CHECK-NEXT: "printf" ["%d %f"](%arg1, %arg2)
// CHECK-NEXT: "printf" ["%g\0A"](%arg2)
// CHECK-NEXT: "printf" ["100%%"]()
func.func @prints(%ctx: !disc_ral.context, %i: i32, %f: f32) {
  gpu.printf "%d %f", %i, %f : i32, f32
  vector.print %f : f32
  vector.print str "100%"
  return
}

// CHECK-LABEL: func @print_without_context(
// CHECK-NEXT: vector.print
func.func @print_without_context(%f: f32) {
  vector.print %f : f32
  return
}

// CHECK-LABEL: gpu.func @kernel(
// CHECK-NEXT: cf.assert
gpu.module @m {
  gpu.func @kernel(%holds: i1) kernel {
    cf.assert %holds, "in a kernel"
    gpu.return
  }
}
