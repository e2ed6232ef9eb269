// REQUIRES: cuda
// What a right result does not show: that the code is no slower than need be.
// RUN: rm -rf %t && disc-compile %s -o %t --device cuda --dump-dir %t --dump isa
// RUN: cat %t/*.ptx | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @__nv_hypotf(f32, f32) -> f32

    // The block's size is that of the launch.
    // CHECK-LABEL: .entry words(
    // CHECK: .maxntid 96{{$}}
    // CHECK-NOT: {{(ld|st).global.*b32}}
    // CHECK-DAG: ld.global.b64
    // CHECK-DAG: ld.global.v2.b64
    // CHECK-NOT: {{(ld|st).global.*b32}}
    // CHECK: st.global.b64
    // CHECK-NOT: {{(ld|st).global.*b32}}
    gpu.func @words(%x: memref<?xindex>, %y: memref<?xi128>) kernel {
      %i = gpu.thread_id x
      %a = memref.load %x[%i] : memref<?xindex>
      %b = memref.load %y[%a] : memref<?xi128>
      %shift = arith.constant 3 : i128
      %c = arith.shrui %b, %shift : i128
      %d = arith.index_cast %c : i128 to index
      memref.store %d, %x[%i] : memref<?xindex>
      gpu.return
    }

    // CHECK-LABEL: .entry floats(
    // CHECK: .maxntid 1024{{$}}
    // CHECK: sqrt.rn.f32
    // CHECK: sqrt.approx.f32
    // CHECK: mul.rn.f32
    // CHECK: add.rn.f32
    // CHECK: fma.rn.f32
    // CHECK: fma.rn.bf16
    // CHECK: fma.rn.f16
    // The root inside libdevice is exact too.
    // CHECK-NOT: {{[^r]sqrt.approx}}
    // CHECK: sqrt.rn.f32
    gpu.func @floats(%x: memref<?xf32>) kernel {
      %i = gpu.thread_id x
      %a = memref.load %x[%i] : memref<?xf32>
      %b = math.sqrt %a : f32
      %c = math.sqrt %b fastmath<afn> : f32
      %d = arith.mulf %c, %c : f32
      %e = arith.addf %d, %a : f32
      %f = arith.mulf %e, %e fastmath<contract> : f32
      %g = arith.addf %f, %a fastmath<contract> : f32
      %h = arith.truncf %g : f32 to bf16
      %j = math.fma %h, %h, %h : bf16
      %k = arith.bitcast %j : bf16 to f16
      %l = math.fma %k, %k, %k : f16
      %m = arith.extf %l : f16 to f32
      %n = func.call @__nv_hypotf(%m, %a) : (f32, f32) -> f32
      memref.store %n, %x[%i] : memref<?xf32>
      gpu.return
    }

    // Only the stated part of an alignment is claimed.
    // CHECK-LABEL: .entry vectors(
    // CHECK: .shared .align 16 .b8 {{.*}}[49152];
    // CHECK-COUNT-4: ld.global.b32
    // CHECK: st.shared.v4.b32
    gpu.func @vectors(%x: memref<?xf32>) workgroup(%all: memref<12288xf32, 3>) kernel {
      %i = gpu.thread_id x
      %c4 = arith.constant 4 : index
      %v = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
      vector.store %v, %all[%c4] : memref<12288xf32, 3>, vector<4xf32>
      gpu.barrier
      %w = memref.load %all[%i] : memref<12288xf32, 3>
      memref.store %w, %x[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func @main(%x: memref<?xindex>, %z: memref<?xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    %y = memref.alloc(%n) : memref<?xi128>
    gpu.launch_func @kernels::@words blocks in (%n, %c1, %c1) threads in (%c32, %c3, %c1)
        args(%x : memref<?xindex>, %y : memref<?xi128>)
    gpu.launch_func @kernels::@floats blocks in (%n, %c1, %c1) threads in (%n, %c1, %c1) args(%z : memref<?xf32>)
    gpu.launch_func @kernels::@vectors blocks in (%n, %c1, %c1) threads in (%n, %c1, %c1) args(%z : memref<?xf32>)
    return
  }
}
