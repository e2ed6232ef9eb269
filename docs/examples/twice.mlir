// Doubles each element of a vector.
func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32> {disc_ral.name = "doubled"}) {
  %doubled = arith.addf %x, %x : tensor<?xf32>
  return %doubled : tensor<?xf32>
}
