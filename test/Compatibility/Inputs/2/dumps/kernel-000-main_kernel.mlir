// disc-compile dumps/kernel-000-main_kernel.mlir -o dumps/kernel-000-main_kernel.out --name=hello --target-triple=x86_64-linux-gnu
// Reproduces kernel 'main_kernel::main_kernel', from hello.mlir:3:3.

module attributes {gpu.container_module} {
  gpu.module @main_kernel {
    gpu.func @main_kernel() kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %block_id_x = gpu.block_id  x loc(#loc)
      %block_id_y = gpu.block_id  y loc(#loc)
      %block_id_z = gpu.block_id  z loc(#loc)
      %thread_id_x = gpu.thread_id  x loc(#loc)
      %thread_id_y = gpu.thread_id  y loc(#loc)
      %thread_id_z = gpu.thread_id  z loc(#loc)
      %grid_dim_x = gpu.grid_dim  x loc(#loc)
      %grid_dim_y = gpu.grid_dim  y loc(#loc)
      %grid_dim_z = gpu.grid_dim  z loc(#loc)
      %block_dim_x = gpu.block_dim  x loc(#loc)
      %block_dim_y = gpu.block_dim  y loc(#loc)
      %block_dim_z = gpu.block_dim  z loc(#loc)
      gpu.printf "hello" loc(#loc1)
      gpu.return loc(#loc2)
    } loc(#loc)
  } loc(#loc)
  func.func @main() {
    %c1 = arith.constant 1 : index loc(#loc3)
    %c1_0 = arith.constant 1 : index loc(#loc3)
    %c1_1 = arith.constant 1 : index loc(#loc3)
    %c1_2 = arith.constant 1 : index loc(#loc3)
    %c1_3 = arith.constant 1 : index loc(#loc3)
    %c1_4 = arith.constant 1 : index loc(#loc3)
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1_0, %c1_1) threads in (%c1_2, %c1_3, %c1_4)   loc(#loc)
    return loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc = loc("hello.mlir":3:3)
#loc1 = loc("hello.mlir":4:5)
#loc2 = loc("hello.mlir":5:5)
#loc3 = loc("hello.mlir":2:10)

