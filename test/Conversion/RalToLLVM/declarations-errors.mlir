// RUN: disc-opt %s --split-input-file --disc-ral-to-llvm --verify-diagnostics

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes '!llvm.ptr', 'f32', 'i32'}}
    llvm.func @k(!llvm.ptr, f32, i32) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{the launch does not fit the declaration of @m::@k: operand 1, of type 'i32', cannot be the 'f32' of parameter 1}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>, %i : i32, %f : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes '!llvm.ptr'}}
    llvm.func @k(!llvm.ptr, !llvm.ptr, i64, i32) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{operand 1, of type 'index', cannot be the 'i32' of parameter 3}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>, %n : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes 'i64'}}
    llvm.func @k(i64) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{operand 0, of type 'memref<f32>', cannot be the 'i64' of parameter 0}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes '!llvm.ptr'}}
    llvm.func @k(!llvm.ptr) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{no parameter is left for operand 1}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>, %i : i32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes '!llvm.struct}}
    llvm.func @k(!llvm.struct<(ptr, array<4000000000 x i32>)>) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{no operand is left for the 'i32' of parameter 0}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>, %i : i32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{the kernel takes '!llvm.struct}}
    llvm.func @k(!llvm.struct<"s", (struct<"s">)>) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @below {{operand 0, of type 'i32', cannot be the '!llvm.struct}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}
