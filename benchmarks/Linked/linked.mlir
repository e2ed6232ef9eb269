// Each loop twice: with a dispatch to a handler of Handlers.cpp, and with that
// handler's work written in place.

func.func @scalar_linked(%ctx: !disc_ral.context, %rounds: index, %rows: memref<256x16xf32>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 1 : i64
  %last = scf.for %i = %c0 to %rounds step %c1 iter_args(%x = %seed) -> i64 {
    %next = disc_ral.dispatch %ctx, "mix"(%x) {backend_config = "right"} : (i64) -> i64
    scf.yield %next : i64
  }
  return %last : i64
}

func.func @scalar_inline(%rounds: index, %rows: memref<256x16xf32>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 1 : i64
  %seven = arith.constant 7 : i64
  %odd = arith.constant 2654435761 : i64
  %last = scf.for %i = %c0 to %rounds step %c1 iter_args(%x = %seed) -> i64 {
    %shifted = arith.shrui %x, %seven : i64
    %mixed = arith.xori %x, %shifted : i64
    %next = arith.muli %mixed, %odd : i64
    scf.yield %next : i64
  }
  return %last : i64
}

!row = memref<16xf32, strided<[1], offset: ?>>

func.func @array_linked(%ctx: !disc_ral.context, %rounds: index, %rows: memref<256x16xf32>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant 255 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %rounds step %c1 {
    %r = arith.andi %i, %mask : index
    %row = memref.subview %rows[%r, 0] [1, 16] [1, 1] : memref<256x16xf32> to !row
    disc_ral.dispatch %ctx, "add"(%row, %one) : (!row, f32) -> ()
  }
  %corner = memref.load %rows[%mask, %c1] : memref<256x16xf32>
  %count = arith.fptosi %corner : f32 to i64
  return %count : i64
}

func.func @array_inline(%rounds: index, %rows: memref<256x16xf32>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %mask = arith.constant 255 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %rounds step %c1 {
    %r = arith.andi %i, %mask : index
    scf.for %j = %c0 to %c16 step %c1 {
      %old = memref.load %rows[%r, %j] : memref<256x16xf32>
      %new = arith.addf %old, %one : f32
      memref.store %new, %rows[%r, %j] : memref<256x16xf32>
    }
  }
  %corner = memref.load %rows[%mask, %c1] : memref<256x16xf32>
  %count = arith.fptosi %corner : f32 to i64
  return %count : i64
}
