// The embedding tests and the launch benchmark load this bundle too.

!vector = memref<?xf32>

module attributes {gpu.container_module} {

gpu.module @kernels {
  gpu.func @increment(%from: !vector, %to: !vector) kernel {
    %i = gpu.block_id x
    %one = arith.constant 1.0 : f32
    %x = memref.load %from[%i] : !vector
    %y = arith.addf %x, %one : f32
    memref.store %y, %to[%i] : !vector
    gpu.return
  }
  gpu.func @bump(%data: !vector) kernel {
    %i = gpu.block_id x
    %one = arith.constant 1.0 : f32
    %x = memref.load %data[%i] : !vector
    %y = arith.addf %x, %one : f32
    memref.store %y, %data[%i] : !vector
    gpu.return
  }
  gpu.func @square(%from: !vector, %to: !vector) kernel {
    %i = gpu.block_id x
    %x = memref.load %from[%i] : !vector
    %y = arith.mulf %x, %x : f32
    memref.store %y, %to[%i] : !vector
    gpu.return
  }
  gpu.func @add(%a: !vector, %b: !vector, %to: !vector) kernel {
    %i = gpu.block_id x
    %x = memref.load %a[%i] : !vector
    %y = memref.load %b[%i] : !vector
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %to[%i] : !vector
    gpu.return
  }
  gpu.func @check(%data: !vector) kernel {
    %i = gpu.block_id x
    %zero = arith.constant 0.0 : f32
    %x = memref.load %data[%i] : !vector
    %fine = arith.cmpf oge, %x, %zero : f32
    cf.assert %fine, "a value is negative"
    gpu.return
  }
}

gpu.module @benchmark {
  gpu.func @clear(%data: !vector) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    memref.store %zero, %data[%c0] : !vector
    gpu.return
  }
}

func.func @increment(%data: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %data, %c0 : !vector
  gpu.launch_func @kernels::@bump blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%data : !vector)
  return
}

// x * x + (x + 1), with the two terms on streams of their own.
// CASE: --entry polynomial --input 3xf32=0,2,-4
// OUT: 3xf32=1,7,13
func.func @polynomial(%x: !vector) -> !vector {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : !vector
  %a = memref.alloc(%n) : !vector
  %b = memref.alloc(%n) : !vector
  %sum = memref.alloc(%n) : !vector
  %t0 = gpu.launch_func async @kernels::@square
      blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : !vector, %a : !vector)
  %t1 = gpu.launch_func async @kernels::@increment
      blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : !vector, %b : !vector)
  %t2 = gpu.launch_func async [%t0, %t1] @kernels::@add
      blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%a : !vector, %b : !vector, %sum : !vector)
  memref.dealloc %a : !vector
  memref.dealloc %b : !vector
  return %sum : !vector
}

// CASE: --entry check --input 3xf32=1,-1,2
// ERROR: kernel 'kernels::check' failed: a value is negative
func.func @check(%data: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %data, %c0 : !vector
  gpu.launch_func @kernels::@check blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%data : !vector)
  return
}

// CASE: --entry reverse --input 3xf32=1,2,3
// OUT: 3xf32=3,2,1
func.func @reverse(%x: memref<3xf32>) -> memref<3xf32> {
  %y = gpu.alloc () : memref<3xf32>
  %view = memref.reinterpret_cast %x to offset: [2], sizes: [3], strides: [-1]
      : memref<3xf32> to memref<3xf32, strided<[-1], offset: 2>>
  gpu.memcpy %y, %view : memref<3xf32>, memref<3xf32, strided<[-1], offset: 2>>
  return %y : memref<3xf32>
}

func.func @repeat(%data: !vector, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %count step %c1 {
    gpu.launch_func @benchmark::@clear blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%data : !vector)
  }
  return
}

}
