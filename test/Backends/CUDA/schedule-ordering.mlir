// RUN: disc-opt %s --disc-cuda-schedule-ordering > %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=KERNELS --implicit-check-not=gpu.launch --implicit-check-not=f64 < %t

#cpu = #disc_ral.device<"cpu">
#cuda = #disc_ral.device<"cuda">

// CHECK-LABEL: func.func @expect(
// CHECK: bufferization.to_buffer %arg0 read_only
// CHECK: gpu.launch
// CHECK: cf.assert %{{.*}}, "it is false"
// KERNELS: gpu.launch {{.*}} function(@expect_0_test)
func.func @expect(%holds: tensor<i1>) attributes {disc_ral.device = #cuda} {
  disc_ral.expect %holds, "it is false" : tensor<i1>
  return
}

// CHECK-LABEL: func.func @other_device(
// CHECK-NEXT: disc_ral.scan
func.func @other_device(%x: tensor<8xf32>) -> tensor<8xf32> attributes {disc_ral.device = #cpu} {
  %0 = disc_ral.scan add %x axis 0 : tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @equal_ops(
// CHECK: disc_ral.compute @scan_0(
// CHECK: disc_ral.compute @scan_0(
// KERNELS-LABEL: func.func private @scan_0(
// KERNELS: gpu.launch {{.*}} function(@scan_0_rows)
func.func @equal_ops(%x: tensor<?x512xf32>) -> tensor<?x512xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scan add %x axis 1 : tensor<?x512xf32>
  %1 = disc_ral.scan add %0 axis 1 : tensor<?x512xf32>
  return %1 : tensor<?x512xf32>
}

// KERNELS-LABEL: func.func private @scan_1(
// KERNELS: memref.alloc({{.*}}) : memref<?xf32>
// KERNELS: gpu.launch {{.*}} function(@scan_1_columns_totals)
// KERNELS: gpu.launch {{.*}} function(@scan_1_columns_carries)
// KERNELS: gpu.launch {{.*}} function(@scan_1_columns)
// KERNELS: memref.dealloc
func.func @columns(%x: tensor<?x8xf16>) -> tensor<?x8xf16> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scan add %x axis 0 : tensor<?x8xf16>
  return %0 : tensor<?x8xf16>
}

// KERNELS-LABEL: func.func private @argsort_0(
// KERNELS: gpu.launch {{.*}} function(@argsort_0_tiles)
// KERNELS-LABEL: func.func private @argsort_1(
// KERNELS: gpu.launch {{.*}} function(@argsort_1_groups)
// KERNELS: gpu.launch {{.*}} function(@argsort_1_tiles)
// KERNELS: gpu.launch {{.*}} function(@argsort_1_merge)
func.func @sorts(%short: tensor<?x64xf32>, %long: tensor<?x50257xf32>) -> (tensor<?x5xi64>, tensor<?x5xi64>)
    attributes {disc_ral.device = #cuda} {
  %k = arith.constant 5 : index
  %0 = disc_ral.argsort descending %short first %k : tensor<?x64xf32> -> tensor<?x5xi64>
  %1 = disc_ral.argsort descending %long first %k : tensor<?x50257xf32> -> tensor<?x5xi64>
  return %0, %1 : tensor<?x5xi64>, tensor<?x5xi64>
}

// KERNELS-LABEL: func.func private @scatter_0(
// KERNELS: memref.copy %arg1, %arg0 {disc_ral.resident}
// KERNELS: gpu.launch {{.*}} function(@scatter_0_few)
func.func @one_token(%x: tensor<?x8xf16>, %at: tensor<1xi64>, %new: tensor<1x8xf16>) -> tensor<?x8xf16>
    attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scatter %new into %x[%at] axis 0 : tensor<1x8xf16> into tensor<?x8xf16>[tensor<1xi64>]
  return %0 : tensor<?x8xf16>
}

// KERNELS-LABEL: func.func private @scatter_1(
// KERNELS: gpu.launch {{.*}} function(@scatter_1_atomics)
func.func @integers(%x: tensor<?xi32>, %at: tensor<?xi64>) -> tensor<?xi32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scatter add %x into %x[%at] axis 0 : tensor<?xi32> into tensor<?xi32>[tensor<?xi64>]
  return %0 : tensor<?xi32>
}

// KERNELS-LABEL: func.func private @scatter_2(
// KERNELS-NOT: atomic
// KERNELS: gpu.launch {{.*}} function(@scatter_2_few)
// KERNELS: cf.assert %{{.*}}, "a scatter has too many indices"
// KERNELS: cf.assert %{{.*}}, "a scatter's axis is too long"
// KERNELS: gpu.launch {{.*}} function(@scatter_2_tiles)
// KERNELS: gpu.launch {{.*}} function(@scatter_2_merge)
// KERNELS: gpu.launch {{.*}} function(@scatter_2_chunks)
// KERNELS: gpu.launch {{.*}} function(@scatter_2_combine)
// KERNELS-NOT: atomic
func.func @floats(%x: tensor<?xf32>, %at: tensor<?xi64>) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.scatter add %x into %x[%at] axis 0 : tensor<?xf32> into tensor<?xf32>[tensor<?xi64>]
  return %0 : tensor<?xf32>
}
