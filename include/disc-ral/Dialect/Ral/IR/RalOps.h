//===- RalOps.h - The disc_ral dialect ------------------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_RALOPS_H
#define DISC_RAL_DIALECT_RAL_IR_RALOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::disc_ral {
class Backend;
} // namespace mlir::disc_ral

#include "disc-ral/Dialect/Ral/IR/RalOpsDialect.h.inc"
#include "disc-ral/Dialect/Ral/IR/RalOpsEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOpsAttributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOpsTypes.h.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOps.h.inc"

namespace mlir::disc_ral {

/// The names under which a DeviceAttr, an EntryAttr and a HandlerFlagsAttr
/// stand.
constexpr llvm::StringLiteral kDeviceAttr = "disc_ral.device";
constexpr llvm::StringLiteral kEntryAttr = "disc_ral.entry";
constexpr llvm::StringLiteral kHandlerAttr = "disc_ral.handler";
/// On one device's copy of a function or a `gpu.module`: the original's name.
constexpr llvm::StringLiteral kOriginalAttr = "disc_ral.original";
/// On an argument that was a tensor, of a public function.
constexpr llvm::StringLiteral kExclusiveAttr = "disc_ral.exclusive";
/// On a dispatch: the positions of the arguments that its handler only reads.
/// On an argument with kExclusiveAttr: the tensor was not writable.
constexpr llvm::StringLiteral kReadOnlyAttr = "disc_ral.read_only";
/// On a `gpu.module` with declarations only: its precompiled code.
constexpr llvm::StringLiteral kBlobAttr = "gpu.binary_blob";

/// The device of a dispatch that names none: its operands are on the host.
constexpr llvm::StringLiteral kHostDispatch = "cpu";
/// The device of a dispatch whose operands are where the kernels run.
constexpr llvm::StringLiteral kKernelDispatch = "gpu";

/// Returns the first context argument of `function`'s body, or null.
Value getContextArgument(FunctionOpInterface function);

/// Whether `value` has uses, and all of them are `disc_ral.take` ops.
bool isOnlyTaken(Value value);

/// Whether `dense` is `source` with the identity layout.
bool isDenseForm(Type dense, Type source);

/// The device that a function or a `gpu.module` serves, or null.
DeviceAttr getDevice(Operation *op);
void setDevice(Operation *op, DeviceAttr device);

/// The back end of the `gpu.module` that is or holds `op`, or null.
const Backend *getKernelBackend(Operation *op);

/// The back end called `name`, or null after an error that lists the names.
const Backend *findBackend(MLIRContext *context, StringRef name,
                           function_ref<InFlightDiagnostic()> emitError);

/// Null if `function` is no entry.
EntryAttr getEntry(Operation *function);
void setEntry(Operation *function, EntryAttr entry);

/// The name that `symbol` had in the source.
StringAttr getOriginalName(Operation *symbol);

/// The "module::kernel" that a kernel of `container` had in the source.
std::string getSourceName(Operation *container, StringRef kernel);

/// Whether `op` is a `gpu.binary` or a `gpu.module` with a blob.
bool isPrecompiled(Operation *op);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_RALOPS_H
