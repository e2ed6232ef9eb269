// Needs libm, and on some targets the C compiler's support library.

func.func @main(%x: f32, %n: i64) -> (f16, i64) {
  %y = math.tanh %x : f32
  %half = arith.truncf %y : f32 to f16
  %big = arith.constant 10000000000000 : i64
  %quotient = arith.divsi %big, %n : i64
  return %half, %quotient : f16, i64
}
