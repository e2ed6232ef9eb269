// DEFINE: %{run} = %everywhere %s --load %runner_utils
// RUN: %{run} --entry copies --input 2x3xf32=1,2,3,4,5,6 | FileCheck %s --check-prefix=COPIES
// RUN: %{run} --entry tokens | FileCheck %s --check-prefix=TOKENS
// RUN: %{run} --entry aliases --input 2xi32=1,2 | FileCheck %s --check-prefix=ALIASES
// RUN: %{run} --entry erf --input f64=1e-20 | FileCheck %s --check-prefix=MATH
// RUN: %{run} --entry vectors | FileCheck %s --check-prefix=VECTORS
// RUN: %{run} --entry utilities | FileCheck %s --check-prefix=UTILITIES

// The last column goes to the device and comes back as the first.
// COPIES: 2x3xf32=3,2,3,6,5,6
// COPIES-NEXT: 2xf32=2,5
func.func @copies(%x: memref<?x?xf32>) -> (memref<?x?xf32>, memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %first = memref.subview %x[0, 0][%rows, 1][1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?]>>
  %second = memref.subview %x[0, 1][%rows, 1][1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: 1>>
  %last = memref.subview %x[0, 2][%rows, 1][1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: 2>>
  %device = gpu.alloc(%rows) : memref<?xf32>
  gpu.memcpy %device, %last : memref<?xf32>, memref<?xf32, strided<[?], offset: 2>>
  gpu.memcpy %first, %device : memref<?xf32, strided<[?]>>, memref<?xf32>
  gpu.dealloc %device : memref<?xf32>
  %dense = memref.alloc(%rows) : memref<?xf32>
  memref.copy %second, %dense : memref<?xf32, strided<[?], offset: 1>> to memref<?xf32>
  return %x, %dense : memref<?x?xf32>, memref<?xf32>
}

// Launches with no, one and two dependencies run in order: (5 * 2 + 1) * 3.
// TOKENS: i32=33
func.func @tokens() -> i32 {
  %c1 = arith.constant 1 : index
  %five = arith.constant 5 : i32
  %start = gpu.wait async
  %x, %allocated = gpu.alloc async [%start] () : memref<i32>
  %filled = gpu.memset async [%allocated] %x, %five : memref<i32>, i32
  gpu.wait [%filled]
  %a = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                        threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %two = arith.constant 2 : i32
    memref.atomic_rmw muli %two, %x[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %b = gpu.launch async [%a] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    memref.atomic_rmw addi %one, %x[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %c = gpu.launch async [%a, %b] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %three = arith.constant 3 : i32
    memref.atomic_rmw muli %three, %x[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %host = memref.alloca() : memref<i32>
  %copied = gpu.memcpy async [%c] %host, %x : memref<i32>, memref<i32>
  %freed = gpu.dealloc async [%copied] %x : memref<i32>
  gpu.wait [%freed]
  %result = memref.load %host[] : memref<i32>
  return %result : i32
}

func.func @negate(%x: memref<2xi32>) -> memref<2xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    %v = memref.load %x[%tx] : memref<2xi32>
    %w = arith.subi %zero, %v : i32
    memref.store %w, %x[%tx] : memref<2xi32>
    gpu.terminator
  }
  return %x : memref<2xi32>
}

// One entry calls another, and the host reads between launches through a
// buffer that a loop carries.
// ALIASES: 2xi32=-1,-2
// ALIASES-NEXT: 2xi32=-1,-2
// ALIASES-NEXT: i32=-1
func.func @aliases(%x: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %y, %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%b = %x, %s = %zero) -> (memref<2xi32>, i32) {
    %same = func.call @negate(%b) : (memref<2xi32>) -> memref<2xi32>
    %v = memref.load %same[%c0] : memref<2xi32>
    %t = arith.addi %s, %v : i32
    scf.yield %same, %t : memref<2xi32>, i32
  }
  return %x, %y, %sum : memref<2xi32>, memref<2xi32>, i32
}

// The entry has the name of the libm function that it needs.
// MATH: f64=1.1283791670955{{[0-9]*}}e-20
// MATH-NEXT: f64=1e-20
// MATH-NEXT: i32=-243
func.func @erf(%x: f64) -> (f64, f64, i32) {
  %a = math.erf %x : f64
  %b = math.expm1 %x : f64
  %zero = arith.fptosi %x : f64 to i32
  %five = arith.constant 5 : i32
  %exponent = arith.addi %zero, %five : i32
  %base = arith.constant -3 : i32
  %c = math.ipowi %base, %exponent : i32
  return %a, %b, %c : f64, f64, i32
}

// VECTORS: ( ( 7, 10 ), ( 15, 22 ) )
// VECTORS-NEXT: ( 3, 7 )
// VECTORS-NEXT: 100% done
func.func @vectors() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %values = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
  %zeros = arith.constant dense<0.0> : vector<2x2xf32>
  %m = memref.alloca() : memref<2x2xf32>
  vector.transfer_write %values, %m[%c0, %c0] : vector<2x2xf32>, memref<2x2xf32>
  %a = vector.transfer_read %m[%c0, %c0], %zero : memref<2x2xf32>, vector<2x2xf32>
  %square = vector.contract {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      %a, %a, %zeros : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  vector.print %square : vector<2x2xf32>
  %start = arith.constant dense<0.0> : vector<2xf32>
  %sums = vector.multi_reduction <add>, %a, %start [1] : vector<2x2xf32> to vector<2xf32>
  vector.print %sums : vector<2xf32>
  vector.print str "100% done\n"
  return
}

func.func private @printMemrefI32(memref<*xi32>)

// An external function sees what a kernel wrote.
// UTILITIES: [-4, -4]
func.func @utilities() {
  %four = arith.constant 4 : i32
  %x = memref.alloc() : memref<2xi32>
  %any = memref.cast %x : memref<2xi32> to memref<*xi32>
  gpu.host_register %any : memref<*xi32>
  linalg.fill ins(%four : i32) outs(%x : memref<2xi32>)
  call @negate(%x) : (memref<2xi32>) -> memref<2xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}
