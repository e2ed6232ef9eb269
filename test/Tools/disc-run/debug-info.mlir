// With -g the bundle is mapped from a file that is still there after the run,
// as perf needs, and gdb finds the line of a crash.

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{debug} = gdb -batch -ex run -ex 'bt 1' -ex 'info sharedlibrary libprogram' \
// DEFINE:   --args disc-run %s -g -O0 --input 1xf32=0 --input index=1000000000000000
// DEFINE: %{check} = 2>&1 | tee log | FileCheck %s && test -f "$(grep -o '/[^ ]*libprogram.so$' log)"

// A miss, a hit, and no cache.
// RUN: %{debug} %{check}
// RUN: %{debug} %{check}
// RUN: env DISC_RAL_CACHE_SIZE=0 TMPDIR=%t %{debug} %{check}

// RUN: env TMPDIR=%t disc-run %s -g --dump-dir dumps --input 1xf32=0 --input index=0 2> note
// RUN: test -f "$(sed -n "s/.*the bundle stays in '\(.*\)', for -g/\1/p" note)/libprogram.so"

func.func @main(%x: memref<1xf32>, %at: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %i = arith.addi %at, %bx : index
    // CHECK: #0 {{.*}}debug-info.mlir:[[@LINE+1]]
    %far = memref.load %x[%i] : memref<1xf32>
    memref.store %far, %x[%bx] : memref<1xf32>
    gpu.terminator
  }
  return
}
