//===- InstalledLibraries.cpp - The vendor libraries of this machine ------===//

#include "InstalledLibraries.h"

#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Backends/TensorBackend.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::disc_ral;

/// The executable, or the shared library, that holds the compiler.
static std::string findOwnFile() {
  Dl_info self;
  void *here = reinterpret_cast<void *>(&findOwnFile);
  if (dladdr(here, &self) && StringRef(self.dli_fname).ends_with(".so"))
    return self.dli_fname;
  return llvm::sys::fs::getMainExecutable("", here);
}

std::vector<std::string> disc_ral::findInstalledLibraries() {
  std::string own = findOwnFile();
  std::vector<std::string> names;
  for (const Backend *backend : getBackends())
    for (const VendorLibrary &library :
         backend->getTensorBackend().getLibraries())
      if (llvm::sys::fs::exists(llvm::sys::path::parent_path(own) +
                                "/../lib/libdisc_ral_" + library.name + ".so"))
        names.push_back(library.name.str());
  return names;
}
