//===- Passes.h - The passes on tensors -----------------------------------===//

#ifndef DISC_RAL_TENSOR_PASSES_H
#define DISC_RAL_TENSOR_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Tensor/Passes.h.inc"

} // namespace mlir::disc_ral

#endif // DISC_RAL_TENSOR_PASSES_H
