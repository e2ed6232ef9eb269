// RUN: disc-opt %s --disc-lower-to-llvm=checked -o /dev/null
// RUN: disc-compile %s -o %t --name program --checked
// DEFINE: %{run} = disc-run %t/libprogram.so --entry

!shared = memref<64xindex, #gpu.address_space<workgroup>>

// All threads or none may take a branch that has a barrier.
// RUN: %{run} skips --input index=64 --input index=64
// RUN: %{run} skips --input index=64 --input index=0
// RUN: not %{run} skips --input index=64 --input index=40 2>&1 | FileCheck %s --check-prefix=SKIPS
// RUN: not %{run} skips --input index=8 --input index=3 2>&1 | FileCheck %s --check-prefix=LANES
func.func @skips(%n: index, %limit: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %waits = arith.cmpi ult, %tx, %limit : index
    scf.if %waits {
      // SKIPS: barriers.mlir:[[@LINE+2]]:{{[0-9]+}}: kernel '{{.*}}' failed: block (0, 0, 0), thread (40, 0, 0): divergent barrier: only 40 of 64 threads reach it, and this one goes on to the op at {{.*}}:[[@LINE+4]]:
      // LANES: thread (3, 0, 0): divergent barrier: only 3 of 8 threads
      gpu.barrier
    }
    memref.store %tx, %out[%tx] : memref<64xindex>
    gpu.terminator
  }
  return
}

// RUN: %{run} both_sides --input index=1
// RUN: not %{run} both_sides --input index=2 2>&1 | FileCheck %s --check-prefix=BOTH_SIDES
func.func @both_sides(%n: index) {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<64xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %first = arith.cmpi ult, %tx, %c1 : index
    scf.if %first {
      memref.store %tx, %out[%tx] : memref<64xindex>
      // BOTH_SIDES: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): divergent barrier: only 1 of 2 {{.*}} the barrier at {{.*}}:[[@LINE+3]]:
      gpu.barrier
    } else {
      gpu.barrier
    }
    gpu.terminator
  }
  return
}

// RUN: %{run} trips --input index=1
// RUN: not %{run} trips --input index=3 2>&1 | FileCheck %s --check-prefix=TRIPS
func.func @trips(%n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    scf.for %i = %tx to %n step %c1 {
      // TRIPS: :[[@LINE+1]]:{{.*}} thread (1, 0, 0): divergent barrier: only 1 of 3
      gpu.barrier
    }
    gpu.barrier
    gpu.terminator
  }
  return
}

// A thread that exits counts as arrived, and what it did on its way out comes
// before the barrier. That holds without checks too, and in one warp.
// RUN: %{run} exits --input index=64 | FileCheck %s --check-prefix=EXITS
// RUN: disc-compile %s -o %t --name plain
// RUN: disc-run %t/libplain.so --entry exits --input index=64 | FileCheck %s --check-prefix=EXITS
// RUN: disc-run %t/libplain.so --entry exits_in_warp | FileCheck %s --check-prefix=EXITS
// EXITS: 2xi64=2,3
func.func private @stay_or_leave(%out: memref<2xindex>, %shared: !shared) {
  %c2 = arith.constant 2 : index
  %tx = gpu.thread_id x
  %stays = arith.cmpi ult, %tx, %c2 : index
  cf.cond_br %stays, ^stay, ^leave
^stay:
  gpu.barrier
  %other = arith.addi %tx, %c2 : index
  %v = memref.load %shared[%other] : !shared
  memref.store %v, %out[%tx] : memref<2xindex>
  return
^leave:
  memref.store %tx, %shared[%tx] : !shared
  return
}

func.func @exits(%n: index) -> memref<2xindex> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    func.call @stay_or_leave(%out, %shared) : (memref<2xindex>, !shared) -> ()
    gpu.terminator
  }
  return %out : memref<2xindex>
}

func.func @exits_in_warp() -> memref<2xindex> {
  %c1 = arith.constant 1 : index
  %n = arith.constant 4 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             workgroup(%shared : !shared) {
    func.call @stay_or_leave(%out, %shared) : (memref<2xindex>, !shared) -> ()
    gpu.terminator
  }
  return %out : memref<2xindex>
}
