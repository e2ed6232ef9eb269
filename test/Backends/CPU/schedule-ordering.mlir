// RUN: disc-opt %s --disc-cpu-schedule-ordering | FileCheck %s --implicit-check-not=gpu.launch

#cpu = #disc_ral.device<"cpu">
#cuda = #disc_ral.device<"cuda">

// CHECK-LABEL: func.func @expect(
// CHECK-NEXT: %[[HOLDS:.*]] = tensor.extract %arg0[]
// CHECK-NEXT: cf.assert %[[HOLDS]], "it is false"
func.func @expect(%holds: tensor<i1>) attributes {disc_ral.device = #cpu} {
  disc_ral.expect %holds, "it is false" : tensor<i1>
  return
}

// CHECK-LABEL: func.func @other_device(
// CHECK-NEXT: disc_ral.scan
func.func @other_device(%x: tensor<8xf32>) -> tensor<8xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scan add %x axis 0 : tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @all(
// CHECK: %[[SUMS:.*]] = disc_ral.compute @scan_0(%arg0,
// CHECK: disc_ral.view %[[SUMS]]
// CHECK: disc_ral.compute @argsort_0(
// CHECK: disc_ral.compute @scatter_0(
func.func @all(%x: tensor<?xf32>) -> tensor<?xf32> attributes {disc_ral.device = #cpu} {
  %0 = disc_ral.scan add %x axis 0 : tensor<?xf32>
  %1 = disc_ral.argsort %0 : tensor<?xf32> -> tensor<?xi64>
  %2 = disc_ral.scatter %0 into %x[%1] axis 0 : tensor<?xf32> into tensor<?xf32>[tensor<?xi64>]
  return %2 : tensor<?xf32>
}

// CHECK-LABEL: func.func private @scan_0(
// CHECK: arith.addf {{.*}} : f64

// CHECK-LABEL: func.func private @argsort_0(
// CHECK: memref.alloc
// CHECK: gpu.launch
// CHECK: memref.dealloc

// CHECK-LABEL: func.func private @scatter_0(
// CHECK: memref.copy %arg1, %arg0 :
// CHECK: cf.assert %{{.*}}, "an index is out of the tensor's bounds"
