func.func @main(%x: f32) -> f32 {
  %y = "toy.square"(%x) : (f32) -> f32
  return %y : f32
}
