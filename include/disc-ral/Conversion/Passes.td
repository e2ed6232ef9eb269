//===- Passes.td - Passes that lower --------------------------------------===//

#ifndef DISC_RAL_CONVERSION_PASSES_TD
#define DISC_RAL_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar HostTargetOptions = [
  Option<"triple", "triple", "std::string", "",
         "The host's triple; by default, this machine's">,
  Option<"cpu", "cpu", "std::string", "",
         "The host's CPU; by default this machine's, unless a triple is given">,
  Option<"features", "features", "std::string", "",
         "The host's features, such as +avx2,-fma">,
];

defvar CoreDialects = [
  "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
  "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
  "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
  "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect",
];

def ExpandOpsPass : Pass<"disc-expand-ops"> {
  let summary = "Expands ops that have no direct lowering to LLVM";
  let description = [{
    Reduces `vector` ops to one-dimensional ones, and expands the `arith`,
    `math` and `memref` ops that no target has. In kernels, it also expands
    `gpu.all_reduce`, copies and derived ids, and turns every shuffle into the
    `idx` form, so that both devices share one definition of each.
  }];
  let dependentDialects = CoreDialects # ["::mlir::affine::AffineDialect"];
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

def GPUToCUDAPass : Pass<"disc-gpu-to-cuda", "::mlir::ModuleOp"> {
  let summary = "Compiles kernels through NVVM, libdevice and ptxas";
  let description = [{
    Replaces each `gpu.module` with `disc_ral.device = "cuda"` by a `gpu.binary`
    that has one cubin per architecture, and PTX for GPUs newer than those. The
    toolkit is the one named, else the one at `CUDA_ROOT`, `CUDA_HOME` or
    `CUDA_PATH`, else the one whose `ptxas` is on the `PATH`, else
    `/usr/local/cuda`.
  }];
  let options = [
    ListOption<"archs", "cuda-arch", "std::string",
               "The architectures, such as sm_80,sm_90; by default sm_80">,
    Option<"toolkitRoot", "cuda-toolkit", "std::string", "",
           "The CUDA toolkit's folder">,
  ];
  let dependentDialects = CoreDialects # ["::mlir::NVVM::NVVMDialect"];
}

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
  let dependentDialects = CoreDialects;
}

#endif // DISC_RAL_CONVERSION_PASSES_TD
