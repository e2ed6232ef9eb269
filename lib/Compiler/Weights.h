//===- Weights.h - Large constants, in a file of their own ----------------===//

#ifndef DISC_RAL_LIB_COMPILER_WEIGHTS_H
#define DISC_RAL_LIB_COMPILER_WEIGHTS_H

#include "disc-ral-c/module.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

class WeightsFile {
public:
  static std::string getName(StringRef bundle) {
    return (bundle + ".weights").str();
  }

  /// Gives each large constant global of `module` a place in the file of the
  /// bundle called `bundle`, and marks it so for the lowering.
  LogicalResult collect(ModuleOp module, StringRef bundle);

  bool empty() const { return constants.empty(); }
  LogicalResult write(Location loc, StringRef path) const;

private:
  struct Constant {
    ElementsAttr value;
    uint64_t offset, bytes;
  };

  /// Visits what follows the header, in chunks.
  void forEachChunk(
      function_ref<void(ArrayRef<uint8_t> chunk, bool isZero)> visit) const;

  SmallVector<Constant> constants;
  uint64_t bytes = DISC_RAL_WEIGHTS_HEADER_BYTES;
  uint64_t digest[2] = {};
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_WEIGHTS_H
