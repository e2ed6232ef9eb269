//===- Chips.h - What LLVM knows of a chip --------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_CHIPS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_CHIPS_H

#include "mlir/IR/Location.h"
#include "llvm/IR/DataLayout.h"

namespace mlir::disc_ral {

constexpr llvm::StringLiteral kCudaTriple = "nvptx64-nvidia-cuda";

/// What kernels are compiled for, unless they or the options need another.
constexpr const char *kDefaultArch = "sm_80";

/// The architectures that LLVM has, such as "sm_90a".
SmallVector<StringRef> listCudaArchs();

/// The versions of PTX that LLVM writes, as in 81.
SmallVector<unsigned> listPtxVersions();

/// The newest of the versions that a target's `features` name, or zero. Reports
/// at `loc` a feature that is no such version.
FailureOr<unsigned> parsePtxVersion(Location loc, StringRef features);

/// Reports at `loc` an architecture that LLVM does not know.
LogicalResult checkCudaArch(Location loc, StringRef arch);

/// 90 for "sm_90a".
unsigned getChipNumber(StringRef arch);

/// The most shared memory that a block can have on `arch`.
int64_t getMaxSharedBytes(StringRef arch);

/// The layout in memory, which all chips share.
llvm::DataLayout getCudaDataLayout();

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_CHIPS_H
