// RUN: disc-opt %s --disc-cuda-lower-reports --mlir-print-local-scope | FileCheck %s --implicit-check-not=cf.assert --implicit-check-not=gpu.printf
// RUN: disc-opt %s --disc-cuda-lower-reports --disc-cuda-lower-reports --mlir-print-local-scope | FileCheck %s

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  // CHECK-LABEL: llvm.func @quiet()
  llvm.func @quiet() attributes {gpu.kernel} { llvm.return }

  // CHECK-LABEL: llvm.func @asserts(%arg0: i1, %arg1: !llvm.ptr, %arg2: i32)
  // CHECK: llvm.store volatile %{{.*}}, %arg1
  // CHECK: nvvm.exit
  llvm.func @asserts(%fine: i1) attributes {gpu.kernel} {
    cf.assert %fine, "it is not" loc("k.py":3:4)
    llvm.return
  }

  // CHECK-LABEL: llvm.func @prints(%arg0: f64, %arg1: !llvm.ptr, %arg2: i32, %arg3: !llvm.ptr, %arg4: !llvm.ptr)
  // CHECK: llvm.atomicrmw add %arg4
  llvm.func @prints(%x: f64) attributes {gpu.kernel} {
    gpu.printf "%f", %x : f64
    llvm.return
  }

  llvm.func @again() {
    llvm.call @again() : () -> ()
    llvm.return
  }
  // CHECK-LABEL: llvm.func @recurses(%arg0: !llvm.ptr, %arg1: i32, %arg2: i32)
  // CHECK: llvm.call @again(%arg0, %arg1, %{{.*}}, %{{.*}}, %arg2)
  llvm.func @recurses() attributes {gpu.kernel} {
    llvm.call @again() : () -> ()
    llvm.return
  }
}

// CHECK: "m::quiet"{{$}}
disc_ral.kernel @m::@quiet "m::quiet"
// CHECK-NEXT: "m::asserts" {assertions = [{{.*}}loc("it is not"("k.py":3:4))]}
disc_ral.kernel @m::@asserts "m::asserts"
// CHECK-NEXT: "m::prints" {{.*}} prints = {{\[}}["%f", "f"]]}
disc_ral.kernel @m::@prints "m::prints"
// CHECK-NEXT: "m::recurses" {assertions = [loc("recursion is too deep{{.*}} stack = array<i64: 1, 0>}
disc_ral.kernel @m::@recurses "m::recurses"
