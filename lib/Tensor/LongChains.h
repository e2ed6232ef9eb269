//===- LongChains.h - Keeps compile time linear in long chains ------------===//

#ifndef DISC_RAL_LIB_TENSOR_LONGCHAINS_H
#define DISC_RAL_LIB_TENSOR_LONGCHAINS_H

#include "Dialects.h"

namespace mlir::disc_ral {

/// A kernel branches for each input of a concatenation, so one of this many is
/// not computed inside another.
constexpr size_t kConcatGroupSize = 8;

/// Makes a tree of each concatenation that has too many inputs for one kernel.
void splitLongConcats(func::FuncOp function);

/// Bufferizes the rest of each long chain of insertions into one tensor. None
/// may add dimensions.
void bufferizeLongInsertions(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_LONGCHAINS_H
