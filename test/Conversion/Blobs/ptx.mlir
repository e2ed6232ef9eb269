// RUN: disc-opt %s --split-input-file --disc-ral-to-llvm --verify-diagnostics -o /dev/null

module attributes {gpu.container_module} {
  // expected-note @below {{it has 'a', 'b'}}
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A// .entry k()\0A/* .entry k() {} */\0A.file 1 \22.entry k() {\22\0A.func k() {}\0A.entry b() {} .entry a() {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{the PTX of @m has no kernel 'k'}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-note @below {{it has no kernels}}
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{the PTX of @m has no kernel 'k'}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  // expected-note @below {{it has '_Z1kv', 'a', 'b', 'c', 'd', 'e', 'f', 'g' and 2 more; launch a C++ kernel by its mangled name}}
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry a() {} .entry b() {} .entry c() {} .entry d() {} .entry e() {} .entry f() {} .entry g() {} .entry h() {} .entry i() {}\0A.entry _Z1kv() {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{the PTX of @m has no kernel 'k'}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k(.param .u64 .ptr.global.align 16 p) {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+2 {{the kernel @m::@k takes 1 parameter in its PTX, but the launch passes 3}}
    // expected-note @below {{each memref is passed as its descriptor's fields; declare}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<f32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k(.param .b32 a, .param .align 4 .b8 b[0xc]) {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{parameter 1 of the kernel @m::@k takes 12 bytes in its PTX, but the launch passes 8}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%f : f32, %n : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k(.param .f32 a) {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{parameter 0 of the kernel @m::@k is a float in its PTX, but the launch passes 'i32'}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = ".version 8.0\0A.target sm_80\0A.entry k(.param .u32 a) {}"} {
    llvm.func @k(f32) attributes {gpu.kernel}
  }
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{is an integer in its PTX, but its declaration has 'f32'}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%f : f32)
    return
  }
}

// -----

// An image that has the kernel says more than one that lacks it.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k() {}">,
                 #gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    // expected-error @+1 {{takes 0 parameters in its PTX, but the launch passes 1}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}

// -----

// One image that fits is enough.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A">,
                 #gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k() {}">,
                 #gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k(.param .s32 a) {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}

// -----

// So is one of an unknown format.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A">,
                 #gpu.object<#nvvm.target, assembly = "unknown">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}

// -----

// The parameters stay opaque if one has an unknown type.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry k(.param .texref a) {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

// PTX with macros stays opaque.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A#define NAME k\0A.entry NAME() {}">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

// So does PTX that is cut off.
module attributes {gpu.container_module} {
  gpu.binary @m [#gpu.object<#nvvm.target, assembly = ".version 8.0\0A.target sm_80\0A.entry a() { ret;">]
  func.func @f(%ctx: !disc_ral.context, %n: index, %m: memref<f32>, %i: i32, %f: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
