//===- Passes.h - The back ends, and the choice among them ----------------===//

#ifndef DISC_RAL_BACKENDS_PASSES_H
#define DISC_RAL_BACKENDS_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Backends/Passes.h.inc"

/// Every device that can be compiled for. The first is the default.
ArrayRef<const Backend *> getBackends();

/// Gives them to the dialect when it is loaded.
void registerBackends(DialectRegistry &registry);

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_PASSES_H
