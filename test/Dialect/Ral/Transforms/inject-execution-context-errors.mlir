// RUN: disc-opt %s --disc-ral-inject-execution-context --split-input-file --verify-diagnostics

// expected-error @below {{'f' cannot be an entry: 'vector<4xf32>' is neither}}
func.func @f(%v: vector<4xf32>) {
  return
}

// -----

// expected-warning @below {{'helper' cannot be an entry}}
func.func @helper(%m: memref<*xf32>) {
  return
}
func.func @main() {
  return
}

// -----

func.func @f(%ctx: !disc_ral.context, %i: index) {
  // expected-error @below {{needs a constant index}}
  %x = disc_ral.recv_input %ctx[%i] : f32
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  %i = arith.constant 0 : index
  %x = disc_ral.recv_input %ctx[%i] : f32
  // expected-error @below {{gives input 0 of 'f' the type 'i32', but elsewhere it is 'f32'}}
  %y = disc_ral.recv_input %ctx[%i] : i32
  return
}

// -----

// expected-error @below {{the entry 'f' sends result 2, but never result 0}}
func.func @f(%ctx: !disc_ral.context) {
  %i = arith.constant 2 : index
  disc_ral.send_output %ctx[%i], %i : index
  return
}

// -----

func.func private @send(%ctx: !disc_ral.context, %x: f32) {
  %i = arith.constant 0 : index
  // expected-error @below {{sends result 0, which the entry "f" also returns}}
  disc_ral.send_output %ctx[%i], %x : f32
  return
}
// expected-note @below {{send from index 1 on}}
func.func @f(%ctx: !disc_ral.context, %x: f32) -> f32 {
  call @send(%ctx, %x) : (!disc_ral.context, f32) -> ()
  return %x : f32
}
