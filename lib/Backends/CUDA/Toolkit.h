//===- Toolkit.h - The CUDA toolkit ---------------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_TOOLKIT_H
#define DISC_RAL_LIB_BACKENDS_CUDA_TOOLKIT_H

#include "mlir/IR/Location.h"

#include <optional>
#include <string>

namespace mlir::disc_ral {

struct CudaToolkit {
  std::string root, ptxas, libdevice;

  /// The one `named`, else the one at CUDA_ROOT, CUDA_HOME or CUDA_PATH, else
  /// the one that pip installed beside the wheel, else the one whose `ptxas` is
  /// on the PATH, else /usr/local/cuda.
  static CudaToolkit locate(StringRef named);
  /// What a user should do if it is not there.
  StringRef getRemedy() const;
  /// Reports at `loc` what it lacks.
  LogicalResult check(Location loc) const;

  /// Its own `nvdisasm`, else the one on the PATH.
  std::optional<std::string> findDisassembler() const;

  /// The architectures that both it and LLVM have.
  FailureOr<SmallVector<StringRef>> listArchs(Location loc) const;
  /// Returns LLVM's feature for the newest PTX that both it and LLVM have.
  /// Reports at `loc` if it lacks `arch`.
  FailureOr<std::string> findNewestPtx(Location loc, StringRef arch) const;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_TOOLKIT_H
