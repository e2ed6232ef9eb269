// RUN: disc-opt %s --disc-ral-inject-execution-context --disc-ral-find-destinations --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=expect_

// CHECK-LABEL: func.func private @reshaped_impl(
// CHECK:      %[[ROWS:.*]] = arith.divui %arg1
// CHECK:      "expect_result" ["reshaped", 1, 16](%[[ROWS]], %c4{{.*}})
// CHECK-NEXT: memref.alloc
func.func @reshaped(%n: index) -> (index, memref<?x4xf32>) {
  %flat = memref.alloc(%n) : memref<?xf32>
  %c4 = arith.constant 4 : index
  %rows = arith.divui %n, %c4 : index
  %matrix = memref.expand_shape %flat [[0, 1]] output_shape [%rows, 4] : memref<?xf32> into memref<?x4xf32>
  return %n, %matrix : index, memref<?x4xf32>
}

// CHECK-LABEL: func.func private @late_size_impl(
// CHECK-NEXT: memref.alloc
func.func @late_size(%n: index, %count: memref<index>) -> memref<?xf32> {
  %flat = memref.alloc(%n) : memref<?xf32>
  %size = memref.load %count[] : memref<index>
  %part = memref.reinterpret_cast %flat to offset: [0], sizes: [%size], strides: [1] : memref<?xf32> to memref<?xf32>
  return %part : memref<?xf32>
}

// Only the second is sure to be the result once it is made.
// CHECK-LABEL: func.func private @branches_impl(
// CHECK:      } else {
// CHECK-NEXT: "expect_result" ["branches", 0, 16](%arg3)
// CHECK-NEXT: memref.alloc(%arg3)
func.func @branches(%holds: i1, %m: index, %n: index) -> memref<?xf32> {
  %early = memref.alloc(%m) : memref<?xf32>
  %result = scf.if %holds -> memref<?xf32> {
    scf.yield %early : memref<?xf32>
  } else {
    %late = memref.alloc(%n) : memref<?xf32>
    scf.yield %late : memref<?xf32>
  }
  return %result : memref<?xf32>
}

// CHECK-LABEL: func.func private @loops_impl(
// CHECK:      "expect_result" ["loops", 0, 16](%arg1)
// CHECK-NEXT: memref.alloc(%arg1)
func.func @loops(%m: index, %n: index) -> (memref<?xf32>, memref<?xf32>) {
  %kept = memref.alloc(%m) : memref<?xf32>
  %replaced = memref.alloc(%n) : memref<?xf32>
  %results:2 = scf.for %i = %m to %n step %m iter_args(%a = %kept, %b = %replaced) -> (memref<?xf32>, memref<?xf32>) {
    %next = memref.alloc(%i) : memref<?xf32>
    scf.yield %a, %next : memref<?xf32>, memref<?xf32>
  }
  return %results#0, %results#1 : memref<?xf32>, memref<?xf32>
}

// CHECK-LABEL: func.func private @make(
// CHECK-NEXT: "expect_result" ["once", 0, 256](%arg1)
// CHECK-NEXT: gpu.alloc
func.func private @make(%n: index) -> memref<?xf32> {
  %buffer = gpu.alloc(%n) : memref<?xf32>
  return %buffer : memref<?xf32>
}
func.func @once(%n: index) -> memref<?xf32> {
  %result = call @make(%n) : (index) -> memref<?xf32>
  return %result : memref<?xf32>
}
func.func @twice(%n: index) -> memref<?xf32> {
  %temporary = call @make(%n) : (index) -> memref<?xf32>
  %result = call @make(%n) : (index) -> memref<?xf32>
  return %result : memref<?xf32>
}

// -----

// CHECK-LABEL: func.func private @assumes_impl(
// CHECK: "expect_result" ["assumes", 0, 64](
func.func @assumes() -> memref<4xf32> {
  %buffer = memref.alloc() : memref<4xf32>
  %aligned = memref.assume_alignment %buffer, 64 : memref<4xf32>
  return %aligned : memref<4xf32>
}

// -----

// CHECK-LABEL: func.func private @copied_impl(
// CHECK:      "expect_copy" ["copied", 1, 16]()
// CHECK-NEXT: %[[BUFFER:.*]] = memref.alloc
// CHECK:      "copy_host"(%arg2, %[[BUFFER]])
func.func @copied(%in: memref<f32>, %out: memref<f32>) -> f32 {
  %old = memref.load %out[] : memref<f32>
  %buffer = memref.alloc() : memref<f32>
  memref.copy %in, %buffer : memref<f32> to memref<f32>
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  %new = memref.load %buffer[] : memref<f32>
  memref.dealloc %buffer : memref<f32>
  memref.store %old, %out[] : memref<f32>
  return %new : f32
}

// In each of the others, sharing the memory would change a value.

func.func @destination_is_read(%x: f32, %out: memref<f32>) -> f32 {
  %buffer = memref.alloc() : memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  %old = memref.load %out[] : memref<f32>
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.dealloc %buffer : memref<f32>
  return %old : f32
}

func.func @destination_may_be_read(%holds: i1, %in: memref<f32>, %out: memref<f32>) {
  %either = arith.select %holds, %in, %out : memref<f32>
  %buffer = memref.alloc() : memref<f32>
  memref.copy %either, %buffer : memref<f32> to memref<f32>
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.dealloc %buffer : memref<f32>
  return
}

func.func @destination_escapes(%x: f32, %out: memref<f32>) -> f32 {
  %index = memref.extract_aligned_pointer_as_index %out : memref<f32> -> index
  %address = arith.index_cast %index : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %buffer = memref.alloc() : memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  %old = llvm.load %pointer : !llvm.ptr -> f32
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.dealloc %buffer : memref<f32>
  return %old : f32
}

func.func @destination_changes(%x: f32, %out: memref<f32>) -> f32 {
  %buffer = memref.alloc() : memref<f32>
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.store %x, %out[] : memref<f32>
  %kept = memref.load %buffer[] : memref<f32>
  memref.dealloc %buffer : memref<f32>
  return %kept : f32
}

func.func @source_changes(%x: f32, %out: memref<f32>) {
  %buffer = memref.alloc() : memref<f32>
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  memref.dealloc %buffer : memref<f32>
  return
}

func.func @fails_before_the_copy(%x: f32, %holds: i1, %out: memref<f32>) {
  %buffer = memref.alloc() : memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  cf.assert %holds, "rejected"
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.dealloc %buffer : memref<f32>
  return
}

func.func @kernel_fails(%x: f32, %holds: i1, %out: memref<f32>) {
  %one = arith.constant 1 : index
  %buffer = memref.alloc() : memref<f32>
  gpu.launch blocks(%i, %j, %k) in (%a = %one, %b = %one, %c = %one) threads(%l, %m, %n) in (%d = %one, %e = %one, %f = %one) {
    memref.store %x, %buffer[] : memref<f32>
    cf.assert %holds, "rejected"
    gpu.terminator
  }
  memref.copy %buffer, %out : memref<f32> to memref<f32>
  memref.dealloc %buffer : memref<f32>
  return
}
