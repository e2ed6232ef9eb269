// RUN: disc-opt %s --split-input-file --verify-diagnostics

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{needs a 'call_target_name' that is not empty}}
  disc_ral.dispatch %ctx, ""() : () -> ()
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{cannot have '___' or a NUL}}
  disc_ral.dispatch %ctx, "a___b"() : () -> ()
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{cannot have a NUL in its 'backend_config'}}
  disc_ral.dispatch %ctx, "a"() {backend_config = "\00"} : () -> ()
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{must have the type (index) -> T}}
  disc_ral.dispatch %ctx, "ral_recv_input"() : () -> ()
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  %i = arith.constant -1 : index
  // expected-error @below {{has the negative index -1}}
  %x = disc_ral.recv_input %ctx[%i] : f32
  return
}

// -----

func.func @f(%ctx: !disc_ral.context, %i: index, %x: memref<*xf32>) {
  // expected-error @below {{takes a scalar or a ranked, strided memref of one}}
  disc_ral.send_output %ctx[%i], %x : memref<*xf32>
  return
}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{unknown attribute 'disc_ral.devise'}}
  %x = memref.alloc() {disc_ral.devise = "cpu"} : memref<f32>
  return
}

// -----

// expected-error @below {{'disc_ral.prints' must be an array of pairs of strings}}
func.func private @f() attributes {disc_ral.prints = [["%d"]]}

// -----

// expected-error @below {{'disc_ral.stack' must be an array<i64> of two}}
func.func private @f() attributes {disc_ral.stack = array<i64: 1>}

// -----

func.func @f(%ctx: !disc_ral.context) {
  // expected-error @below {{'disc_ral.memory' must be "device" or "managed"}}
  %x = memref.alloc() {disc_ral.memory = "host"} : memref<f32>
  return
}
