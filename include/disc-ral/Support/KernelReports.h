//===- KernelReports.h - What a CUDA kernel needs of the runtime ----------===//

#ifndef DISC_RAL_SUPPORT_KERNELREPORTS_H
#define DISC_RAL_SUPPORT_KERNELREPORTS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::disc_ral {

/// On a launch of a CUDA kernel: for each of the kernel's prints, an array of
/// its format and its kinds. See `disc_ral_kernel_t::prints`.
constexpr llvm::StringLiteral kPrintsAttr = "disc_ral.prints";
/// On a launch of a CUDA kernel that may recurse: an array<i64> of
/// `disc_ral_kernel_t::stack_bytes` and `frame_bytes`.
constexpr llvm::StringLiteral kStackAttr = "disc_ral.stack";

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_KERNELREPORTS_H
