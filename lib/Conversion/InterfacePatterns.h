//===- InterfacePatterns.h - The lowerings that dialects bring ------------===//

#ifndef DISC_RAL_LIB_CONVERSION_INTERFACEPATTERNS_H
#define DISC_RAL_LIB_CONVERSION_INTERFACEPATTERNS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::disc_ral {

/// Adds the type conversions and the patterns of each loaded dialect that
/// implements `ConvertToLLVMPatternInterface`. None of them applies to an op
/// for which `patterns` already has a pattern.
void populateInterfacePatterns(LLVMTypeConverter &converter,
                               RewritePatternSet &patterns);

/// For a pass's dependent dialects: loads those that these patterns create.
void addInterfaceDependencies(DialectRegistry &registry);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_INTERFACEPATTERNS_H
