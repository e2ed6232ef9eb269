// Entries that do next to nothing, so that their calls are what is timed.

func.func @add_first(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %x = memref.load %a[%c0] : memref<?xf32>
  %y = memref.load %b[%c0] : memref<?xf32>
  %sum = arith.addf %x, %y : f32
  memref.store %sum, %c[%c0] : memref<?xf32>
  return
}

func.func @sum_first(%a: memref<?xf32>, %b: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %size = memref.dim %a, %c0 : memref<?xf32>
  %c = memref.alloc(%size) : memref<?xf32>
  %x = memref.load %a[%c0] : memref<?xf32>
  %y = memref.load %b[%c0] : memref<?xf32>
  %sum = arith.addf %x, %y : f32
  memref.store %sum, %c[%c0] : memref<?xf32>
  return %c : memref<?xf32>
}
