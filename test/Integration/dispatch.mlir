// RUN: %cxx -shared -fPIC %S/Inputs/handlers.cpp -o %t.so
// DEFINE: %{run} = %everywhere %s --load %t.so
// RUN: %{run} --entry as_disc_prints --input 2x2xf32=1,2,3,4 | FileCheck %s --check-prefix=DISC
// RUN: %{run} --entry to_kernel --input index=3 | FileCheck %s --check-prefix=KERNEL
// RUN: not %{run} --entry to_kernel --input index=-1 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not disc-run %s 2>&1 | FileCheck %s --check-prefix=MISSING

// DISC: i1=1
// DISC-NEXT: f32=4
func.func @as_disc_prints(%ctx: !disc_ral.context) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %no = arith.constant false
  %x = "disc_ral.dispatch"(%ctx, %c0) {backend_config = "", call_target_name = "ral_recv_input", device = "cpu", has_side_effect = false} : (!disc_ral.context, index) -> memref<?x?xf32, "cpu">
  // MISSING: dispatch.mlir:[[@LINE+1]]:{{.*}}compare___cpu___pvoid_i1_m2df32_pvoid___i1_f32
  %r:2 = "disc_ral.dispatch"(%ctx, %no, %x) {backend_config = "3.5", call_target_name = "compare", has_side_effect = false} : (!disc_ral.context, i1, memref<?x?xf32, "cpu">) -> (i1, f32)
  "disc_ral.dispatch"(%ctx, %c0, %r#0) {backend_config = "cpu", call_target_name = "ral_send_output", has_side_effect = false} : (!disc_ral.context, index, i1) -> ()
  "disc_ral.send_output"(%ctx, %c1, %r#1) : (!disc_ral.context, index, f32) -> ()
  return
}

func.func private @make(%ctx: !disc_ral.context, %n: index) -> memref<?xf32> {
  // FAILS: dispatch.mlir:[[@LINE+1]]:{{.*}}a negative size
  %x = disc_ral.dispatch %ctx, "iota"(%n) : (index) -> memref<?xf32>
  return %x : memref<?xf32>
}

// A kernel works on what a handler allocated on the host.
// KERNEL: 3xf32=0,1,4
// KERNEL-NEXT: 3xf32=0,1,4
// FAILS-NOT: reached
func.func @to_kernel(%ctx: !disc_ral.context, %n: index) -> (memref<?xf32>, memref<?xf32>) {
  %c1 = arith.constant 1 : index
  %x = call @make(%ctx, %n) : (!disc_ral.context, index) -> memref<?xf32>
  vector.print str "reached\n"
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = memref.load %x[%bx] : memref<?xf32>
    %w = arith.mulf %v, %v : f32
    memref.store %w, %x[%bx] : memref<?xf32>
    gpu.terminator
  }
  return %x, %x : memref<?xf32>, memref<?xf32>
}
