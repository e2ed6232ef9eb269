// Asynchronous operations. Each launch appends a digit to a number, which so
// shows their order.

!cells = memref<2xi32>

module attributes {gpu.container_module} {

gpu.module @kernels {
  gpu.func @append(%cells: !cells, %cell: index, %digit: i32) kernel {
    %ten = arith.constant 10 : i32
    %old = memref.load %cells[%cell] : !cells
    %shifted = arith.muli %old, %ten : i32
    %new = arith.addi %shifted, %digit : i32
    memref.store %new, %cells[%cell] : !cells
    gpu.return
  }
}

// A fork and a join, with launches that have zero, one and two dependencies.
// CASE: --entry diamond
// OUT: 2xi32=133,2
func.func @diamond() -> !cells {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %out = memref.alloc() : !cells
  %start = gpu.wait async
  %cells, %made = gpu.alloc async [%start] () : !cells
  %cleared = gpu.memset async [%made] %cells, %zero : !cells, i32
  gpu.wait [%cleared]
  %left = gpu.launch_func async @kernels::@append blocks in (%c1, %c1, %c1)
      threads in (%c1, %c1, %c1) args(%cells : !cells, %c0 : index, %one : i32)
  %right = gpu.launch_func async [%cleared] @kernels::@append blocks in (%c1, %c1, %c1)
      threads in (%c1, %c1, %c1) args(%cells : !cells, %c1 : index, %two : i32)
  %joined = gpu.launch_func async [%right, %left] @kernels::@append blocks in (%c1, %c1, %c1)
      threads in (%c1, %c1, %c1) args(%cells : !cells, %c0 : index, %three : i32)
  %both = gpu.wait async [%left, %joined]
  %last = gpu.launch_func async [%both] @kernels::@append blocks in (%c1, %c1, %c1)
      threads in (%c1, %c1, %c1) args(%cells : !cells, %c0 : index, %three : i32)
  %copied = gpu.memcpy async [%last] %out, %cells : !cells, !cells
  %freed = gpu.dealloc async [%copied] %cells : !cells
  gpu.wait [%freed]
  return %out : !cells
}

// A token that a loop carries.
// CASE: --entry chain --input 2xi32=0,0 --input index=8
// OUT: 2xi32=1234567,0
func.func @chain(%cells: !cells, %count: index) -> !cells {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = gpu.wait async
  %end = scf.for %i = %c1 to %count step %c1 iter_args(%token = %start) -> !gpu.async.token {
    %digit = arith.index_cast %i : index to i32
    %next = gpu.launch_func async [%token] @kernels::@append blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%cells : !cells, %c0 : index, %digit : i32)
    scf.yield %next : !gpu.async.token
  }
  gpu.wait [%end]
  return %cells : !cells
}

}
