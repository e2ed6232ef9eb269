//===- RalOps.h - The disc_ral dialect ------------------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_RALOPS_H
#define DISC_RAL_DIALECT_RAL_IR_RALOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "disc-ral/Dialect/Ral/IR/RalDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalTypes.h.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOps.h.inc"

namespace mlir::disc_ral {

// The attributes by which the passes inform each other.

/// On a function: the name under which it is an entry.
constexpr llvm::StringLiteral kEntryAttr = "disc_ral.entry";
/// On an entry: its inputs and results as a function type, `none` for a gap.
constexpr llvm::StringLiteral kSignatureAttr = "disc_ral.signature";
/// On an entry: the DISC_RAL_ACCESS bits of each input.
constexpr llvm::StringLiteral kAccessAttr = "disc_ral.access";
/// On an argument that was a tensor, of a function that also takes memrefs.
constexpr llvm::StringLiteral kExclusiveAttr = "disc_ral.exclusive";
/// On a function or `gpu.module`: "cpu" or "cuda", the device it serves.
constexpr llvm::StringLiteral kDeviceAttr = "disc_ral.device";
/// On an allocation or `memref.get_global`: "device" or "managed". On a
/// `memref.copy`: "device" if the copy belongs on the stream.
constexpr llvm::StringLiteral kMemoryAttr = "disc_ral.memory";
/// On a launch of a kernel that we compile: its "module::kernel" in the source.
constexpr llvm::StringLiteral kKernelNameAttr = "disc_ral.kernel_name";
/// On a launch of a kernel that we compiled for CUDA: the kernel's location.
constexpr llvm::StringLiteral kKernelLocAttr = "disc_ral.kernel_loc";
/// On a launch of a CUDA kernel: a location for each of the kernel's
/// assertions, named by its message.
constexpr llvm::StringLiteral kAssertionsAttr = "disc_ral.assertions";
/// On a kernel's declaration: a dictionary with the names of its `plan` and
/// `run` functions in the host module, and the `block` size that they require.
constexpr llvm::StringLiteral kCpuKernelAttr = "disc_ral.cpu_kernel";
/// On a dispatch whose handler is linked in: its DISC_RAL_IMPORT flags.
constexpr llvm::StringLiteral kLinkedAttr = "disc_ral.linked";
/// On a `memref.global` whose value is in the weights file: an array<i64> of
/// its offset and its bytes.
constexpr llvm::StringLiteral kWeightAttr = "disc_ral.weight";
/// On the module: a dictionary with the weights file's name as `file`, and its
/// bytes and its digest's two words as `header`, an array<i64>.
constexpr llvm::StringLiteral kWeightsAttr = "disc_ral.weights";
/// On a `gpu.module` with declarations only: its precompiled code.
constexpr llvm::StringLiteral kBlobAttr = "gpu.binary_blob";

constexpr llvm::StringLiteral kCpuDevice = "cpu";
constexpr llvm::StringLiteral kCudaDevice = "cuda";
constexpr llvm::StringLiteral kDeviceMemory = "device";
constexpr llvm::StringLiteral kManagedMemory = "managed";

/// Returns the first context argument of `function`'s body, or null.
Value getContextArgument(FunctionOpInterface function);

/// Returns the value of `op`'s kDeviceAttr, or the empty string.
StringRef getAssignedDevice(Operation *op);

/// Whether `op` is a `gpu.binary` or a `gpu.module` with a blob.
bool isPrecompiled(Operation *op);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_RALOPS_H
