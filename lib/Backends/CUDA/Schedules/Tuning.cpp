//===- Tuning.cpp - The tiles and libraries of CUDA -----------------------===//

#include "Tuning.h"

#include "Backends/CUDA/Target.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The first chip whose tensor cores take bf16 and TF32.
static constexpr unsigned kAmpere = 80;

static bool takesHalves(DeviceAttr device, Type type) {
  return type.isF16() || getOldestChip(device) >= kAmpere;
}

static bool usesTf32(DeviceAttr device) {
  return allowsTf32(device) && getOldestChip(device) >= kAmpere;
}

namespace {
struct CudaTensorBackend final : TensorBackend {
  /// NVIDIA's libraries have no exact GELU and no SiLU, and do not say what
  /// their ReLU makes of a NaN. cuDNN's handler has a ReLU of its own. cuDNN's
  /// precompiled convolutions store the type that they read.
  ArrayRef<VendorLibrary> getLibraries() const override {
    static constexpr VendorLibrary libraries[] = {
        {"cublas", /*hasMatmul=*/true, /*hasConvolution=*/false,
         /*hasSmoothActivations=*/false, /*hasExactRelu=*/false, takesHalves,
         /*widensHalves=*/true, usesTf32},
        {"cudnn", /*hasMatmul=*/false, /*hasConvolution=*/true,
         /*hasSmoothActivations=*/false, /*hasExactRelu=*/true, takesHalves,
         /*widensHalves=*/false, usesTf32}};
    return libraries;
  }
  bool sharesTiles() const override { return true; }
  FailureOr<ProductTuning> getTuning(Location, DeviceAttr) const override {
    return ProductTuning();
  }
};
} // namespace

const TensorBackend &disc_ral::getCudaTensorBackend() {
  static const CudaTensorBackend backend;
  return backend;
}
