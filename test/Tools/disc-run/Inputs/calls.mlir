// Programs for the tests of --capture, --compare and the profiles. The handlers
// are in Integration/Inputs/handlers.cpp.

!window = memref<?x?xf32, strided<[?, ?], offset: ?>>

module attributes {gpu.container_module} {
  gpu.module @k {
    // One thread, in order, so the result shows whether its operands overlap.
    gpu.func @smear(%from: !window, %to: !window, %bias: f32) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = memref.dim %to, %c0 : !window
      %columns = memref.dim %to, %c1 : !window
      scf.for %i = %c0 to %rows step %c1 {
        scf.for %j = %c0 to %columns step %c1 {
          %x = memref.load %from[%i, %j] : !window
          %y = arith.addf %x, %bias : f32
          memref.store %y, %to[%i, %j] : !window
        }
      }
      gpu.return
    }

    gpu.func @bump(%x: memref<?xf32>) kernel {
      %i = gpu.block_id x
      %one = arith.constant 1.0 : f32
      %hundred = arith.constant 100.0 : f32
      %old = memref.load %x[%i] : memref<?xf32>
      %fits = arith.cmpf one, %old, %hundred : f32
      cf.assert %fits, "a hundred"
      %new = arith.addf %old, %one : f32
      memref.store %new, %x[%i] : memref<?xf32>
      gpu.return
    }

    gpu.func @poke(%x: memref<?xf32>, %at: index) kernel {
      %one = arith.constant 1.0 : f32
      memref.store %one, %x[%at] : memref<?xf32>
      gpu.return
    }
  }

  // Every other column, and the same one row down.
  func.func @overlap(%x: memref<?x4xf32>, %bias: f32) -> memref<?x4xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %all = memref.dim %x, %c0 : memref<?x4xf32>
    %rows = arith.subi %all, %c1 : index
    %a = memref.subview %x[0, 1] [%rows, 2] [1, 2]
        : memref<?x4xf32> to memref<?x2xf32, strided<[4, 2], offset: 1>>
    %b = memref.subview %x[1, 1] [%rows, 2] [1, 2]
        : memref<?x4xf32> to memref<?x2xf32, strided<[4, 2], offset: 5>>
    %from = memref.cast %a : memref<?x2xf32, strided<[4, 2], offset: 1>> to !window
    %to = memref.cast %b : memref<?x2xf32, strided<[4, 2], offset: 5>> to !window
    gpu.launch_func @k::@smear blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%from : !window, %to : !window, %bias : f32)
    return %x : memref<?x4xf32>
  }

  // A dispatch, and then a launch and a dispatch for each turn.
  func.func @main(%ctx: !disc_ral.context, %size: index, %turns: index) -> (memref<?xf32>, i64) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i64
    %x = disc_ral.dispatch %ctx, "iota"(%size) : (index) -> memref<?xf32>
    %count = scf.for %turn = %c0 to %turns step %c1 iter_args(%sofar = %zero) -> i64 {
      gpu.launch_func @k::@bump blocks in (%size, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%x : memref<?xf32>)
      %next = disc_ral.dispatch %ctx, "next"(%sofar) : (i64) -> i64
      scf.yield %next : i64
    }
    return %x, %count : memref<?xf32>, i64
  }

  func.func @loop(%x: memref<?xf32>, %turns: index) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    vector.print str "looping\n"
    scf.for %turn = %c0 to %turns step %c1 {
      gpu.launch_func @k::@bump blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%x : memref<?xf32>)
    }
    return %x : memref<?xf32>
  }

  func.func @crash(%x: memref<?xf32>, %at: index) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @k::@bump blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<?xf32>)
    gpu.launch_func @k::@poke blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<?xf32>, %at : index)
    return
  }
}
