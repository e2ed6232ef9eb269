//===- Passes.td - The passes of the CUDA back end ------------------------===//

#ifndef DISC_RAL_BACKENDS_CUDA_PASSES_TD
#define DISC_RAL_BACKENDS_CUDA_PASSES_TD

include "disc-ral/Support/PassBase.td"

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
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::NVVM::NVVMDialect",
  ];
}

def CUDAScheduleFusionsPass
    : Pass<"disc-cuda-schedule-fusions", "::mlir::ModuleOp"> {
  let summary = "Turns the fusions of the device cuda into launches and dispatches";
  let description = [{
    Replaces each `disc_ral.fusion` by a `disc_ral.compute` of a function on
    buffers. Equal fusions share their function.

    A product becomes a dispatch to cuBLAS or cuDNN, or a kernel in which each
    of a block's four warps has a tile in registers, as its `disc_ral.product`
    says. Constant weights are packed for that.
    In any other fusion, a warp takes a row of the result.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::tensor::TensorDialect",
  ];
}

#endif // DISC_RAL_BACKENDS_CUDA_PASSES_TD
