//===- InstalledLibraries.h - The vendor libraries of this machine --------===//

#ifndef DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H
#define DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H

#include <string>
#include <vector>

namespace mlir::disc_ral {

/// The names of the back ends' libraries whose handlers are where the runtime
/// beside this compiler will look.
std::vector<std::string> findInstalledLibraries();

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_INSTALLEDLIBRARIES_H
