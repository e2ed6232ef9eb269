// RUN: disc-opt %s --gpu-kernel-outlining --disc-ral-inject-execution-context \
// RUN:   --disc-ral-assign-devices=devices=cuda --disc-ral-place-buffers | FileCheck %s
// RUN: disc-opt %s --gpu-kernel-outlining --disc-ral-inject-execution-context \
// RUN:   --disc-ral-assign-devices=devices=cuda --disc-ral-place-buffers --canonicalize --cse \
// RUN:   | FileCheck %s --check-prefix=FOLDED

func.func private @copy(%from: memref<f32>, %to: memref<f32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = memref.load %from[] : memref<f32>
    memref.store %v, %to[] : memref<f32>
    gpu.terminator
  }
  return
}

func.func private @fill(%to: memref<f32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = arith.constant 1.0 : f32
    memref.store %v, %to[] : memref<f32>
    gpu.terminator
  }
  return
}

// Kernels read the first input, and read and write the second.
// CHECK-LABEL: func.func @kernels_only(
// CHECK-SAME: access = [1, 3]
// CHECK-LABEL: func.func private @kernels_only_impl(
// CHECK-NEXT: disc_ral.alloc device()
// CHECK-NOT: disc_ral.wait
// CHECK: memref.dealloc
// CHECK-NEXT: return
func.func @kernels_only(%in: memref<f32>, %out: memref<f32>) {
  %between = memref.alloca() : memref<f32>
  call @copy(%in, %out) : (memref<f32>, memref<f32>) -> ()
  call @copy(%in, %between) : (memref<f32>, memref<f32>) -> ()
  return
}

memref.global "private" @global : memref<f32> = uninitialized

// CHECK-LABEL: func.func private @shared_impl(
// CHECK: %[[HOST:.*]] = memref.alloc() : memref<f32>
// CHECK-NEXT: %[[BOTH:.*]] = disc_ral.get_global managed @global
// CHECK-NEXT: call @fill
// CHECK-NEXT: memref.load %[[HOST]]
// CHECK-NEXT: disc_ral.wait
// CHECK-NEXT: scf.for
// CHECK-NOT: disc_ral.wait
// CHECK: scf.for
// CHECK-NEXT: disc_ral.wait
// CHECK-NEXT: memref.load %[[BOTH]]
// CHECK-NEXT: memref.store
// CHECK-NEXT: call @fill
func.func @shared(%n: index) {
  %c1 = arith.constant 1 : index
  %host = memref.alloc() : memref<f32>
  %both = memref.get_global @global : memref<f32>
  call @fill(%both) : (memref<f32>) -> ()
  %v = memref.load %host[] : memref<f32>
  scf.for %i = %c1 to %n step %c1 {
    memref.store %v, %both[] : memref<f32>
  }
  scf.for %i = %c1 to %n step %c1 {
    %w = memref.load %both[] : memref<f32>
    memref.store %w, %both[] : memref<f32>
    func.call @fill(%both) : (memref<f32>) -> ()
  }
  return
}

// The caller may pass one buffer twice.
// CHECK-LABEL: func.func private @overlap_impl(
// CHECK: "on_gpu"
// CHECK-NEXT: disc_ral.wait
// CHECK-NEXT: memref.load
func.func private @overlap_impl(%ctx: !disc_ral.context, %a: memref<f32>, %b: memref<f32>) {
  disc_ral.dispatch %ctx, "on_gpu"(%a) {device = "gpu"} : (memref<f32>) -> ()
  %v = memref.load %b[] : memref<f32>
  return
}
func.func @overlap(%ctx: !disc_ral.context, %a: memref<f32>, %b: memref<f32>) {
  call @overlap_impl(%ctx, %a, %b) : (!disc_ral.context, memref<f32>, memref<f32>) -> ()
  return
}

// CHECK-LABEL: func.func private @escapes_impl(
// CHECK: disc_ral.alloc managed()
// CHECK: disc_ral.wait
// CHECK-NEXT: llvm.load
func.func @escapes() -> f32 {
  %x = memref.alloc() : memref<f32>
  %index = memref.extract_aligned_pointer_as_index %x : memref<f32> -> index
  %address = arith.index_cast %index : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %v = llvm.load %pointer : !llvm.ptr -> f32
  return %v : f32
}

// CHECK-LABEL: func.func @from_gpu_handler(
// CHECK: %[[DEVICE:.*]] = disc_ral.dispatch
// CHECK: %[[COPY:.*]] = disc_ral.alloc managed()
// CHECK: disc_ral.copy %[[DEVICE]], %[[COPY]]
// CHECK: disc_ral.wait
// CHECK: memref.load %[[COPY]]
func.func @from_gpu_handler(%ctx: !disc_ral.context) {
  %x = disc_ral.dispatch %ctx, "make"() {device = "gpu"} : () -> memref<f32>
  %v = memref.load %x[] : memref<f32>
  return
}

// Upstream would make this size static, and erase the wait.
// FOLDED-LABEL: func.func private @constant_size_impl(
// FOLDED: disc_ral.alloc device(%c4)
// FOLDED: "on_gpu"
// FOLDED-NEXT: disc_ral.wait
func.func @constant_size() {
  %ctx = disc_ral.get_context
  %c4 = arith.constant 4 : index
  %x = memref.alloc(%c4) : memref<?xf32>
  disc_ral.dispatch %ctx, "on_gpu"(%x) {device = "gpu"} : (memref<?xf32>) -> ()
  gpu.wait
  return
}

// CHECK-LABEL: func.func private @host_reads_gpu_alloc_impl(
// CHECK: gpu.alloc host_shared ()
func.func @host_reads_gpu_alloc() -> f32 {
  %x = gpu.alloc () : memref<f32>
  %v = memref.load %x[] : memref<f32>
  return %v : f32
}
