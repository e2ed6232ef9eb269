//===- CorePatterns.h - Upstream's lowerings to LLVM ----------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_COREPATTERNS_H
#define DISC_RAL_LIB_CONVERSION_COREPATTERNS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::disc_ral {

/// Adds the patterns that host code and every kind of kernel share: those of
/// func, arith, index, memref, vector, complex and ub.
void populateCorePatterns(const LLVMTypeConverter &converter,
                          RewritePatternSet &patterns,
                          SymbolTableCollection &symbolTables);

/// Lowers the `scf` ops under `roots` to branches.
LogicalResult lowerToBranches(ArrayRef<Operation *> roots);

/// Removes the casts that a conversion left in `root`, and reports the first op
/// that `isLowered` refuses as one that cannot be lowered for `what`.
LogicalResult checkLowered(Operation *root, StringRef what,
                           function_ref<bool(Operation *)> isLowered);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_COREPATTERNS_H
