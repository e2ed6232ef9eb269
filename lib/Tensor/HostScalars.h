//===- HostScalars.h - Keeps f64 scalars out of kernels -------------------===//

#ifndef DISC_RAL_LIB_TENSOR_HOSTSCALARS_H
#define DISC_RAL_LIB_TENSOR_HOSTSCALARS_H

#include "Dialects.h"

namespace mlir::disc_ral {

/// Importers hold each real number as an f64, and convert it in the body of the
/// op that uses it. This moves that work to the host, where it is done once.
void populateHostScalarPatterns(RewritePatternSet &patterns);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_HOSTSCALARS_H
