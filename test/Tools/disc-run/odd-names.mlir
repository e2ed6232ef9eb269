// Names stay text in file names, JSON, the terminal and the suggested command.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: disc-run %s --input 1xf32=1 --capture good --trace trace.json --benchmark --repetitions 1 \
// RUN:   | FileCheck %s --check-prefix=TABLE
// RUN: %python %S/Inputs/slices.py trace.json | FileCheck %s --check-prefix=JSON
// RUN: ls good | FileCheck %s --check-prefix=FILES
// RUN: disc-run %s --input 1xf32=1 --compare good
// TABLE: kernel m::../$(touch x)'"\0A\1B
// JSON: kernel 'm::../$(touch x)\'"\n\x1b\ufffd'
// FILES: 000000-_____touch_x______{{$}}

// RUN: not disc-run %s --input 1xf32=5 --compare good --capture "it's; \$(touch x)" 2> report
// RUN: sed -n 's/^  replay: *//p' report | not sh 2>&1 | FileCheck %s --check-prefix=REPLAY
// RUN: test ! -e x
// REPLAY: call 0 (kernel 'm::../$(touch x)'"\0A\1B{{.*}}') differs from the capture

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @"../$(touch x)'\"\0A\1B\FF"(%x: memref<1xf32>) kernel {
      %i = gpu.thread_id x
      %v = memref.load %x[%i] : memref<1xf32>
      %w = arith.addf %v, %v : f32
      memref.store %w, %x[%i] : memref<1xf32>
      gpu.return
    }
  }
  func.func @main(%x: memref<1xf32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@"../$(touch x)'\"\0A\1B\FF" blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%x : memref<1xf32>)
    return
  }
}
