//===- Fusion.h - A fusion, as its schedule sees it -----------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_FUSION_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_FUSION_H

#include "Tensor/Contraction.h"

namespace mlir::disc_ral {

/// The tensors in the body of a `disc_ral.fusion`. Those that come from outside
/// and the constants are stored, with known strides. So is `root`, which the
/// kernel writes. All others are computed where an element is needed.
class Fusion {
public:
  /// Takes `op` apart, so it must be erased afterwards: its scalar ops move
  /// out, and its body uses its operands. Reports what no kernel can compute.
  LogicalResult read(FusionOp op);
  /// Erases the op, and the scalar ops that its kernel has not needed.
  void erase();

  Sizes sizes;
  std::optional<Graph> graph;
  Node *root = nullptr;
  /// If the body is a product and its epilogue, which ends in `root`.
  std::optional<Contraction> contraction;

private:
  void readOps();
  void readRoot();
  LogicalResult readProduct();

  FusionOp op;
  SmallVector<Operation *> moved;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_FUSION_H
