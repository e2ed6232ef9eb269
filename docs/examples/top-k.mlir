func.func @main(%x: tensor<?x?xf32>) -> (tensor<?x2xi64>, tensor<?x?xf32>) {
  %k = arith.constant 2 : index
  %best = disc_ral.argsort descending %x first %k : tensor<?x?xf32> -> tensor<?x2xi64>
  %sums = disc_ral.scan add %x axis 1 : tensor<?x?xf32>
  return %best, %sums : tensor<?x2xi64>, tensor<?x?xf32>
}
