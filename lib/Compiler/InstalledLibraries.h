//===- InstalledLibraries.h - The vendor libraries of this machine --------===//

#ifndef DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H
#define DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H

#include "mlir/IR/MLIRContext.h"

#include <string>
#include <vector>

namespace mlir::disc_ral {

/// The names of the back ends' libraries whose handlers are where the runtime
/// beside this compiler will look. If `isForCuda`, NVIDIA's libraries must be
/// there too, and are added to `dependencies`.
std::vector<std::string>
findInstalledLibraries(MLIRContext *context, bool isForCuda,
                       std::vector<std::string> &dependencies);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H
