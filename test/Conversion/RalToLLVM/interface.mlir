// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-ral-to-llvm | FileCheck %s
// RUN: mlir-opt --load-dialect-plugin=%plugin %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(disc-ral-to-llvm)' | FileCheck %s

// Upstream's `ptr` implements ConvertToLLVMPatternInterface.

// CHECK-LABEL: llvm.func {{.*}}advance(
// CHECK-SAME: %[[BASE:[^:]*]]: !llvm.ptr, %[[BYTES:[^:]*]]: i64) -> !llvm.ptr
// CHECK: llvm.getelementptr %[[BASE]][%[[BYTES]]]
func.func private @advance(%base: !ptr.ptr<#ptr.generic_space>, %bytes: index)
    -> !ptr.ptr<#ptr.generic_space> {
  %next = ptr.ptr_add %base, %bytes : !ptr.ptr<#ptr.generic_space>, index
  return %next : !ptr.ptr<#ptr.generic_space>
}

// -----

// So does `nvvm`, which would put PTX into host code.

func.func private @ptx() {
  // expected-error @below {{cannot lower 'nvvm.inline_ptx' for the host}}
  // expected-note @below {{its type is}}
  nvvm.inline_ptx "exit;"
  return
}
