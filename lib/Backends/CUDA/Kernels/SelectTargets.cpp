//===- SelectTargets.cpp - The architectures of each module ---------------===//

#include "Backends/CUDA/Chips.h"
#include "Modules.h"
#include "disc-ral/Support/TensorMaps.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDASELECTTARGETSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// A launch or an op that needs clusters, or null.
static Operation *findClustered(const CudaModule &kernels) {
  for (gpu::LaunchFuncOp launch : kernels.launches)
    if (launch.hasClusterSize())
      return launch;
  return findOp(kernels.module,
                llvm::IsaPred<gpu::ClusterIdOp, gpu::ClusterDimOp,
                              gpu::ClusterBlockIdOp, gpu::ClusterDimBlocksOp>);
}

static bool isHandPicked(Operation *op) {
  return llvm::is_contained({"nvvm", "nvgpu"},
                            op->getName().getDialectNamespace()) ||
         isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op);
}

static LogicalResult selectTargets(const CudaModule &kernels) {
  gpu::GPUModuleOp module = kernels.module;
  MLIRContext *context = module.getContext();
  SmallVector<NVVM::NVVMTargetAttr> own;
  if (ArrayAttr targets = module.getTargetsAttr())
    for (Attribute attr : targets)
      if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(attr))
        own.push_back(target);

  DeviceAttr device = getDevice(module);
  auto unset = NVVM::NVVMTargetAttr::get(context);
  SetVector<StringRef> chips(llvm::from_range, device.getChipNames());
  if (chips.empty())
    for (NVVM::NVVMTargetAttr target : own)
      if (target.getChip() != unset.getChip())
        chips.insert(target.getChip());
  Operation *clustered = findClustered(kernels);
  Operation *mapped = findOp(module, [](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isTensorMap);
  });
  Operation *newest = clustered ? clustered : mapped;
  if (chips.empty())
    chips.insert(newest ? "sm_90" : kDefaultArch);

  NVVM::NVVMTargetAttr model = own.empty() ? unset : own.front();
  SmallVector<Attribute> targets;
  for (StringRef chip : chips) {
    if (failed(checkCudaArch(module.getLoc(), chip)))
      return failure();
    if (newest && getChipNumber(chip) < 90)
      return emitError(newest->getLoc())
             << (clustered ? "clusters" : "TMA descriptors")
             << " need sm_90 or later, but the kernel is compiled for " << chip;
    auto *same = llvm::find_if(own, [&](NVVM::NVVMTargetAttr target) {
      return target.getChip() == chip;
    });
    StringRef features = (same == own.end() ? model : *same).getFeatures();
    if (failed(parsePtxVersion(module.getLoc(), features)))
      return failure();
    auto target = NVVM::NVVMTargetAttr::get(
        context, getLowOptLevel(device).value_or(model.getO()), kCudaTriple,
        chip, features, model.getFlags(), model.getLink());
    if (failed(target.verifyTarget(module)))
      return failure();
    targets.push_back(target);
  }
  module.setTargetsAttr(ArrayAttr::get(context, targets));
  // Once it is lowered, every kernel has such ops.
  if (findOp(module, isHandPicked))
    setDevice(module, withNewestPtx(device));
  return success();
}

namespace {
struct CUDASelectTargetsPass
    : disc_ral::impl::CUDASelectTargetsPassBase<CUDASelectTargetsPass> {
  void runOnOperation() override {
    SmallVector<CudaModule> all = findKernelModules(getOperation());
    if (all.empty())
      return markAllAnalysesPreserved();
    for (const CudaModule &kernels : all)
      if (failed(selectTargets(kernels)))
        return signalPassFailure();
  }
};
} // namespace
