// RUN: disc-opt %s --disc-ral-to-llvm --split-input-file --verify-diagnostics

module attributes {gpu.container_module} {
  // expected-error @below {{has no 'gpu.binary_blob' attribute: the kernels of 'm' are not compiled}}
  gpu.module @m {
    llvm.func @k() attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-error @below {{has both a 'gpu.binary_blob' and function bodies}}
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    // expected-note @below {{this function has a body}}
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-error @below {{needs its 'gpu.binary_blob' to be a string of code}}
  gpu.module @m attributes {gpu.binary_blob = ""} {
    llvm.func @k() attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-error @below {{has no object that CUDA can load}}
  gpu.binary @m [#gpu.object<#rocdl.target, "code">]
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-error @below {{has no code in its object 0}}
  gpu.binary @m [#gpu.object<#nvvm.target, "">]
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, "code">]
  func.func @f(%ctx: !disc_ral.context, %c: index, %x: memref<*xf32>) {
    // expected-error @below {{cannot pass its operand 0}}
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%x : memref<*xf32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, "code">]
  func.func @f(%ctx: !disc_ral.context, %c: index, %s: !llvm.ptr) {
    // expected-error @below {{cannot name a stream}}
    gpu.launch_func <%s : !llvm.ptr> @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, "code">]
  func.func @f(%ctx: !disc_ral.context, %c: index) attributes {disc_ral.device = "cpu"} {
    // expected-error @below {{is in host code for the CPU, but @m::@k is compiled for the other device}}
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

func.func @f(%ctx: !disc_ral.context, %n: index) {
  // expected-error @below {{is not compiled; use the 'disc-lower-to-llvm' pipeline}}
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}

// -----

func.func @f(%ctx: !disc_ral.context, %v: vector<4xf32>) {
  // expected-error @below {{cannot pass a 'vector<4xf32>'}}
  disc_ral.dispatch %ctx, "a"(%v) : (vector<4xf32>) -> ()
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{needs the identity layout}}
  %x = memref.alloc() : memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{cannot take the address of a function that takes a context}}
  %p = func.constant @f : (!disc_ral.context) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs the runtime, but its function has no context}}
  // expected-note @below {{'disc-ral-inject-execution-context' gives one}}
  %x = memref.alloc() : memref<f32>
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-note @+2 {{tensors must be bufferized first}}
  // expected-error @below {{cannot lower 'tensor.empty' for the host}}
  %t = tensor.empty() : tensor<4xf32>
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  %i = arith.constant 0 : index
  // expected-error @below {{passes a 'tensor<4xf32>'; bufferize the program first}}
  %t = disc_ral.recv_input %ctx[%i] : tensor<4xf32>
  return
}

// -----

// expected-error @below {{the name 'disc_ral_call' is the runtime's}}
func.func private @disc_ral_call()

// -----

// expected-error @below {{the name 'disc_ral_module' is the module descriptor's}}
llvm.mlir.global @disc_ral_module(0 : i32) : i32

// -----

// expected-error @below {{is marked as an entry, so it needs a body and the type}}
func.func @f() attributes {disc_ral.entry = "f"} {
  return
}

// -----

module {
  // expected-error @below {{cannot be nested in the module that is lowered}}
  module {
  }
}

// -----

// expected-error @below {{'g' has no initial value, and is private}}
memref.global "private" @g : memref<4xf32>
