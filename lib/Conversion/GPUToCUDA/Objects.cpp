//===- Objects.cpp - PTX and cubins ---------------------------------------===//

#include "GPUToCUDA.h"
#include "disc-ral/Support/HostTarget.h"
#include "mlir/Dialect/GPU/IR/CompilationInterfaces.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr llvm::StringLiteral kTriple = "nvptx64-nvidia-cuda";

LogicalResult disc_ral::checkCudaArch(Location loc, StringRef arch) {
  initializeLLVMTargets();
  std::string error;
  llvm::Triple triple(kTriple);
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(loc, "this LLVM was built without its NVPTX target");
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      target->createMCSubtargetInfo(triple, "", ""));
  if (info->isCPUStringValid(arch))
    return success();
  auto known =
      llvm::map_to_vector(info->getAllProcessorDescriptions(),
                          [](auto &row) { return StringRef(row.Key); });
  return emitError(loc) << "unknown CUDA architecture '" << arch << "'"
                        << suggest(arch, known);
}

/// Only kernels are looked up by name. LLVM can drop or rename the rest.
static void internalize(llvm::Module &module) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    auto *function = dyn_cast<llvm::Function>(&object);
    if (!object.isDeclaration() &&
        !(function &&
          function->getCallingConv() == llvm::CallingConv::PTX_Kernel))
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

LogicalResult disc_ral::emitCudaObjects(gpu::GPUModuleOp module, StringRef arch,
                                        const CudaToolkit &toolkit,
                                        SmallVectorImpl<Attribute> &objects) {
  // Without a feature, LLVM writes the oldest PTX that the chip allows, which
  // is what the most assemblers and drivers read.
  MLIRContext *context = module.getContext();
  auto target =
      NVVM::NVVMTargetAttr::get(context, /*optLevel=*/3, kTriple, arch,
                                /*features=*/"");
  gpu::TargetOptions options(toolkit.root, {}, {}, {},
                             gpu::CompilationTarget::Assembly, {}, internalize);
  std::optional<SmallVector<char, 0>> text =
      cast<gpu::TargetAttrInterface>(target).serializeToObject(module, options);
  if (!text)
    return failure();
  StringRef ptx = StringRef(text->data(), text->size()).rtrim('\0');

  Location loc = module.getLoc();
  TemporaryFolder folder;
  if (failed(folder.create(loc)))
    return failure();
  std::string input = folder / "kernels.ptx", output = folder / "kernels.cubin";
  if (failed(writeFile(loc, input, ptx)) ||
      failed(runProgram(loc,
                        {toolkit.ptxas, "-arch", arch, input, "-o", output},
                        "assemble '" + module.getName() + "' for " + arch)))
    return failure();
  auto cubin = llvm::MemoryBuffer::getFile(output);
  if (!cubin)
    return emitError(loc) << "'" << toolkit.ptxas << "' wrote no cubin";

  objects.push_back(
      gpu::ObjectAttr::get(target, gpu::CompilationTarget::Binary,
                           StringAttr::get(context, (*cubin)->getBuffer())));
  objects.push_back(gpu::ObjectAttr::get(
      target, gpu::CompilationTarget::Assembly, StringAttr::get(context, ptx)));
  return success();
}
