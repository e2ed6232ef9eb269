// RUN: disc-run %s --entry scalars --input i1=true --input ui8=200 --input index=-3 \
// RUN:   --input f16=0.1 --input bf16=3.14 --input f64=1e300 | FileCheck %s --check-prefix=SCALARS --match-full-lines
// SCALARS:      i1=1
// SCALARS-NEXT: i8=-56
// SCALARS-NEXT: i64=-3
// SCALARS-NEXT: f16=0.1
// SCALARS-NEXT: bf16=3.14
// SCALARS-NEXT: f64=1e+300
func.func @scalars(%a: i1, %b: i8, %c: index, %d: f16, %e: bf16, %f: f64)
    -> (i1, i8, index, f16, bf16, f64) {
  return %a, %b, %c, %d, %e, %f : i1, i8, index, f16, bf16, f64
}

// A result that is a view is saved densely, and reads back.
// RUN: disc-run %s --entry transpose --input 2x3xf32=1,2,3,4,5,6 --output %t.npy | count 0
// RUN: disc-run %s --entry transpose --input %t.npy | FileCheck %s --check-prefix=BACK --match-full-lines
// BACK: 2x3xf32=1,2,3,4,5,6
// RUN: disc-run %s --entry transpose --input 0x3xf32= | FileCheck %s --check-prefix=EMPTY --match-full-lines
// EMPTY: 3x0xf32=
func.func @transpose(%in: memref<?x?xf32>) -> memref<?x?xf32, strided<[1, ?]>> {
  %out = memref.transpose %in (i, j) -> (j, i)
      : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
  return %out : memref<?x?xf32, strided<[1, ?]>>
}

// RUN: disc-run %s --entry strided --input 2x2xi32=1,2,3,4 --input i32=0 | FileCheck %s --check-prefix=STRIDED --match-full-lines
// STRIDED: i32=3
func.func @strided(%in: memref<2x2xi32, strided<[8, 2], offset: 5>>, %out: memref<i32>) -> memref<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %element = memref.load %in[%c1, %c0] : memref<2x2xi32, strided<[8, 2], offset: 5>>
  memref.store %element, %out[] : memref<i32>
  return %out : memref<i32>
}

memref.global "private" constant @table : memref<2xi16> = dense<[7, 8]>

// Bytecode, standard input and a renamed bundle all run alike.
// RUN: mlir-opt %s --emit-bytecode -o %t.mlirbc
// RUN: disc-run %t.mlirbc --entry global | FileCheck %s --check-prefix=GLOBAL --match-full-lines
// RUN: disc-run - --entry global < %s | FileCheck %s --check-prefix=GLOBAL --match-full-lines
// RUN: disc-compile %s -o %t.bundle && mv %t.bundle/libvalues.so %t.renamed
// RUN: disc-run %t.renamed --entry global | FileCheck %s --check-prefix=GLOBAL --match-full-lines
// GLOBAL: 2xi16=7,8
func.func @global() -> memref<2xi16> {
  %table = memref.get_global @table : memref<2xi16>
  return %table : memref<2xi16>
}
