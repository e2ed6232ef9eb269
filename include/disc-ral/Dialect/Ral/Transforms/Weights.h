//===- Weights.h - Large constants, in a file of their own ----------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_WEIGHTS_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_WEIGHTS_H

#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "llvm/Support/MemoryBuffer.h"

#include <array>

namespace mlir::disc_ral {

/// The content of a weights file. It outlasts the ops that it was read from.
class WeightsFile {
public:
  /// What the `disc_ral.weights` op of `module` lists, if it has one.
  static WeightsFile read(ModuleOp module);

  /// Gives each large constant global of `module` a place in the file called
  /// `name`, and adds the op that lists them.
  LogicalResult collect(ModuleOp module, StringRef name);

  /// Stands for the file at `path`, whose header must have this size and
  /// digest.
  LogicalResult open(Location loc, StringRef path, uint64_t size,
                     std::array<uint64_t, 2> expected);

  bool empty() const { return constants.empty() && !opened; }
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
  std::shared_ptr<llvm::MemoryBuffer> opened;
  uint64_t bytes = DISC_RAL_WEIGHTS_HEADER_BYTES;
  uint64_t digest[2] = {};
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_WEIGHTS_H
