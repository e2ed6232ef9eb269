// What an external function got from malloc is freed once, if the entry returns it.
// RUN: %cc -shared -fPIC %S/Inputs/returned-memory.c -o %t.so
// RUN: disc-run %s --load %t.so | FileCheck %s
// RUN: %if cuda %{ %standin disc-run %s --device cuda --load %t.so | FileCheck %s %}

// CHECK-DAG: 1xi32=1
// CHECK-DAG: 1xi32=1
// CHECK-DAG: 1xi32=2
// CHECK-DAG: 1xi32=3
// CHECK-DAG: given back: 1
// CHECK-DAG: still held: 3

!Word = memref<1xi32>
func.func private @fresh() -> !Word attributes {llvm.emit_c_interface}
func.func private @fixed() -> !Word attributes {llvm.emit_c_interface}
func.func private @kept() -> !Word attributes {llvm.emit_c_interface}

func.func @main() -> (!Word, !Word, !Word, !Word) {
  %0 = call @fresh() : () -> !Word
  %1 = call @fixed() : () -> !Word
  %2 = call @kept() : () -> !Word
  return %0, %0, %1, %2 : !Word, !Word, !Word, !Word
}
