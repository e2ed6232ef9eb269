// DEVICE: cuda
// Limits that only a GPU has. Each must fail the run at the op, and not as a
// fault. And what a device function can do only there.

module attributes {gpu.container_module} {
  gpu.module @recursive {
    // f(0) = 0 and f(n) = f(n - 1) + n + 1, by way of a large frame and a pointer.
    func.func @large(%n: index) -> index {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %done = arith.cmpi eq, %n, %c0 : index
      cf.cond_br %done, ^return(%c0 : index), ^recur
    ^recur:
      %table = memref.alloca() : memref<64xindex>
      scf.for %i = %c0 to %c64 step %c1 {
        memref.store %n, %table[%i] : memref<64xindex>
      }
      %less = arith.subi %n, %c1 : index
      %inner = call @small(%less) : (index) -> index
      %at = arith.remui %inner, %c64 : index
      %own = memref.load %table[%at] : memref<64xindex>
      %sum = arith.addi %inner, %own : index
      cf.br ^return(%sum : index)
    ^return(%result: index):
      return %result : index
    }

    func.func @small(%n: index) -> index {
      %c1 = arith.constant 1 : index
      %large = constant @large : (index) -> index
      %inner = call_indirect %large(%n) : (index) -> index
      %sum = arith.addi %inner, %c1 : index
      return %sum : index
    }

    gpu.func @mutual(%n: index, %out: memref<index>) kernel {
      %result = func.call @large(%n) : (index) -> index
      memref.store %result, %out[] : memref<index>
      gpu.return
    }
  }

  gpu.module @talking {
    // Lane i goes i levels down, and at each adds the number of lanes there.
    func.func @levels(%n: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      %five = arith.constant 5 : i32
      %fine = arith.cmpi slt, %n, %five : i32
      cf.assert %fine, "too many levels"
      %done = arith.cmpi eq, %n, %zero : i32
      %result = scf.if %done -> i32 {
        scf.yield %zero : i32
      } else {
        %less = arith.subi %n, %one : i32
        %inner = func.call @levels(%less) : (i32) -> i32
        %here = gpu.subgroup_reduce add %one : (i32) -> i32
        %sum = arith.addi %inner, %here : i32
        %speaks = arith.cmpi eq, %n, %three : i32
        scf.if %speaks {
          gpu.printf "%d lanes\n", %here : i32
        }
        scf.yield %sum : i32
      }
      return %result : i32
    }

    gpu.func @descend(%out: memref<8xi32>) kernel {
      %i = gpu.thread_id x
      %n = arith.index_cast %i : index to i32
      %result = func.call @levels(%n) : (i32) -> i32
      memref.store %result, %out[%i] : memref<8xi32>
      gpu.return
    }
  }

// CASE: --entry mutual --input index=4
// OUT: i64=14
// CASE: --entry mutual --input index=1000000
// ERROR: kernel 'recursive::mutual' failed: recursion is too deep for the stack of a GPU thread
  func.func @mutual(%n: index) -> memref<index> {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %out = memref.alloc() : memref<index>
    gpu.launch_func @recursive::@mutual blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%n : index, %out : memref<index>)
    return %out : memref<index>
  }

// CASE: --entry descend --input index=4 --input 8xi32=0,0,0,0,0,0,0,0
// OUT: 3 lanes
// OUT: 8xi32=0,3,5,6,0,0,0,0
// CASE: --entry descend --input index=8 --input 8xi32=0,0,0,0,0,0,0,0
// ERROR: gpu-limits.mlir:52:7: kernel 'talking::descend' failed: too many levels
  func.func @descend(%threads: index, %out: memref<8xi32>) -> memref<8xi32> {
    %c1 = arith.constant 1 : index
    gpu.launch_func @talking::@descend blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%out : memref<8xi32>)
    return %out : memref<8xi32>
  }

// Each thread keeps 1 MiB, and the heap has 8.
// CASE: --entry greedy
// ERROR: failed: cannot allocate a buffer: the device's heap is full
  func.func @greedy() -> memref<32xindex> {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %out = memref.alloc() : memref<32xindex>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
      %buffer = memref.alloc() : memref<131072xindex>
      memref.store %tx, %buffer[%tx] : memref<131072xindex>
      %address = memref.extract_aligned_pointer_as_index %buffer : memref<131072xindex> -> index
      memref.store %address, %out[%tx] : memref<32xindex>
      gpu.terminator
    }
    return %out : memref<32xindex>
  }

// A turn takes 8 words for each of 1,024 threads, so 256 turns just fit, twice.
// CASE: --entry chatter --input index=256
// OUT: done
// CASE: --entry chatter --input index=257
// ERROR: failed: it printed more than the limit of 2097152 formats and values
  func.func @chatter(%turns: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c256 = arith.constant 256 : index
    scf.for %launch = %c0 to %c2 step %c1 {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
        scf.for %i = %c0 to %turns step %c1 {
          gpu.printf "", %i, %i, %i, %i, %i, %i, %i : index, index, index, index, index, index, index
        }
        gpu.terminator
      }
    }
    gpu.printf "done\n"
    return
  }
}
