"""Compiles a kernel, calls it, and ships it: here, to workers, and to an Arm server."""

import multiprocessing

import disc_ral
import numpy as np

SOURCE = """
func.func @main(%x: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  %blocks = arith.ceildivui %n, %c128 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %a = memref.load %x[%i] : memref<?xf32>
      %square = arith.mulf %a, %a : f32
      memref.store %square, %y[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  return %y : memref<?xf32>
}
"""


def main() -> None:
    program = disc_ral.compile(SOURCE, device="cpu", name="square")
    x = np.arange(4, dtype=np.float32)
    print(program.main(x))  # prints [0. 1. 4. 9.]

    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print(*pool.map(program.main, [x[:2], x[2:]]))  # prints [0. 1.] [4. 9.]

    target = disc_ral.Target(triple="aarch64-linux-gnu", cpu="neoverse-n1")
    arm = program.recompile(target)
    print(arm.save("out"))  # prints out/libsquare.so
    print("fmul" in arm.code("asm"))  # prints True


if __name__ == "__main__":
    main()
