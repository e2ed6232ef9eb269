//===- StructuredOps.h - The parts of disc-lower-structured-ops -----------===//

#ifndef DISC_RAL_LIB_TENSOR_STRUCTUREDOPS_H
#define DISC_RAL_LIB_TENSOR_STRUCTUREDOPS_H

#include "Dialects.h"

namespace mlir::disc_ral {

/// Adds the patterns that compute `complex` ops on their real parts.
void populateComplexPatterns(RewritePatternSet &patterns);

/// Rewrites each loop whose last step could wrap its counter around, so that it
/// would be below the upper bound again.
void keepCountersInRange(Operation *root);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_STRUCTUREDOPS_H
