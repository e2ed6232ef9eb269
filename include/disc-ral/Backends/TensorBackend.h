//===- TensorBackend.h - What the passes on tensors ask of a device -------===//

#ifndef DISC_RAL_BACKENDS_TENSORBACKEND_H
#define DISC_RAL_BACKENDS_TENSORBACKEND_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

namespace mlir::disc_ral {

/// A library whose handlers, `ral_NAME_matmul` or `ral_NAME_conv`, are in
/// `libdisc_ral_NAME.so`. They sum in f32, and add a bias and one tensor.
/// They also apply a ReLU, if fast-math leaves its special values open.
struct VendorLibrary {
  StringRef name;
  bool hasMatmul = false;
  bool hasConvolution = false;
  /// An exact GELU, and SiLU.
  bool hasSmoothActivations = false;
  /// Its ReLU keeps a NaN, an infinity and the sign of a zero.
  bool hasExactRelu = false;
  /// Whether it takes factors of `type`, which is f16 or bf16. If this is null,
  /// it takes only f32.
  bool (*takesHalves)(DeviceAttr device, Type type) = nullptr;
  /// It can store the sums of such factors in f32, and not only in their type.
  bool widensHalves = false;
  /// Whether factors of f32 go to the handlers whose names end in `_tf32`.
  bool (*usesTf32)(DeviceAttr device) = nullptr;
};

/// A warp computes `rows` by `groups * lanes` results of a product.
struct Tile {
  int64_t getWidth() const { return lanes * groups; }

  int64_t rows = 1, groups = 1, lanes = 1;
};

/// How a chip's generated kernels compute products.
struct ProductTuning {
  /// The most f32 results that fit the registers. Unused if tiles are shared.
  Tile tile;
  /// They match the libraries or beat them, so none is used unless it is named.
  bool rivalsLibraries = false;
};

class TensorBackend {
public:
  virtual ~TensorBackend() = default;

  virtual ArrayRef<VendorLibrary> getLibraries() const = 0;
  /// Whether a block of threads shares each tile of a product, as on a GPU. Its
  /// kernels then take narrow types, pad their operands themselves, and include
  /// attention. Otherwise they take a `Tile`, and include Winograd's method.
  virtual bool sharesTiles() const = 0;
  /// Reports at `loc` what is wrong with `device`.
  virtual FailureOr<ProductTuning> getTuning(Location loc,
                                             DeviceAttr device) const = 0;

  /// Null if the device has no library called `name`.
  const VendorLibrary *findLibrary(StringRef name) const {
    for (const VendorLibrary &library : getLibraries())
      if (library.name == name)
        return &library;
    return nullptr;
  }
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_TENSORBACKEND_H
