// y = a * x + y, with one thread per element.
func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %xi = memref.load %x[%i] : memref<?xf32>
      %yi = memref.load %y[%i] : memref<?xf32>
      %result = math.fma %a, %xi, %yi : f32
      memref.store %result, %y[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}

memref.global "private" constant @x : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

func.func @main() -> memref<4xf32> {
  %a = arith.constant 2.0 : f32
  %ten = arith.constant 10.0 : f32
  %x = memref.get_global @x : memref<4xf32>
  %y = memref.alloc() : memref<4xf32>
  linalg.fill ins(%ten : f32) outs(%y : memref<4xf32>)
  %xs = memref.cast %x : memref<4xf32> to memref<?xf32>
  %ys = memref.cast %y : memref<4xf32> to memref<?xf32>
  call @saxpy(%a, %xs, %ys) : (f32, memref<?xf32>, memref<?xf32>) -> ()
  return %y : memref<4xf32>
}
