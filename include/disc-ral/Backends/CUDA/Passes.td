//===- Passes.td - The passes of the CUDA back end ------------------------===//

#ifndef DISC_RAL_BACKENDS_CUDA_PASSES_TD
#define DISC_RAL_BACKENDS_CUDA_PASSES_TD

include "disc-ral/Support/PassBase.td"

def CUDAConfigurePass : Pass<"disc-cuda-configure", "::mlir::ModuleOp"> {
  let summary = "Writes the CUDA architectures into the device attribute";
  let description = [{
    The architectures become the `chips` of each `#disc_ral.device<"cuda">`. An
    `opt-level` of 0 or 1 becomes the attribute's option `opt_level`, and
    `tf32` the option of the same name. Without options, the pass keeps what is
    there already.

    ```mlir
    #disc_ral.device<"cuda", chips = ["sm_80", "sm_90"], options = {opt_level = 0}>
    ```
  }];
  let options = [
    ListOption<"archs", "cuda-arch", "std::string",
               "The architectures, such as sm_80,sm_90; by default, "
               "disc-cuda-select-targets picks them">,
    Option<"optLevel", "opt-level", "unsigned", "3",
           "From 0 to 3, by default 3; only 0 and 1 change the kernels">,
    Option<"tf32", "tf32", "bool", "false",
           "Let tensor cores multiply f32 tensors as TF32">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

// The passes on kernels, in the order in which they run. Each changes only the
// `gpu.module`s whose device is "cuda", and their launches.
class CUDAKernelPass<string name, string op> : Pass<name, op> {
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::NVVM::NVVMDialect",
  ];
}

def CUDAScheduleFusionsPass
    : Pass<"disc-cuda-schedule-fusions", "::mlir::ModuleOp"> {
  let summary = "Turns the fusions of the device cuda into launches and dispatches";
  let description = [{
    Turns each `disc_ral.fusion` into a function on buffers, and replaces it by
    a `disc_ral.compute` of that function. Equal fusions share one function.

    A product with a library becomes a dispatch to cuBLAS or cuDNN. Any other
    fusion gets the schedule for its kind: a map, a transpose, a kernel over
    rows, a reduction, a product or attention. Where the best kernel depends on
    a size or on a buffer's alignment, the function has a few launches, and
    picks one each time that it is called. Constant weights are rearranged when
    compiling.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::disc_ral::RalDialect", "::mlir::nvgpu::NVGPUDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::tensor::TensorDialect",
  ];
}

def CUDAScheduleOrderingPass
    : Pass<"disc-cuda-schedule-ordering", "::mlir::ModuleOp"> {
  let summary = "Turns the scans, sorts and scatters of the device cuda into launches";
  let description = [{
    Replaces each `disc_ral.scan`, `disc_ral.argsort` and `disc_ral.scatter` by a
    `disc_ral.compute` of a function on buffers. Equal ops share one function.
    The function picks its launches by the sizes that it is called with, and
    allocates and frees the scratch buffers that they need. No kernel waits for
    another block.

    A `disc_ral.expect` becomes a launch of one thread.
  }];
  let dependentDialects = CoreDialects # [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::disc_ral::RalDialect", "::mlir::tensor::TensorDialect",
  ];
}

def CUDAPrepareKernelsPass
    : CUDAKernelPass<"disc-cuda-prepare-kernels", "::mlir::ModuleOp"> {
  let summary = "Gives kernels names and parameters that PTX can have";
  let description = [{
    Adds a `disc_ral.kernel` for each kernel that is launched, and erases the
    other kernels. A kernel whose name is not a C identifier is renamed. An
    integer parameter of a width that PTX lacks, such as `i24`, is widened to
    the next power of two of at least 8 bits. The launches are changed to match.
  }];
  let options = [
    Option<"required", "required", "bool", "false",
           "Fail if no code is for CUDA; the pipeline sets this when it is "
           "given an architecture or a toolkit">,
  ];
}

def CUDASelectTargetsPass
    : CUDAKernelPass<"disc-cuda-select-targets", "::mlir::ModuleOp"> {
  let summary = "Gives each module of kernels a target for each architecture";
  let description = [{
    The architectures are the device's `chips`. If it has none, they are the
    chips that the module's own `#nvvm.target` attributes name, where sm_50,
    which is MLIR's default, counts as no chip. If those name none either, the
    architecture is sm_80, or sm_90 for a module that uses clusters or TMA
    descriptors.

    The pass replaces the module's targets by one `#nvvm.target` for each
    architecture. Each keeps the flags, libraries and optimization level of the
    module's first target. The device's `opt_level`, if it has one, replaces
    that level. Each also keeps the features of the module's target for that
    chip, or else of the first. They may name only a least version of PTX, such
    as `+ptx80`.

    If the module has `nvvm` or `nvgpu` ops, inline assembly or calls of
    intrinsics, its device gets the option `newest_ptx`.
  }];
}

def CUDAPlaceAllocationsPass
    : CUDAKernelPass<"disc-cuda-place-allocations",
                     "::mlir::gpu::GPUModuleOp"> {
  let summary = "Keeps the stack of a CUDA thread at a known size";
  let description = [{
    Afterwards each `memref.alloca` has a static size, and stands at the start
    of its function. One that had a dynamic size reserves 512 bytes of stack,
    and uses the heap when it needs more. An allocation of workgroup memory
    becomes a global. Each allocation on the heap gets assertions that its size
    is valid and that it has succeeded.
  }];
}

def CUDALowerNVGPUPass
    : CUDAKernelPass<"disc-cuda-lower-nvgpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers the nvgpu ops of CUDA kernels";
  let description = [{
    Runs upstream's `convert-nvgpu-to-nvvm`, only on a module that has such ops.
    Before that, a kernel gets a fence for each TMA descriptor that it takes,
    unless it has one, and each workgroup buffer that may hold a tile gets the
    alignment that the tile and its swizzle need.
  }];
}

def CUDALowerAtomicsPass
    : CUDAKernelPass<"disc-cuda-lower-atomics", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers atomics to relaxed ones between fences";
  let description = [{
    Each atomic on a memref becomes a relaxed `llvm.atomicrmw`, or a loop around
    a compare-and-swap if no instruction gives the CPU's result. Fences around
    it give it its ordering, and are left out if nothing in the module could
    observe that ordering. An atomic on a thread's own memory becomes a load and
    a store.
  }];
}

def CUDALowerWarpOpsPass
    : CUDAKernelPass<"disc-cuda-lower-warp-ops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers shuffles, reductions and barriers to NVVM";
  let description = [{
    NVVM's warp ops need a mask of the lanes that reach them. To compute it, the
    lanes vote at each branch on which they can disagree, and a function with
    warp ops takes the mask as its last argument.

    A barrier becomes PTX's aligned barrier only if the whole block reaches it
    together. A thread exits when its assertion fails, and so do the threads
    that would go on to use its values.
  }];
}

def CUDALowerToNVVMPass
    : CUDAKernelPass<"disc-cuda-lower-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers kernels to the LLVM and NVVM dialects";
  let description = [{
    Lowers every op but `cf.assert` and `gpu.printf`, for the oldest of the
    module's targets. Matrix ops that the tensor cores of this target cannot run
    are emulated. Allocations, atomics and warp ops must have been through their
    own passes.
  }];
}

def CUDALowerReportsPass
    : CUDAKernelPass<"disc-cuda-lower-reports", "::mlir::ModuleOp"> {
  let summary = "Makes kernels report assertions and prints to the runtime";
  let description = [{
    A lowered kernel that asserts, prints or may recurse gains parameters
    through which it reports to the runtime, and its `disc_ral.kernel` lists the
    messages and formats. The runtime passes those parameters itself, so the
    launches stay as they are.
  }];
}

def CUDALayOutBuffersPass
    : CUDAKernelPass<"disc-cuda-lay-out-buffers", "::mlir::ModuleOp"> {
  let summary = "Aligns the buffers of kernels, and places shared memory";
  let description = [{
    Gives each lowered global and stack buffer the alignment that its accesses
    may need.

    If a kernel has over 48 KiB of static workgroup memory, all of that moves to
    the start of dynamic shared memory, and the kernel's launches ask for that
    much more. It is an error if one of the targets does not have that much
    shared memory.
  }];
}

def CUDABoundBlockSizesPass
    : CUDAKernelPass<"disc-cuda-bound-block-sizes", "::mlir::ModuleOp"> {
  let summary = "Tells ptxas of each kernel's largest block";
  let description = [{
    Sets `nvvm.maxntid` to the most threads that a launch of the kernel has in a
    block, so that `ptxas` uses no more registers than such a block can get. A
    block size that is not a constant counts as 1,024. A kernel that already has
    `nvvm.maxntid`, `nvvm.reqntid` or `nvvm.maxnreg` is left alone.
  }];
}

def CUDAMakeBinariesPass
    : CUDAKernelPass<"disc-cuda-make-binaries", "::mlir::ModuleOp"> {
  let summary = "Compiles lowered kernels through libdevice and ptxas";
  let description = [{
    Replaces each module by a `gpu.binary` that has a cubin and PTX for each of
    its targets. The PTX has the oldest version that the chip and the kernels'
    parameters allow, so that the most drivers read it. With the device's option
    `newest_ptx`, or for a chip before sm_70, it has the newest version that both
    LLVM and the toolkit have.

    This is the only pass of the back end that looks at the machine. The toolkit
    is the one named, else the one at `CUDA_ROOT`, `CUDA_HOME` or `CUDA_PATH`,
    else the one whose `ptxas` is on the `PATH`, else `/usr/local/cuda`.

    The pipeline `disc-gpu-to-cuda` runs the passes from `disc-cuda-configure`
    to this one, and takes the options `cuda-arch` and `cuda-toolkit`.
  }];
  let options = [
    Option<"toolkitRoot", "cuda-toolkit", "std::string", "",
           "The CUDA toolkit's folder">,
  ];
}

#endif // DISC_RAL_BACKENDS_CUDA_PASSES_TD
