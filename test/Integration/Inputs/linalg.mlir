func.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) -> memref<?x?xf32> {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return %c : memref<?x?xf32>
}

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @softmax(%x: memref<3x5xf32>) -> memref<3x5xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %max = memref.alloc() : memref<3xf32>
  %sum = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3x5xf32>
  linalg.fill ins(%lowest : f32) outs(%max : memref<3xf32>)
  linalg.fill ins(%zero : f32) outs(%sum : memref<3xf32>)
  linalg.reduce { arith.maximumf } ins(%x : memref<3x5xf32>) outs(%max : memref<3xf32>) dimensions = [1]
  linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %max : memref<3x5xf32>, memref<3xf32>) outs(%y : memref<3x5xf32>) {
  ^bb0(%v: f32, %m: f32, %out: f32):
    %d = arith.subf %v, %m : f32
    %e = math.exp %d : f32
    linalg.yield %e : f32
  }
  linalg.reduce { arith.addf } ins(%y : memref<3x5xf32>) outs(%sum : memref<3xf32>) dimensions = [1]
  linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sum : memref<3xf32>) outs(%y : memref<3x5xf32>) {
  ^bb0(%s: f32, %e: f32):
    %q = arith.divf %e, %s : f32
    linalg.yield %q : f32
  }
  memref.dealloc %max : memref<3xf32>
  memref.dealloc %sum : memref<3xf32>
  return %y : memref<3x5xf32>
}
