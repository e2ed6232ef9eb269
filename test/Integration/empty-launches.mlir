// A size that is a constant zero compiles, and does nothing.
// RUN: %everywhere %s | FileCheck %s --implicit-check-not=launched

// CHECK: done
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c0, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf "launched %lld of %lld\n", %bx, %gx : index, index
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c0, %sz = %c1) {
    gpu.printf "launched %lld of %lld\n", %ty, %sy : index, index
    gpu.terminator
  }
  vector.print str "done\n"
  return
}
