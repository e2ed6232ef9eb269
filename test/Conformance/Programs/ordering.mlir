// Scans, sorts and scatters. The long cases make their own inputs, and count
// the results that differ from a formula.

// CASE: --entry scans --input 2x3xf32=1,2,3,4,nan,6
// OUT: 2x3xf32=1,3,6,4,nan,nan
// OUT: 2x3xf32=1,2,3,4,nan,6
func.func @scans(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %rows = disc_ral.scan add %x axis 1 : tensor<2x3xf32>
  %columns = disc_ral.scan max %x axis 0 : tensor<2x3xf32>
  return %rows, %columns : tensor<2x3xf32>, tensor<2x3xf32>
}

// CASE: --entry top --input 2x6xf32=0,nan,-inf,-0,5,5,1,1,1,2,1,1
// OUT: 2x5xi64=1,4,5,0,3,3,0,1,2,4
func.func @top(%x: tensor<2x6xf32>) -> tensor<2x5xi64> {
  %k = arith.constant 5 : index
  %0 = disc_ral.argsort descending %x first %k : tensor<2x6xf32> -> tensor<2x5xi64>
  return %0 : tensor<2x5xi64>
}

// CASE: --entry expect --input i1=1
// OUT: i1=1
// CASE: --entry expect --input i1=0
// ERROR: it is false
func.func @expect(%holds: tensor<i1>) -> tensor<i1> {
  disc_ral.expect %holds, "it is false" : tensor<i1>
  return %holds : tensor<i1>
}

!vector = tensor<?xi64>

// (i * factor) % modulus, for each i below the size.
func.func private @multiples(%size: index, %factor: index, %modulus: index) -> !vector {
  %0 = tensor.generate %size {
  ^bb0(%i: index):
    %product = arith.muli %i, %factor : index
    %rest = arith.remui %product, %modulus : index
    %element = arith.index_cast %rest : index to i64
    tensor.yield %element : i64
  } : !vector
  return %0 : !vector
}

func.func private @count_differences(%a: !vector, %b: !vector) -> tensor<i64> {
  %differs = arith.cmpi ne, %a, %b : !vector
  %ones = arith.extui %differs : tensor<?xi1> to !vector
  %zero = arith.constant dense<0> : tensor<i64>
  %0 = linalg.reduce { arith.addi } ins(%ones : !vector) outs(%zero : tensor<i64>) dimensions = [0]
  return %0 : tensor<i64>
}

// The sums of 0, 1, 2 and so on are i * (i + 1) / 2.
// CASE: --entry long_scan --input index=100003
// OUT: i64=0
func.func @long_scan(%size: index) -> tensor<i64> {
  %c1 = arith.constant 1 : index
  %i = call @multiples(%size, %c1, %size) : (index, index, index) -> !vector
  %sums = disc_ral.scan add %i axis 0 : !vector
  %twice = arith.addi %sums, %sums : !vector
  %squares = arith.muli %i, %i : !vector
  %wanted = arith.addi %squares, %i : !vector
  %0 = call @count_differences(%twice, %wanted) : (!vector, !vector) -> tensor<i64>
  return %0 : tensor<i64>
}

// 7 * 8578 is 1 modulo 12009, so the multiples of one sort those of the other.
// CASE: --entry long_sort --input index=12009
// OUT: i64=0
// CASE: --entry long_sort --input index=70
// OUT: i64=0
func.func @long_sort(%count: index) -> tensor<i64> {
  %size = arith.constant 12009 : index
  %factor = arith.constant 7 : index
  %inverse = arith.constant 8578 : index
  %keys = call @multiples(%size, %factor, %size) : (index, index, index) -> !vector
  %reals = arith.sitofp %keys : !vector to tensor<?xf32>
  %order = disc_ral.argsort %reals first %count : tensor<?xf32> -> !vector
  %wanted = call @multiples(%count, %inverse, %size) : (index, index, index) -> !vector
  %0 = call @count_differences(%order, %wanted) : (!vector, !vector) -> tensor<i64>
  return %0 : tensor<i64>
}

// Writes each i at i % slots: the last, the sum in integers, and that in floats.
// CASE: --entry scatters --input index=7 --input index=3
// OUT: 3xi64=6,4,5
// OUT: 3xi64=9,5,7
// OUT: 3xf32=9,5,7
// CASE: --entry scatters --input index=3000 --input index=3
// OUT: 3xi64=2997,2998,2999
// OUT: 3xi64=1498500,1499500,1500500
// OUT: 3xf32=1498500,1499500,1500500
// CASE: --entry scatters --input index=3000 --input index=4
// ERROR: an index is out of the tensor's bounds
func.func @scatters(%size: index, %slots: index) -> (tensor<3xi64>, tensor<3xi64>, tensor<3xf32>) {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : tensor<3xi64>
  %none = arith.constant dense<0.0> : tensor<3xf32>
  %at = call @multiples(%size, %c1, %slots) : (index, index, index) -> !vector
  %i = call @multiples(%size, %c1, %size) : (index, index, index) -> !vector
  %reals = arith.sitofp %i : !vector to tensor<?xf32>
  %0 = disc_ral.scatter %i into %zeros[%at] axis 0 : !vector into tensor<3xi64>[!vector]
  %1 = disc_ral.scatter add %i into %zeros[%at] axis 0 : !vector into tensor<3xi64>[!vector]
  %2 = disc_ral.scatter add %reals into %none[%at] axis 0 : tensor<?xf32> into tensor<3xf32>[!vector]
  return %0, %1, %2 : tensor<3xi64>, tensor<3xi64>, tensor<3xf32>
}
