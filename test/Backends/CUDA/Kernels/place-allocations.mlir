// RUN: disc-opt %s --disc-cuda-place-allocations | FileCheck %s

!shared = memref<8xf32, #gpu.address_space<workgroup>>
// CHECK: memref.global "private" @disc_ral_workgroup : memref<8xf32, #gpu.address_space<workgroup>>
gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  // CHECK-LABEL: @in_a_loop
  // CHECK-NEXT: %[[BUFFER:.*]] = memref.alloca() : memref<4xindex>
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: memref.store %{{.*}}, %[[BUFFER]]
  gpu.func @in_a_loop(%n: index) kernel {
    scf.for %i = %n to %n step %n {
      %buffer = memref.alloca() : memref<4xindex>
      memref.store %i, %buffer[%i] : memref<4xindex>
    }
    gpu.return
  }

  // CHECK-LABEL: @dynamic
  // CHECK: %[[STACK:.*]] = memref.alloca() {{.*}} : memref<512xi8>
  // CHECK: scf.if
  // CHECK: memref.view %[[STACK]]
  // CHECK: else
  // CHECK: memref.alloc(
  // CHECK: llvm.call @free
  // CHECK: gpu.return
  gpu.func @dynamic(%n: index) kernel {
    %buffer = memref.alloca(%n) : memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: @workgroup
  // CHECK-NEXT: memref.get_global @disc_ral_workgroup
  // CHECK-NEXT: gpu.return
  gpu.func @workgroup() kernel {
    %buffer = memref.alloc() : !shared
    memref.dealloc %buffer : !shared
    gpu.return
  }

  // CHECK-LABEL: @heap
  // CHECK: cf.assert {{.*}} negative or too large
  // CHECK: memref.alloc(
  // CHECK: cf.assert {{.*}} heap is full
  gpu.func @heap(%n: index) kernel {
    %buffer = memref.alloc(%n) : memref<?xf32>
    gpu.return
  }
}

gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  // CHECK-LABEL: @untouched
  // CHECK-NEXT: memref.alloca(%
  gpu.func @untouched(%n: index) kernel {
    %buffer = memref.alloca(%n) : memref<?xf32>
    gpu.return
  }
}
