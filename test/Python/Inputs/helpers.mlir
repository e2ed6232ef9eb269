// Calls libm, libmvec and the C compiler's support library.
func.func @main(%x: f64, %n: i64) -> (f64, f32, i64, f16, bf16) {
  %log = math.log %x : f64
  %power = math.powf %log, %x : f64
  %single = arith.truncf %x : f64 to f32
  %exp = math.exp %single : f32
  %wide = arith.extsi %n : i64 to i128
  %big = arith.constant 1000000000000000000000000000000 : i128
  %quotient = arith.divsi %big, %wide : i128
  %narrow = arith.trunci %quotient : i128 to i64
  %half = arith.truncf %x : f64 to f16
  %brain = arith.truncf %exp : f32 to bf16
  return %power, %exp, %narrow, %half, %brain : f64, f32, i64, f16, bf16
}

func.func @sines(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.map { math.sin } ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>)
  return %y : tensor<?xf32>
}

func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>) {
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}
