// RUN: disc-opt %s --disc-ral-inject-execution-context -o %t
// RUN: FileCheck %s < %t
// RUN: disc-opt %t --disc-ral-inject-execution-context | diff %t -
// RUN: disc-opt %s --disc-ral-inject-execution-context=entry-func-name=callee | FileCheck %s --check-prefix=ONE
// RUN: not disc-opt %s --disc-ral-inject-execution-context=entry-func-name=external 2>&1 | FileCheck %s --check-prefix=WRONG

// WRONG: the entry 'external' is not a function with a body
// ONE-NOT: disc_ral.entry
// ONE: disc_ral.entry = #disc_ral.entry<"callee"
// ONE-NOT: disc_ral.entry

// CHECK-LABEL: func.func @main(%arg0: !disc_ral.context)
// CHECK-SAME: signature = (memref<?xf32>, i32) -> (memref<?xf32>, i32)
// CHECK: %[[X:.*]] = disc_ral.recv_input %arg0[%c0] : memref<?xf32>
// CHECK: %[[N:.*]] = disc_ral.recv_input %arg0[%c1] : i32
// CHECK: %[[R:.*]]:2 = call @main_impl(%arg0, %[[X]], %[[N]])
// CHECK: disc_ral.send_output %arg0[%c0{{.*}}], %[[R]]#0
// CHECK: disc_ral.send_output %arg0[%c1{{.*}}], %[[R]]#1
// CHECK-LABEL: func.func private @main_impl(%arg0: !disc_ral.context, %arg1: memref<?xf32>, %arg2: i32)
// CHECK: call @callee_impl(%arg0, %arg2)
// CHECK: call @external(%arg2)
// CHECK: constant @pointed_to : (i32) -> i32
func.func @main(%x: memref<?xf32>, %n: i32) -> (memref<?xf32>, i32) {
  %m = call @callee(%n) : (i32) -> i32
  call @external(%n) : (i32) -> ()
  %f = constant @pointed_to : (i32) -> i32
  %r = call_indirect %f(%m) : (i32) -> i32
  return %x, %r : memref<?xf32>, i32
}

// CHECK-LABEL: func.func @callee(%arg0: !disc_ral.context)
// CHECK-LABEL: func.func private @callee_impl(%arg0: !disc_ral.context, %arg1: i32)
// CHECK: call @callee_impl(%arg0, %arg1)
func.func @callee(%n: i32) -> i32 {
  %m = call @callee(%n) : (i32) -> i32
  return %m : i32
}

// CHECK-LABEL: func.func private @external(i32)
func.func private @external(i32)

// CHECK-LABEL: func.func private @pointed_to(%arg0: i32)
func.func private @pointed_to(%n: i32) -> i32 {
  return %n : i32
}

// CHECK-LABEL: func.func @keeps_entry(%arg0: !disc_ral.context)
// CHECK-SAME: #disc_ral.entry<"keeps"
// CHECK-LABEL: func.func @keeps(%arg0: f32, %arg1: !disc_ral.context) -> f32
func.func @keeps(%x: f32, %ctx: !disc_ral.context) -> f32 {
  return %x : f32
}

// CHECK-LABEL: func.func @only_context(%arg0: !disc_ral.context)
// CHECK-SAME: signature = (none, f64) -> ()
func.func @only_context(%ctx: !disc_ral.context) {
  %c1 = arith.constant 1 : index
  %x = disc_ral.recv_input %ctx[%c1] : f64
  return
}
