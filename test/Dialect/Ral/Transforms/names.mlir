// RUN: disc-opt %s --disc-ral-inject-execution-context --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='disc_ral.name '

// CHECK-LABEL: func.func @named_entry(
// CHECK-SAME: disc_ral.names = {{\[}}["a", "b", "", "", "", ""], ["", "a"]]
func.func @named(%0: i32 {disc_ral.name = "a"} loc("ignored"), %ctx: !disc_ral.context loc("context"), %1: i32 loc("b"),
                 %2: i32 loc("a"), %3: i32 loc("twice"), %4: i32 loc("twice"), %5: i32 loc("arg5"))
    -> (i32, i32 {disc_ral.name = "a"}) {
  return %0, %1 : i32, i32
}

// CHECK-LABEL: func.func @unnamed(
// CHECK-NOT: disc_ral.names
func.func @unnamed(%0: i32) {
  return
}

// -----

// expected-error @below {{inputs 0 and 1 are both called "a"}}
func.func @f(%0: i32 {disc_ral.name = "a"}, %1: i32 {disc_ral.name = "a"}) {
  return
}

// -----

// expected-error @below {{results 0 and 1 are both called "a"}}
func.func @f(%0: i32) -> (i32 {disc_ral.name = "a"}, i32 {disc_ral.name = "a"}) {
  return %0, %0 : i32, i32
}

// -----

// expected-error @below {{the name of input 0 must be a string without a NUL, but is "a\00"}}
func.func @f(%0: i32 {disc_ral.name = "a\00"}) {
  return
}

// -----

// expected-error @below {{the name of result 0 must be a string without a NUL, but is 3 : i64}}
func.func @f(%0: i32) -> (i32 {disc_ral.name = 3}) {
  return %0 : i32
}

// -----

// expected-error @below {{'disc_ral.name' must be on an argument or a result of a function}}
func.func @f(%ctx: !disc_ral.context) attributes {disc_ral.name = "f"} {
  return
}

// -----

// expected-error @below {{'disc_ral.names' must be an array of the inputs' names and one of the results'}}
func.func @f(%ctx: !disc_ral.context) attributes {disc_ral.names = ["a", "b"]} {
  return
}
