//===- Passes.h - The pass that lowers tensors ----------------------------===//

#ifndef DISC_RAL_CONVERSION_LINALGTORAL_PASSES_H
#define DISC_RAL_CONVERSION_LINALGTORAL_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Conversion/LinalgToRal/Passes.h.inc"

} // namespace mlir::disc_ral

#endif // DISC_RAL_CONVERSION_LINALGTORAL_PASSES_H
