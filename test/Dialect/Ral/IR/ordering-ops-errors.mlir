// RUN: disc-opt %s --split-input-file --verify-diagnostics

func.func @scan_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no axis 1 in 'tensor<4xf32>'}}
  %0 = disc_ral.scan add %x axis 1 : tensor<4xf32>
  return
}

// -----

func.func @unsigned_floats(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot combine elements of 'f32' with 'umax'}}
  %0 = disc_ral.scan umax %x axis 0 : tensor<4xf32>
  return
}

// -----

func.func @logarithms_of_integers(%x: tensor<4xi32>) {
  // expected-error @+1 {{cannot combine elements of 'i32' with 'logaddexp'}}
  %0 = disc_ral.scan logaddexp %x axis 0 : tensor<4xi32>
  return
}

// -----

func.func @scan_element(%x: tensor<4xui8>) {
  // expected-error @+1 {{must be ranked tensor of signless integers of 1, 8, 16, 32 or 64 bits}}
  %0 = disc_ral.scan add %x axis 0 : tensor<4xui8>
  return
}

// -----

func.func @sort_scalar(%x: tensor<f32>) {
  // expected-error @+1 {{needs a tensor with at least one dimension}}
  %0 = disc_ral.argsort %x : tensor<f32> -> tensor<i64>
  return
}

// -----

func.func @sort_unsigned(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot compare floats as unsigned}}
  %0 = disc_ral.argsort unsigned %x : tensor<4xf32> -> tensor<4xi64>
  return
}

// -----

func.func @sort_shape(%x: tensor<4xf32>) {
  // expected-error @+1 {{has a result whose shape does not fit 'tensor<4xf32>'}}
  %0 = disc_ral.argsort %x : tensor<4xf32> -> tensor<3xi64>
  return
}

// -----

func.func @scatter_axis(%x: tensor<4xf32>, %at: tensor<4xi64>) {
  // expected-error @+1 {{has no axis 2 in 'tensor<4xf32>'}}
  %0 = disc_ral.scatter %x into %x[%at] axis 2 : tensor<4xf32> into tensor<4xf32>[tensor<4xi64>]
  return
}

// -----

func.func @scatter_indices(%x: tensor<4xf32>, %at: tensor<4x1xi64>) {
  // expected-error @+1 {{needs indices of rank one}}
  %0 = disc_ral.scatter %x into %x[%at] axis 0 : tensor<4xf32> into tensor<4xf32>[tensor<4x1xi64>]
  return
}

// -----

func.func @scatter_updates(%x: tensor<4x2xf32>, %at: tensor<3xi64>) {
  // expected-error @+1 {{needs updates of the shape of 'tensor<3x2xf32>'}}
  %0 = disc_ral.scatter %x into %x[%at] axis 0 : tensor<4x2xf32> into tensor<4x2xf32>[tensor<3xi64>]
  return
}

// -----

func.func @scatter_element(%x: tensor<4xf8E5M2>, %at: tensor<4xi64>) {
  // expected-error @+1 {{cannot combine elements of 'f8E5M2' with 'add'}}
  %0 = disc_ral.scatter add %x into %x[%at] axis 0 : tensor<4xf8E5M2> into tensor<4xf8E5M2>[tensor<4xi64>]
  return
}

// -----

func.func @expect_vector(%holds: tensor<1xi1>) {
  // expected-error @+1 {{must be tensor<i1>}}
  disc_ral.expect %holds, "it is false" : tensor<1xi1>
  return
}

// -----

func.func @resident(%x: memref<4xf32>) {
  // expected-error @+1 {{'disc_ral.resident' must be a unit attribute}}
  memref.copy %x, %x {disc_ral.resident = 1} : memref<4xf32> to memref<4xf32>
  return
}
