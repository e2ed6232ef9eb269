//===- Passes.td - The passes of the CPU back end -------------------------===//

#ifndef DISC_RAL_BACKENDS_CPU_PASSES_TD
#define DISC_RAL_BACKENDS_CPU_PASSES_TD

include "disc-ral/Support/PassBase.td"

def CPUConfigurePass : Pass<"disc-cpu-configure", "::mlir::ModuleOp"> {
  let summary = "Writes the CPU's target into its device attribute";
  let description = [{
    Writes the triple, the chips and the features into each
    `#disc_ral.device<"cpu">`. The first chip is the target's CPU, and the
    others are the `levels`. If no option names a target, the pass keeps the one
    that is there, or else takes this machine's. No other pass of the back end
    looks at the machine.

    The pipeline `disc-gpu-to-cpu` has the same options. It runs this pass, and
    then the kernel passes from `disc-cpu-specialize` to
    `disc-cpu-move-to-host`, in the order that [the CPU's page](cpu.md) lists.
    They compile each `gpu.module` whose `disc_ral.device` is the CPU.
  }];
  let options = HostTargetOptions # [
    ListOption<"levels", "levels", "std::string",
               "Newer CPUs, for each of which the kernels are compiled again">,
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
    A kernel gets a copy for each block size that it is launched with. If there
    are more than four, one copy serves them all. In checked mode, launches
    whose buffers have different known sizes also get different copies.

    Each copy gets a `disc_ral.cpu_kernel`, and the launches are changed to name
    their copy. The functions and globals that no launch can reach are erased.
  }];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

def CPUFlattenPass : CPUKernelPass<"disc-cpu-flatten"> {
  let summary = "Makes each kernel one structured function";
  let description = [{
    The `gpu.func` becomes a `func.func` whose first arguments are the ids that
    `disc_ral.cpu_kernel` lists. Its workgroup and private attributions become
    `disc_ral.cpu_buffer` ops, and its branches become `scf` ops. Every function
    that it calls is inlined, unless that function is recursive.
  }];
}

def CPUInsertChecksPass : CPUKernelPass<"disc-cpu-insert-checks"> {
  let summary = "Adds the checks of checked mode to flat kernels";
  let description = [{
    Makes each access to a memref test its bounds, and tells the runtime of each
    barrier and each access to workgroup memory. A function that was not inlined
    gains two arguments for its checks: the launch and the thread's number. The
    pass does nothing unless the device has the option `checked`.
  }];
}

def CPULowerThreadsPass : CPUKernelPass<"disc-cpu-lower-threads"> {
  let summary = "Lowers one thread's code to the LLVM dialect";
  let description = [{
    Replaces ops such as `gpu.thread_id` by the function's arguments, or by
    constants where the sizes are known. The kernel's own memory becomes
    `disc_ral.cpu_buffer` ops, and prints and assertions become calls of the
    runtime. Barriers, warp ops and `math` ops stay, and all control flow
    becomes `scf.if` and `scf.while`.
  }];
}

def CPUScalarizePass : CPUKernelPass<"disc-cpu-scalarize"> {
  let summary = "Splits a thread's vectors and aggregates into scalars";
  let description = [{
    Afterwards every value is a scalar, so that a later pass can widen it to one
    element for each lane. Every address is a byte offset from a pointer, no
    division traps, and the kernel reads its operands with
    `disc_ral.cpu_parameter`.
  }];
}

def CPUChooseLanesPass : CPUKernelPass<"disc-cpu-choose-lanes"> {
  let summary = "Picks the threads that become the lanes of a vector";
  let description = [{
    Picks the axis along which threads are grouped into vectors, and the number
    of lanes, by an estimate of the cost. Writes both into the
    `disc_ral.cpu_kernel`.

    The pass then rewrites the kernel for that choice. Lanes past the end of the
    axis do nothing, and private memory is laid out for vector accesses. If the
    rows of a block load the same vector in a loop, one thread may take over the
    work of four rows.
  }];
}

def CPUEmitWarpsPass : CPUKernelPass<"disc-cpu-emit-warps"> {
  let summary = "Emits the vector code of a block, split at its barriers";
  let description = [{
    Gives each kernel two functions for each of the device's chips: `plan`
    divides a launch into pieces of work, and `run` executes some of those
    pieces. Between two barriers, `run` loops over the block's groups of
    threads, and uses masks where their control flow diverges. The kernel itself
    becomes a declaration.
  }];
}

def CPUVectorMathPass : CPUKernelPass<"disc-cpu-vector-math"> {
  let summary = "Keeps the math functions of kernels vectorised";
  let description = [{
    In each `run` function, replaces `math.exp` on vectors by inline code. On
    x86-64 with glibc, the other functions call libmvec where that is accurate
    enough. The rest make one call for each lane.
  }];
}

def CPUMoveToHostPass : Pass<"disc-cpu-move-to-host", "::mlir::ModuleOp"> {
  let summary = "Moves the code of emitted kernels into the host module";
  let description = [{
    Moves each kernel's `plan` and `run` functions, and the symbols that they
    use, out of the `gpu.module`. Each gets that module's name as a prefix, and
    a new `disc_ral.kernel` lists the functions. The `gpu.module` keeps only the
    kernels' declarations, and loses its device.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::disc_ral::RalDialect"];
}

def CPUPrintShapesPass : Pass<"disc-cpu-print-shapes", "::mlir::ModuleOp"> {
  let summary = "Prints how each value differs across the lanes of a group";
  let description = [{
    Prints to the standard error whether each value is the same in all lanes
    (uniform), grows by a fixed step from lane to lane (linear), or is neither
    (varying). `disc-cpu-emit-warps` chooses its code from the same analysis.
    The kernels must have been through `disc-cpu-choose-lanes`.
  }];
  let dependentDialects = CoreDialects # ["::mlir::disc_ral::RalDialect"];
}

def CPUScheduleFusionsPass
    : Pass<"disc-cpu-schedule-fusions", "::mlir::ModuleOp"> {
  let summary = "Turns the fusions of the device cpu into launches and dispatches";
  let description = [{
    Turns each `disc_ral.fusion` into a function on buffers, and replaces it by
    a `disc_ral.compute` of that function. Equal fusions share one function.

    A fusion with a `disc_ral.product` gets the method that this op names: a
    dispatch to oneDNN, a kernel that keeps a tile in registers and prefetches
    its weights, or the three kernels of Winograd's method. Constant weights are
    rearranged for that method when compiling. Any other fusion becomes a kernel
    in which each warp computes a row of the result, or a piece of a long row.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::tensor::TensorDialect",
  ];
}

def CPUScheduleOrderingPass
    : Pass<"disc-cpu-schedule-ordering", "::mlir::ModuleOp"> {
  let summary = "Turns the scans, sorts and scatters of the device cpu into loops";
  let description = [{
    Replaces each `disc_ral.scan`, `disc_ral.argsort` and `disc_ral.scatter` by a
    `disc_ral.compute` of a function on buffers. Equal ops share one function.
    A sort, or a scan of columns, is a launch with a thread for each line. A scan
    of rows and a scatter are loops in host code.

    A `disc_ral.expect` becomes a `cf.assert`.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::tensor::TensorDialect",
  ];
}

#endif // DISC_RAL_BACKENDS_CPU_PASSES_TD
