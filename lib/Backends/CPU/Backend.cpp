//===- Backend.cpp - The CPU back end -------------------------------------===//

#include "disc-ral/Backends/Backend.h"

#include "Schedules/Tuning.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Backends/CPU/Passes.h"
#include "disc-ral/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CpuBackend final : Backend {
  StringRef getName() const override { return "cpu"; }
  int32_t getRuntimeDevice() const override { return DISC_RAL_DEVICE_CPU; }
  const TensorBackend &getTensorBackend() const override {
    return getCpuTensorBackend();
  }
  bool hasOwnMemory() const override { return false; }
  bool runsBinaries() const override { return false; }
  /// Views are checked before they are expanded.
  bool keeps(Kept ops) const override { return ops == Kept::Views; }

  void registerPasses() const override {
    registerCPUPasses();
    registerGPUToCPUPipeline();
  }
  void addPasses(Point point, OpPassManager &pm,
                 const LowerToLLVMPipelineOptions &options) const override {
    switch (point) {
    case Point::Configure:
      return pm.addPass(createCPUConfigurePass(
          {options.triple, options.cpu, options.features,
           llvm::to_vector(options.levels), options.checked}));
    case Point::Schedule:
      pm.addPass(createCPUScheduleFusionsPass());
      return pm.addPass(createCPUScheduleOrderingPass());
    case Point::Kernels:
      return addCpuKernelPasses(pm);
    }
  }
};
} // namespace

const Backend &disc_ral::getCpuBackend() {
  static const CpuBackend backend;
  return backend;
}
