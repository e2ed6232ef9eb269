//===- CopiedBuffers.h - Allocations that are copied to an input ----------===//

#ifndef DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_COPIEDBUFFERS_H
#define DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_COPIEDBUFFERS_H

#include "Origins.h"
#include "disc-ral/Analysis/Transfers.h"

namespace mlir::disc_ral {

/// A copy to a whole input, whose source could be that input itself, provided
/// that the caller passes no other input that overlaps it.
struct CopiedBuffer {
  Operation *copy;
  int64_t input;
  Origin source;
};

/// Those in `entry`, which has the `transfers`, and in what it calls itself.
SmallVector<CopiedBuffer> findCopiedBuffers(func::FuncOp entry,
                                            ArrayRef<Transfer> transfers,
                                            OriginFinder &origins,
                                            SymbolTableCollection &symbols);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_COPIEDBUFFERS_H
