// An entry gets its types from its transfers, also once those are calls.
// RUN: disc-opt %s --disc-ral-to-llvm | FileCheck %s
// RUN: disc-opt %s --disc-ral-to-calls --canonicalize --cse --disc-ral-to-llvm | FileCheck %s

// CHECK: @disc_ral_strings({{.*}}memref<?x3xi16>\00f64\00
func.func @main(%ctx: !disc_ral.context) {
  %i = arith.constant 0 : index
  %y = arith.constant 1.0 : f64
  %unused = disc_ral.recv_input %ctx[%i] : memref<?x3xi16>
  disc_ral.send_output %ctx[%i], %y : f64
  return
}
