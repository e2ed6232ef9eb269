//===- SharedTiles.h - What a GPU's products need of their operands -------===//

#ifndef DISC_RAL_LIB_TENSOR_SHAREDTILES_H
#define DISC_RAL_LIB_TENSOR_SHAREDTILES_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// With no more rows, a product reads its other operand once, without tiles.
constexpr int64_t kFewRows = 4;

/// The op that makes `node`, if that pads with zeros.
tensor::PadOp findZeroPad(Graph &graph, const Node &node);

/// What must be stored for a kernel to read the operand of `use`: that itself,
/// or what lies under its pad or its reshape.
OpOperand *findBufferedUse(Graph &graph, OpOperand *use);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_SHAREDTILES_H
