//===- Backend.cpp - The CUDA back end ------------------------------------===//

#include "disc-ral/Backends/Backend.h"

#include "Schedules/Tuning.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CudaBackend final : Backend {
  StringRef getName() const override { return "cuda"; }
  int32_t getRuntimeDevice() const override { return DISC_RAL_DEVICE_CUDA; }
  const TensorBackend &getTensorBackend() const override {
    return getCudaTensorBackend();
  }
  bool hasOwnMemory() const override { return true; }
  bool runsBinaries() const override { return true; }
  /// An atomic's loop depends on which results are used, and bf16 on the chip.
  bool keeps(Kept ops) const override { return ops != Kept::Views; }

  void registerPasses() const override { registerCUDAPasses(); }
  void addPasses(Point point, OpPassManager &pm,
                 const LowerToLLVMPipelineOptions &options) const override {
    switch (point) {
    case Point::Configure:
      return;
    case Point::Schedule:
      return pm.addPass(createCUDAScheduleFusionsPass());
    case Point::Kernels:
      return pm.addPass(createGPUToCUDAPass(
          {llvm::to_vector(options.cudaArchs), options.cudaToolkit},
          options.observer));
    }
  }
};
} // namespace

const Backend &disc_ral::getCudaBackend() {
  static const CudaBackend backend;
  return backend;
}
