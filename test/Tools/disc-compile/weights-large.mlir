// Constants past 4 GiB, which a run does not read in. The zeros are a hole in
// the file, so this takes no room on the disk.

// RUN: rm -rf %t && disc-compile %s -o %t --name large
// RUN: test "$(stat -c %%s %t/large.weights)" -gt 4400000000
// RUN: (ulimit -d 500000 && disc-run %t/liblarge.so --input index=1099999999) | FileCheck %s
// RUN: printf x | dd of=%t/large.weights bs=1 seek=4300000000 conv=notrunc
// RUN: not disc-run %t/liblarge.so --input index=0 2>&1 | grep 'does not have its digest'
// RUN: rm -rf %t

// CHECK: i32=0
// CHECK-NEXT: i32=7

memref.global "private" constant @zeros : memref<1100000000xi32> = dense<0>
memref.global "private" constant @sevens : memref<20000xi32> = dense<7>

func.func @main(%i: index) -> (i32, i32) {
  %last = arith.constant 19999 : index
  %zeros = memref.get_global @zeros : memref<1100000000xi32>
  %sevens = memref.get_global @sevens : memref<20000xi32>
  %zero = memref.load %zeros[%i] : memref<1100000000xi32>
  %seven = memref.load %sevens[%last] : memref<20000xi32>
  return %zero, %seven : i32, i32
}
