module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global "private" @count : memref<i32> = dense<100>

    func.func private @fibonacci(%n: i32) -> i32 {
      %one = arith.constant 1 : i32
      %small = arith.cmpi sle, %n, %one : i32
      cf.cond_br %small, ^done(%n : i32), ^recur
    ^recur:
      %m = arith.subi %n, %one : i32
      %k = arith.subi %m, %one : i32
      %a = call @fibonacci(%m) : (i32) -> i32
      %b = call @fibonacci(%k) : (i32) -> i32
      %sum = arith.addi %a, %b : i32
      cf.br ^done(%sum : i32)
    ^done(%result: i32):
      return %result : i32
    }

    gpu.func @recursion(%out: memref<8xi32>) kernel {
      %i = gpu.thread_id x
      %n = arith.index_cast %i : index to i32
      %v = func.call @fibonacci(%n) : (i32) -> i32
      memref.store %v, %out[%i] : memref<8xi32>
      gpu.return
    }

    gpu.func @add() kernel {
      %count = memref.get_global @count : memref<i32>
      %one = arith.constant 1 : i32
      memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
      gpu.return
    }

    gpu.func @read(%out: memref<i32>) kernel {
      %count = memref.get_global @count : memref<i32>
      memref.copy %count, %out : memref<i32> to memref<i32>
      gpu.return
    }

    // A loop with two entries: odd threads start with the doubling.
    gpu.func @irreducible(%out: memref<8xi32>) kernel {
      %i = gpu.thread_id x
      %n = arith.index_cast %i : index to i32
      %three = arith.constant 3 : i32
      %limit = arith.constant 20 : i32
      %odd = arith.trunci %n : i32 to i1
      cf.cond_br %odd, ^double(%n : i32), ^add(%n : i32)
    ^add(%a: i32):
      %b = arith.addi %a, %three : i32
      cf.br ^double(%b : i32)
    ^double(%c: i32):
      %d = arith.addi %c, %c : i32
      %more = arith.cmpi slt, %d, %limit : i32
      cf.cond_br %more, ^add(%d : i32), ^done
    ^done:
      memref.store %d, %out[%i] : memref<8xi32>
      gpu.return
    }

    // Lane 0 of each warp sums the warp's values for all.
    gpu.func @one_lane(%out: memref<2xi32>) kernel {
      %i = gpu.thread_id x
      %lane = gpu.lane_id
      %warp = gpu.subgroup_id : index
      %n = arith.index_cast %i : index to i32
      %own = vector.broadcast %n : i32 to vector<1xi32>
      %sum = gpu.warp_execute_on_lane_0(%lane)[32] args(%own : vector<1xi32>) -> (i32) {
      ^bb0(%all: vector<32xi32>):
        %total = vector.reduction <add>, %all : vector<32xi32> into i32
        gpu.yield %total : i32
      }
      memref.store %sum, %out[%warp] : memref<2xi32>
      gpu.return
    }

    gpu.func @prints(%byte: i8, %flag: i1, %half: f16, %pair: vector<2xi16>) kernel {
      gpu.printf "%d %d %.2f\n", %byte, %flag, %half : i8, i1, f16
      vector.print %pair : vector<2xi16>
      gpu.return
    }
  }

// CASE: --entry recursion
// OUT: 8xi32=0,1,1,2,3,5,8,13
  func.func @recursion() -> memref<8xi32> {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %out = memref.alloc() : memref<8xi32>
    gpu.launch_func @kernels::@recursion blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1) args(%out : memref<8xi32>)
    return %out : memref<8xi32>
  }

  // Kernels share their module's global, whatever block they are compiled for.
// CASE: --entry counter
// OUT: i32=128
  func.func @counter() -> memref<i32> {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c5 = arith.constant 5 : index
    %zero = arith.constant 0 : i32
    gpu.set_default_device %zero
    %out = gpu.alloc host_shared () : memref<i32>
    gpu.launch_func @kernels::@add blocks in (%c2, %c1, %c1) threads in (%c5, %c2, %c1)
    gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c2, %c2, %c2)
    gpu.launch_func @kernels::@read blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%out : memref<i32>)
    return %out : memref<i32>
  }

// CASE: --entry irreducible
// OUT: 8xi32=42,26,26,42,34,26,42,34
  func.func @irreducible() -> memref<8xi32> {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %out = memref.alloc() : memref<8xi32>
    %any = memref.cast %out : memref<8xi32> to memref<*xi32>
    gpu.host_register %any : memref<*xi32>
    gpu.launch_func @kernels::@irreducible blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1) args(%out : memref<8xi32>)
    gpu.host_unregister %any : memref<*xi32>
    return %out : memref<8xi32>
  }

// CASE: --entry one_lane
// OUT: 2xi32=496,1520
  func.func @one_lane() -> memref<2xi32> {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %out = memref.alloc() : memref<2xi32>
    gpu.launch_func @kernels::@one_lane blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%out : memref<2xi32>)
    return %out : memref<2xi32>
  }

// CASE: --entry prints
// OUT: -3 1 0.50
// OUT: ( 7, -8 )
  func.func @prints() {
    %c1 = arith.constant 1 : index
    %byte = arith.constant -3 : i8
    %flag = arith.constant true
    %half = arith.constant 0.5 : f16
    %pair = arith.constant dense<[7, -8]> : vector<2xi16>
    gpu.launch_func @kernels::@prints blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%byte : i8, %flag : i1, %half : f16, %pair : vector<2xi16>)
    return
  }

// CASE: --entry in_order
// OUT: i32=105
  func.func @in_order() -> memref<i32> {
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %added, %value = async.execute -> !async.value<memref<i32>> {
      gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c5, %c1, %c1)
      %out = memref.alloc() : memref<i32>
      async.yield %out : memref<i32>
    }
    %read = async.execute [%added] (%value as %out: !async.value<memref<i32>>) {
      gpu.launch_func @kernels::@read blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%out : memref<i32>)
      async.yield
    }
    async.await %read : !async.token
    %result = async.await %value : !async.value<memref<i32>>
    return %result : memref<i32>
  }
}
