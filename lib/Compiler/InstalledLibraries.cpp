//===- InstalledLibraries.cpp - The vendor libraries of this machine ------===//

#include "InstalledLibraries.h"

#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Backends/TensorBackend.h"
#include "disc-ral/Support/Programs.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>
#include <sys/auxv.h>

using namespace mlir;
using namespace mlir::disc_ral;

/// Whether the dynamic loader finds all that `handler` links. It only lists the
/// files, since starting a vendor's library is slow.
static bool canLoad(MLIRContext *context, StringRef handler,
                    std::vector<std::string> &dependencies) {
  Dl_info loader;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (!dladdr(reinterpret_cast<void *>(getauxval(AT_BASE)), &loader))
    return true;
  ScopedDiagnosticHandler ignore(context,
                                 [](Diagnostic &) { return success(); });
  FailureOr<std::string> listing =
      runProgram(UnknownLoc::get(context),
                 {loader.dli_fname, "--list", handler}, "list its libraries");
  if (failed(listing))
    return false;
  for (StringRef line : llvm::split(*listing, '\n'))
    if (StringRef file = line.split(" => ").second.rsplit(" (").first;
        file.starts_with("/"))
      dependencies.push_back(file.str());
  return true;
}

std::vector<std::string>
disc_ral::findInstalledLibraries(MLIRContext *context, bool isForCuda,
                                 std::vector<std::string> &dependencies) {
  std::string start = findOwnPrefix() + "/lib/libdisc_ral_";
  std::vector<std::string> names;
  for (const Backend *backend : getBackends())
    for (const VendorLibrary &library :
         backend->getTensorBackend().getLibraries()) {
      std::string handler = start + library.name.str() + ".so";
      // oneDNN is installed with its handler, and NVIDIA's libraries are not.
      if (llvm::sys::fs::exists(handler) &&
          (!isForCuda || library.name == "onednn" ||
           canLoad(context, handler, dependencies)))
        names.push_back(library.name.str());
    }
  return names;
}
