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

#endif // DISC_RAL_BACKENDS_CPU_PASSES_TD
