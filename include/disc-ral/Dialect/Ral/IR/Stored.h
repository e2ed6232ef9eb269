//===- Stored.h - IR that a release has stored ----------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_STORED_H
#define DISC_RAL_DIALECT_RAL_IR_STORED_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

// Bytecode from the middle of the first releases' pipeline has its decisions in
// attributes of builtin types. It has no version, so no hook of the reader can
// convert it.

namespace mlir::disc_ral {

/// Verifies `attr` if it is one of those.
std::optional<LogicalResult> verifyStoredAttribute(Operation *op,
                                                   NamedAttribute attr);

/// Null unless `op` has them in that form.
DeviceAttr getStoredDevice(Operation *op);
EntryAttr getStoredEntry(Operation *op);

/// Converts the rest, for the injection of contexts and the lowering.
LogicalResult convertStoredAttributes(ModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_STORED_H
