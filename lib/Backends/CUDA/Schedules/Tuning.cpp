//===- Tuning.cpp - The tiles and libraries of CUDA -----------------------===//

#include "Tuning.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CudaTensorBackend final : TensorBackend {
  /// NVIDIA's libraries have no exact GELU and no SiLU, and do not say what
  /// their ReLU makes of a NaN. cuDNN's handler has a ReLU of its own.
  ArrayRef<VendorLibrary> getLibraries() const override {
    static constexpr VendorLibrary libraries[] = {
        {"cublas", /*hasMatmul=*/true},
        {"cudnn", /*hasMatmul=*/false, /*hasConvolution=*/true,
         /*hasSmoothActivations=*/false, /*hasExactRelu=*/true}};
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
