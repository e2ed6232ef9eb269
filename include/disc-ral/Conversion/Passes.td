//===- Passes.td - The lowering to LLVM -----------------------------------===//

#ifndef DISC_RAL_CONVERSION_PASSES_TD
#define DISC_RAL_CONVERSION_PASSES_TD

include "disc-ral/Support/PassBase.td"

def RalToLLVMPass : Pass<"disc-ral-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lowers host code to LLVM and calls of the runtime";
  let description = [{
    Lowers dispatches, launches, allocations, copies and assertions to calls of
    `disc_ral_call`, and the rest of the host code to the LLVM dialect. Embeds
    the kernels' binaries, and emits the module's descriptor. A function that
    takes a context gains a first result, its status, and returns a non-zero
    status at once.

    The kernels must be compiled: a `gpu.binary`, or a `gpu.module` with a
    `gpu.binary_blob` attribute and declarations only. If no function is marked
    as an entry, the public ones that take only a context are.
  }];
  let options = HostTargetOptions # [
    Option<"barePointers", "kernel-bare-ptr-calling-convention", "bool",
           "false",
           "Pass each memref to a precompiled kernel as one pointer">,
    Option<"standalone", "standalone", "bool", "false",
           "Make each entry without inputs callable as it is, by mlir-runner">,
    ListOption<"levels", "levels", "std::string",
               "The levels that disc-gpu-to-cpu was given">,
  ];
  let dependentDialects = CoreDialects # ["::mlir::disc_ral::RalDialect"];
}

#endif // DISC_RAL_CONVERSION_PASSES_TD
