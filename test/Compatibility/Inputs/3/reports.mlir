func.func @main(%n: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %fine = arith.cmpi sge, %n, %zero : i32
    cf.assert %fine, "it is negative"
    gpu.printf "it is %d\n", %n : i32
    gpu.terminator
  }
  return
}
