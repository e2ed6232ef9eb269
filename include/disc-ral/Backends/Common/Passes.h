//===- Passes.h - Passes that all back ends use ---------------------------===//

#ifndef DISC_RAL_BACKENDS_COMMON_PASSES_H
#define DISC_RAL_BACKENDS_COMMON_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Backends/Common/Passes.h.inc"

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_COMMON_PASSES_H
