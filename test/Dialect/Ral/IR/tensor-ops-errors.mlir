// RUN: disc-opt %s --split-input-file --verify-diagnostics -o /dev/null

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{has the dimension 1 innermost}}
  disc_ral.layout %x innermost 1 : tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs an innermost dimension to pad}}
  %0 = disc_ral.relayout %x multiple 8 : tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{cannot have both a library and a tile}}
  disc_ral.product %x library "cublas" tile [1, 1, 1] : tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs rows, groups and lanes from 1 to 32}}
  disc_ral.product %x tile [0, 1, 32] : tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{patches of 2 or 4}}
  disc_ral.product %x tile [1, 1, 32] winograd 3 : tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs a size for each dynamic dimension}}
  %0 = disc_ral.view %x[] : tensor<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{must be row-major outside a fusion}}
  %0 = disc_ral.view %x[] innermost 0 : tensor<4xf32> to tensor<2x2xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs @main to be a function of the type}}
  %0 = disc_ral.compute @main(%x)[%n] : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs an argument of each operand's type}}
  %0 = disc_ral.fusion ins(%x : tensor<4xf32>) -> tensor<?xf32> {
    %1 = tensor.empty() : tensor<4xf32>
    disc_ral.yield %1 : tensor<4xf32>
  }
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error @+1 {{must yield a tensor of its result's elements}}
  %0 = disc_ral.fusion ins(%x : tensor<4xf32>) -> tensor<?xf32> {
  ^bb0(%own: tensor<4xf32>):
    %1 = tensor.empty() : tensor<4xi32>
    disc_ral.yield %1 : tensor<4xi32>
  }
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  %0 = disc_ral.fusion ins(%x : tensor<4xf32>) -> tensor<?xf32> {
  ^bb0(%own: tensor<4xf32>):
    // expected-error @+1 {{must read a fusion's argument through a 'disc_ral.view'}}
    disc_ral.yield %own : tensor<4xf32>
  }
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  %0 = disc_ral.fusion ins(%x : tensor<4xf32>) -> tensor<?xf32> {
  ^bb0(%own: tensor<4xf32>):
    %1 = tensor.empty() : tensor<4xf32>
    // expected-error @+1 {{must read an argument of its fusion}}
    %2 = disc_ral.view %1[] : tensor<4xf32> to tensor<4xf32>
    disc_ral.yield %2 : tensor<4xf32>
  }
  return
}
