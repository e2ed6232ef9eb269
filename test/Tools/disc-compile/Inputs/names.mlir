func.func @f(%x: tensor<?xf32>, %0: f32, %arg2: f32 loc("scale"), %y: f32 {disc_ral.name = "x/0:\0A\FF*/"})
    -> (tensor<?xf32> {disc_ral.name = "x"}, f32, tensor<?xf32> {disc_ral.name = "out"}) {
  %sum = arith.addf %x, %x : tensor<?xf32>
  return %sum, %y, %x : tensor<?xf32>, f32, tensor<?xf32>
}

func.func @f_enqueue() -> i32 {
  %seven = arith.constant 7 : i32
  return %seven : i32
}

// These two have one type.
func.func @first(%a: i32) -> i32 {
  return %a : i32
}
func.func @second(%b: i32) -> i32 {
  return %b : i32
}

func.func @words(%int: i8, %int_: i8, %class: i8, %execution: i8, %memcpy: i8, %NULL: i8, %int8_t: i8, %errno: i8,
                 %linux: i8, %__LINE__: i8, %disc_ral_in: i8, %DISC_RAL_I8: i8, %I: i8, %a.b: i8, %a-b: i8, %true: i8,
                 %in: i8, %error: i8, %result0: i8, %arg0: i8, %input19: i8, %z: i8 {disc_ral.name = "9"},
                 %q: i8 {disc_ral.name = "clash"}, %clash: i8) -> i8 {
  return %in : i8
}

func.func @posix(%st_mtime: i8, %si_pid: i8, %sa_handler: i8) {
  return
}
