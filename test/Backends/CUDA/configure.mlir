// DEFINE: %{opt} = disc-opt %s --mlir-print-local-scope
// RUN: %{opt} --disc-cuda-configure='cuda-arch=sm_90,sm_80,sm_90 opt-level=1' | FileCheck %s --check-prefixes=CHECK,SET
// RUN: %{opt} --disc-cuda-configure='cuda-arch=sm_90,sm_80 opt-level=1' --disc-cuda-configure \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SET
// RUN: %{opt} --disc-cuda-configure=opt-level=2 | FileCheck %s --check-prefixes=CHECK,KEPT

// RUN: %{opt} --disc-cuda-configure=tf32 | grep '@host.*options = {tf32}'

// Code may have no device yet.
// RUN: echo 'func.func private @f()' | disc-opt --disc-cuda-configure=cuda-arch=sm_90 | not grep disc_ral

// CHECK-LABEL: func.func private @host()
// SET-SAME: <"cuda", chips = ["sm_90", "sm_80"], libraries = ["cublas"], options = {opt_level = 1 : i64}>
// KEPT-SAME: <"cuda", chips = ["sm_86"], libraries = ["cublas"]>
func.func private @host() attributes {disc_ral.device = #disc_ral.device<"cuda", chips = ["sm_86"], libraries = ["cublas"]>}

// CHECK-LABEL: gpu.module @string
// SET-SAME: #disc_ral.device<"cuda", chips = ["sm_90", "sm_80"], options = {opt_level = 1 : i64}>
// KEPT-SAME: #disc_ral.device<"cuda">
gpu.module @string attributes {disc_ral.device = "cuda"} {}

// CHECK-LABEL: gpu.module @other
// CHECK-SAME: #disc_ral.device<"cpu">
gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {}
