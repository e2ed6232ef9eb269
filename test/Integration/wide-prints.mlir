// A wide field is printed whole, and one past the limit fails the run.

// RUN: %everywhere %s --input i32=6000 | tr -d ' ' | grep -x '<8>'
// RUN: %everywhere %s --input i32=6000 | wc -c | grep -x 6003
// RUN: not disc-run %s --input i32=2000000 2>&1 | FileCheck %s
// RUN: %if cuda %{ %standin not disc-run %s --device cuda --input i32=2000000 2>&1 | FileCheck %s %}
// CHECK: a width or precision in the format '<%*d' of gpu.printf is over the limit of 1048576

func.func @main(%width: i32) {
  %one = arith.constant 1 : index
  %eight = arith.constant 8 : i32
  gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
             threads(%g, %h, %i) in (%j = %one, %k = %one, %l = %one) {
    gpu.printf "<%*d>\n", %width, %eight : i32, i32
    gpu.terminator
  }
  return
}
