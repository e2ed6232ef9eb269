// Two versions of softmax, for up to 64 values. `main` has the fault that
// docs/debugging.md finds.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @serial_max(%x: memref<?xf32>, %max: memref<f32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = memref.dim %x, %c0 : memref<?xf32>
      %first = memref.load %x[%c0] : memref<?xf32>
      %all = scf.for %i = %c1 to %n step %c1 iter_args(%most = %first) -> f32 {
        %xi = memref.load %x[%i] : memref<?xf32>
        %next = arith.maximumf %most, %xi : f32
        scf.yield %next : f32
      }
      memref.store %all, %max[] : memref<f32>
      gpu.return
    }

    gpu.func @parallel_max(%x: memref<?xf32>, %max: memref<f32>) kernel {
      %c0 = arith.constant 0 : index
      %padding = arith.constant 0.0 : f32
      %i = gpu.thread_id x
      %n = memref.dim %x, %c0 : memref<?xf32>
      %inside = arith.cmpi ult, %i, %n : index
      %mine = scf.if %inside -> f32 {
        %xi = memref.load %x[%i] : memref<?xf32>
        scf.yield %xi : f32
      } else {
        scf.yield %padding : f32
      }
      %all = gpu.all_reduce maximumf %mine uniform {} : (f32) -> f32
      %leads = arith.cmpi eq, %i, %c0 : index
      scf.if %leads {
        memref.store %all, %max[] : memref<f32>
      }
      gpu.return
    }

    gpu.func @exponentiate(%x: memref<?xf32>, %max: memref<f32>, %y: memref<?xf32>) kernel {
      %i = gpu.thread_id x
      %xi = memref.load %x[%i] : memref<?xf32>
      %most = memref.load %max[] : memref<f32>
      %shifted = arith.subf %xi, %most : f32
      %yi = math.exp %shifted : f32
      memref.store %yi, %y[%i] : memref<?xf32>
      gpu.return
    }

    gpu.func @normalize(%y: memref<?xf32>) kernel {
      %i = gpu.thread_id x
      %yi = memref.load %y[%i] : memref<?xf32>
      %sum = gpu.all_reduce add %yi uniform {} : (f32) -> f32
      %share = arith.divf %yi, %sum : f32
      memref.store %share, %y[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func private @finish(%x: memref<?xf32>, %max: memref<f32>) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %y = memref.alloc(%n) : memref<?xf32>
    gpu.launch_func @kernels::@exponentiate blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)
        args(%x : memref<?xf32>, %max : memref<f32>, %y : memref<?xf32>)
    gpu.launch_func @kernels::@normalize blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)
        args(%y : memref<?xf32>)
    return %y : memref<?xf32>
  }

  func.func @old(%x: memref<?xf32>) -> memref<?xf32> {
    %c1 = arith.constant 1 : index
    %max = memref.alloc() : memref<f32>
    gpu.launch_func @kernels::@serial_max blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<?xf32>, %max : memref<f32>)
    %y = call @finish(%x, %max) : (memref<?xf32>, memref<f32>) -> memref<?xf32>
    return %y : memref<?xf32>
  }

  func.func @main(%x: memref<?xf32>) -> memref<?xf32> {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %max = memref.alloc() : memref<f32>
    gpu.launch_func @kernels::@parallel_max blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<?xf32>, %max : memref<f32>)
    %y = call @finish(%x, %max) : (memref<?xf32>, memref<f32>) -> memref<?xf32>
    return %y : memref<?xf32>
  }
}
