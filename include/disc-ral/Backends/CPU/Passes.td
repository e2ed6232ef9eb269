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
  }];
  let options = HostTargetOptions # [
    ListOption<"levels", "levels", "std::string",
               "Later CPUs, for each of which the kernels are compiled again">,
    Option<"checked", "checked", "bool", "false",
           "Report bad accesses, races and divergent barriers as they happen">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

def GPUToCPUPass : Pass<"disc-gpu-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Compiles kernels into vectorised host functions";
  let description = [{
    Compiles the kernels of each `gpu.module` with `disc_ral.device = "cpu"`,
    with a warp as one vector. The module keeps a declaration of each kernel
    that names its functions in the host module.
  }];
  let options = HostTargetOptions # [
    ListOption<"levels", "levels", "std::string",
               "Later CPUs, for each of which the kernels are compiled again">,
    Option<"checked", "checked", "bool", "false",
           "Report bad accesses, races and divergent barriers as they happen">,
  ];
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
