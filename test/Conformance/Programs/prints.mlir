// A kernel's text is the same on every device: each value is converted to what
// its conversion wants.

// CASE: --entry formats --input index=7 --input i32=-3 --input f32=2.5
// OUT: 7 7 -3 -3
// OUT: 2 -3.000000 2.5e+00
// OUT: 253 65533 4294967293 18446744073709551613 fd
// OUT: [     -3] [2.50   ] [7  ] [+007]
// OUT: A 100% 0x7
// OUT: 1 200 -56 0.5 -1.5 2.5
// OUT: 7 %d %s
// OUT: 7
// OUT: 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3 7 -3
func.func @formats(%index: index, %int: i32, %real: f32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %two = arith.constant 2 : i32
    %letter = arith.constant 65 : i8
    %flag = arith.constant true
    %byte = arith.constant 200 : i8
    %half = arith.constant 0.5 : f16
    %brain = arith.constant -1.5 : bf16
    %double = arith.extf %real : f32 to f64
    %minus_seven = arith.constant -7 : i64
    gpu.printf "%d %i %ld %zd\n", %index, %index, %int, %int : index, index, i32, i32
    gpu.printf "%d %f %.1e\n", %real, %int, %real : f32, i32, f32
    gpu.printf "%hhu %hu %u %llu %hhx\n", %int, %int, %int, %int, %int : i32, i32, i32, i32, i32
    gpu.printf "[%*d] [%*.*f] [%-3d] [%+04d]\n", %index, %int, %minus_seven, %two, %real, %index, %index
        : index, i32, i64, i32, f32, index, index
    gpu.printf "%c 100%% %p\n", %letter, %index : i8, index
    gpu.printf "%d %hhu %d %g %g %Lg\n", %flag, %byte, %byte, %half, %brain, %double : i1, i8, i8, f16, bf16, f64
    gpu.printf "%d %d %s\n", %index : index
    gpu.printf "%d\n", %index, %real : index, f32
    gpu.printf "%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d\n",
        %index, %int, %index, %int, %index, %int, %index, %int, %index, %int,
        %index, %int, %index, %int, %index, %int, %index, %int, %index, %int,
        %index, %int, %index, %int, %index, %int, %index, %int, %index, %int,
        %index, %int, %index, %int, %index, %int, %index, %int, %index, %int
        : index, i32, index, i32, index, i32, index, i32, index, i32,
          index, i32, index, i32, index, i32, index, i32, index, i32,
          index, i32, index, i32, index, i32, index, i32, index, i32,
          index, i32, index, i32, index, i32, index, i32, index, i32
    gpu.terminator
  }
  return
}

func.func private @say(%turn: index) {
  gpu.printf "kernel %d\n", %turn : index
  return
}

// The host's text and the kernels' come in the program's order.
// CASE: --entry in_order
// OUT: kernel 0
// OUT: host 0
// OUT: kernel 1
// OUT: host 1
func.func @in_order() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %turn = %c0 to %c2 step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      func.call @say(%turn) : (index) -> ()
      gpu.terminator
    }
    gpu.printf "host %d\n", %turn : index
  }
  return
}

// Between the two lines, 65,536 threads print nothing from seven values each.
// That is more than CUDA's own buffer holds, which would lose the first line.
// CASE: --entry many --input index=256
// OUT: first
// OUT: last
func.func @many(%blocks: index) {
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf "first\n"
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    gpu.printf "", %tx, %tx, %tx, %tx, %tx, %tx, %tx : index, index, index, index, index, index, index
    gpu.terminator
  }
  gpu.printf "last\n"
  return
}

// What a thread printed before it failed is not lost.
// CASE: --entry last_words --input i1=false
// OUT: so far, so good
// ERROR: failed: no further
func.func @last_words(%fine: i1) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf "so far, so good\n"
    cf.assert %fine, "no further"
    gpu.terminator
  }
  return
}
