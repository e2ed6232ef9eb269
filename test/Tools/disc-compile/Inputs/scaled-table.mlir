memref.global "private" constant @table : memref<10000xi64> = dense<21>

func.func @main(%ctx: !disc_ral.context, %i: index) -> i64 {
  %table = memref.get_global @table : memref<10000xi64>
  %x = memref.load %table[%i] : memref<10000xi64>
  %y = disc_ral.dispatch %ctx, "twice"(%x) : (i64) -> i64
  return %y : i64
}
