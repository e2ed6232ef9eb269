//===- Passes.td - The passes of the CPU back end -------------------------===//

#ifndef DISC_RAL_BACKENDS_CPU_PASSES_TD
#define DISC_RAL_BACKENDS_CPU_PASSES_TD

include "disc-ral/Support/PassBase.td"

def CPUConfigurePass : Pass<"disc-cpu-configure", "::mlir::ModuleOp"> {
  let summary = "Writes the CPU's target into its device attribute";
  let description = [{
    The chips are the target's CPU and then the levels. This is the only pass of
    the back end that looks at the machine. Without options, it keeps a target
    that is there already.

    The pipeline `disc-gpu-to-cpu` has the same options. It runs this pass, and
    then those from `disc-cpu-specialize` to `disc-cpu-move-to-host`, which
    compile each `gpu.module` whose `disc_ral.device` is the CPU.
  }];
  let options = HostTargetOptions # [
    ListOption<"levels", "levels", "std::string",
               "Later CPUs, for each of which the kernels are compiled again">,
    Option<"checked", "checked", "bool", "false",
           "Report bad accesses, races and divergent barriers as they happen">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

// A pass that takes the kernels of one module from one form to the next.
class CPUKernelPass<string name> : Pass<name, "::mlir::gpu::GPUModuleOp"> {
  let dependentDialects = CoreDialects # ["::mlir::disc_ral::RalDialect"];
}

def CPUSpecializePass : Pass<"disc-cpu-specialize", "::mlir::ModuleOp"> {
  let summary = "Copies each kernel for the sizes that it is launched with";
  let description = [{
    A kernel gets a copy for each constant block size, up to four, or else stays
    one for all. In checked mode, the known sizes of its buffers count too. Each
    copy gets a `disc_ral.cpu_kernel`, and its launches then name it. What no
    launch can reach is erased.
  }];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

def CPUFlattenPass : CPUKernelPass<"disc-cpu-flatten"> {
  let summary = "Makes each kernel one structured function";
  let description = [{
    The `gpu.func` becomes a `func.func` that takes the ids first, and its
    attributions become `disc_ral.cpu_buffer`s. Branches become `scf`, and all
    functions but the recursive ones are inlined.
  }];
}

def CPUInsertChecksPass : CPUKernelPass<"disc-cpu-insert-checks"> {
  let summary = "Adds the checks of checked mode to flat kernels";
  let description = [{
    If the device has the option `checked`, each access to a memref tests its
    bounds, and the runtime is told of barriers and of accesses to workgroup
    memory. The functions that are left also take the launch and the thread.
  }];
}

def CPULowerThreadsPass : CPUKernelPass<"disc-cpu-lower-threads"> {
  let summary = "Lowers one thread's code to the LLVM dialect";
  let description = [{
    Ids become arguments, or constants where the sizes are known. A kernel's own
    memory becomes `disc_ral.cpu_buffer`s, and prints and assertions call the
    runtime. Barriers, warp ops and `math` ops stay, and control flow is left as
    `scf.if` and `scf.while`.
  }];
}

def CPUScalarizePass : CPUKernelPass<"disc-cpu-scalarize"> {
  let summary = "Splits a thread's vectors and aggregates into scalars";
  let description = [{
    Afterwards every address is a byte offset from a pointer, no division traps,
    and the kernel reads its operands with `disc_ral.cpu_parameter`.
  }];
}

def CPUChooseLanesPass : CPUKernelPass<"disc-cpu-choose-lanes"> {
  let summary = "Picks the threads that become the lanes of a vector";
  let description = [{
    Writes the cheapest axis and width into the `disc_ral.cpu_kernel`, and
    rewrites the kernel for them: lanes past the end of the axis do nothing,
    private memory is laid out for vectors, and where it pays, one thread does
    the work of four rows.
  }];
}

def CPUEmitWarpsPass : CPUKernelPass<"disc-cpu-emit-warps"> {
  let summary = "Emits the vector code of a block, split at its barriers";
  let description = [{
    Gives each kernel a `plan` and a `run` function for each of the device's
    chips. Between two barriers, `run` loops over the block's groups, with masks
    for divergent control flow. The kernel itself becomes a declaration.
  }];
}

def CPUVectorMathPass : CPUKernelPass<"disc-cpu-vector-math"> {
  let summary = "Keeps the math functions of kernels vectorised";
  let description = [{
    In each `run` function, inlines `math.exp` on vectors, and calls glibc's
    libmvec for the other functions where the chip has it and it is accurate
    enough. For the rest, LLVM makes one call per lane.
  }];
}

def CPUMoveToHostPass : Pass<"disc-cpu-move-to-host", "::mlir::ModuleOp"> {
  let summary = "Moves the code of emitted kernels into the host module";
  let description = [{
    The functions, and the symbols that they use, get their module's name as a
    prefix. Each kernel gets a `disc_ral.kernel` that names them. The
    `gpu.module` keeps the declarations, and loses its device.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::disc_ral::RalDialect"];
}

def CPUPrintShapesPass : Pass<"disc-cpu-print-shapes", "::mlir::ModuleOp"> {
  let summary = "Prints how each value differs across the lanes of a group";
  let description = [{
    For kernels whose lanes are chosen, prints to the standard error whether each
    value is uniform, linear or varying. `disc-cpu-emit-warps` makes its choices
    from the same analysis.
  }];
  let dependentDialects = CoreDialects # ["::mlir::disc_ral::RalDialect"];
}

def CPUScheduleFusionsPass
    : Pass<"disc-cpu-schedule-fusions", "::mlir::ModuleOp"> {
  let summary = "Turns the fusions of the device cpu into launches and dispatches";
  let description = [{
    Replaces each `disc_ral.fusion` by a `disc_ral.compute` of a function on
    buffers. Equal fusions share their function.

    A product becomes a dispatch to oneDNN, a kernel with a tile in registers
    that prefetches its weights, or the three kernels of Winograd's method, as
    its `disc_ral.product` says. Constant weights are packed for that.
    In any other fusion, a warp takes a row of the result.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::tensor::TensorDialect",
  ];
}

#endif // DISC_RAL_BACKENDS_CPU_PASSES_TD
