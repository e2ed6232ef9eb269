// RUN: rm -rf %t && mkdir -p %t/opt
// RUN: disc-opt %s --disc-ral-extract-weights=file=m.weights | FileCheck %s

// The pipeline writes the file that disc-compile writes, and its code loads it.
// RUN: disc-compile %s -o %t --name m
// RUN: disc-opt %s --disc-lower-to-llvm='weights-file=m.weights weights-folder=%t/opt' \
// RUN:   | mlir-translate --mlir-to-llvmir | llc -filetype=obj -relocation-model=pic -o %t/opt.o
// RUN: cmp %t/m.weights %t/opt/m.weights
// RUN: %cc -shared %t/opt.o -o %t/opt/libm.so
// RUN: disc-run %t/opt/libm.so --input index=9 | grep -x i32=14

// RUN: not disc-opt %s --disc-ral-extract-weights=file=a/b 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: the weights need a 'file' that is a plain name, but got 'a/b'
// RUN: not disc-opt %s --disc-ral-extract-weights='file=m folder=%t/m.h' 2>&1 | grep 'error: .*m\.h'

memref.global "private" constant @large : memref<16384xi32> = dense<7>
memref.global "private" constant @equal : memref<16384xi32> = dense<7>
memref.global "private" constant @small : memref<16383xi32> = dense<7>
memref.global "private" @mutable : memref<16384xi32> = dense<7>

// CHECK: disc_ral.weights "m.weights" [@large, @equal] {
// CHECK-SAME: offsets = array<i64: 4096, 4096>, sizes = array<i64: 65536, 65536>
func.func private @sum(%ctx: !disc_ral.context, %i: index) -> i32 {
  %large = memref.get_global @large : memref<16384xi32>
  %equal = memref.get_global @equal : memref<16384xi32>
  %a = memref.load %large[%i] : memref<16384xi32>
  %b = memref.load %equal[%i] : memref<16384xi32>
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}

func.func @main(%ctx: !disc_ral.context, %i: index) -> i32 {
  %sum = call @sum(%ctx, %i) : (!disc_ral.context, index) -> i32
  return %sum : i32
}
