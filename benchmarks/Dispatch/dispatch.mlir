// Loops of handler calls. Dispatch.cpp has the same loops in C++.

func.func private @sum_steps(%ctx: !disc_ral.context, %calls: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %sum = scf.for %i = %c0 to %calls step %c1
      iter_args(%partial = %c0) -> i64 : i64 {
    %stepped = disc_ral.dispatch %ctx, "step"(%i) : (i64) -> i64
    %next = arith.addi %partial, %stepped : i64
    scf.yield %next : i64
  }
  return %sum : i64
}

func.func private @chain_steps(%ctx: !disc_ral.context, %calls: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %last = scf.for %i = %c0 to %calls step %c1
      iter_args(%value = %c0) -> i64 : i64 {
    %stepped = disc_ral.dispatch %ctx, "step"(%value) : (i64) -> i64
    scf.yield %stepped : i64
  }
  return %last : i64
}

func.func @independent(%ctx: !disc_ral.context) {
  %c0 = arith.constant 0 : index
  %calls = disc_ral.recv_input %ctx[%c0] : i64
  %sum = call @sum_steps(%ctx, %calls) : (!disc_ral.context, i64) -> i64
  disc_ral.send_output %ctx[%c0], %sum : i64
  return
}

func.func @chained(%ctx: !disc_ral.context) {
  %c0 = arith.constant 0 : index
  %calls = disc_ral.recv_input %ctx[%c0] : i64
  %last = call @chain_steps(%ctx, %calls) : (!disc_ral.context, i64) -> i64
  disc_ral.send_output %ctx[%c0], %last : i64
  return
}
