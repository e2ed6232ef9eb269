//===- Lowered.h - Input that is lowered already --------------------------===//

#ifndef DISC_RAL_COMPILER_LOWERED_H
#define DISC_RAL_COMPILER_LOWERED_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

/// Whether `module` defines a descriptor, as the output of `disc-ral-to-llvm`
/// does. `compileBundle` then runs no pass on it, and looks for its weights
/// file beside the file that its location names.
bool isLowered(ModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_LOWERED_H
