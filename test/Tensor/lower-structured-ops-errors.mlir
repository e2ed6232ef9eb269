// RUN: disc-opt %s --split-input-file --disc-lower-structured-ops --verify-diagnostics -o /dev/null

func.func @unranked(%x: memref<*xf32>) -> memref<*xf32> {
  // expected-error @+1 {{failed to legalize operation 'bufferization.clone'}}
  %0 = bufferization.clone %x : memref<*xf32> to memref<*xf32>
  return %0 : memref<*xf32>
}
