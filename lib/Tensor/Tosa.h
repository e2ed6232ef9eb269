//===- Tosa.h - From TOSA to linalg ---------------------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_TOSA_H
#define DISC_RAL_LIB_TENSOR_TOSA_H

#include "Dialects.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::disc_ral {

/// Lowers the TOSA ops of `function`, if it has any. `run` runs passes on it.
LogicalResult lowerTosa(func::FuncOp function,
                        function_ref<LogicalResult(OpPassManager &)> run);

/// Lowers `op` if upstream would pad its weights with zeros, which make NaNs of
/// infinite inputs.
LogicalResult lowerTransposedConvolution(tosa::TransposeConv2DOp op,
                                         PatternRewriter &rewriter);

/// Makes a `disc_ral.scatter`, where upstream makes loops in host code.
LogicalResult lowerScatter(tosa::ScatterOp op, PatternRewriter &rewriter);

/// Adds our lowerings of the ops that upstream's get wrong.
void populateOwnTosaPatterns(RewritePatternSet &patterns);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_TOSA_H
