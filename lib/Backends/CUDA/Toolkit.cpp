//===- Toolkit.cpp - The CUDA toolkit -------------------------------------===//

#include "Toolkit.h"

#include "Chips.h"
#include "disc-ral/Support/Programs.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;

/// Where pip puts NVIDIA's packages, or empty if the compiler is not a wheel's.
static std::string findPipRoot() {
  std::string package = findOwnPrefix();
  if (!fs::exists(package + "/__init__.py"))
    return "";
  return (llvm::sys::path::parent_path(package) + "/nvidia/cu13").str();
}

static std::string findCudaRoot() {
  for (StringRef variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
    if (auto root = llvm::sys::Process::GetEnv(variable);
        root && !root->empty())
      return *root;
  std::string pip = findPipRoot(), usual = "/usr/local/cuda";
  if (!pip.empty() && fs::exists(pip + "/bin/ptxas"))
    return pip;
  SmallString<128> ptxas;
  llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName("ptxas");
  if (found && !fs::real_path(*found, ptxas))
    return llvm::sys::path::parent_path(llvm::sys::path::parent_path(ptxas))
        .str();
  // The cache watches the place where the toolkit is missed.
  return pip.empty() || fs::exists(usual + "/bin/ptxas") ? usual : pip;
}

CudaToolkit CudaToolkit::locate(StringRef named) {
  std::string root = named.empty() ? findCudaRoot() : named.str();
  return {root, root + "/bin/ptxas", root + "/nvvm/libdevice/libdevice.10.bc"};
}

std::optional<std::string> CudaToolkit::findDisassembler() const {
  if (std::string own = root + "/bin/nvdisasm"; fs::can_execute(own))
    return own;
  if (llvm::ErrorOr<std::string> found =
          llvm::sys::findProgramByName("nvdisasm"))
    return *found;
  return std::nullopt;
}

StringRef CudaToolkit::getRemedy() const {
  return root == findPipRoot() ? "install the package's extra 'cuda', or set "
                                 "CUDA_ROOT to a toolkit's folder"
                               : "install it, or set CUDA_ROOT to its folder";
}

LogicalResult CudaToolkit::check(Location loc) const {
  for (const std::string &file : {ptxas, libdevice})
    if (!fs::exists(file))
      return emitError(loc)
             << "compiling kernels for CUDA needs the CUDA toolkit, but there "
                "is no '"
             << file << "'; " << getRemedy();
  return success();
}

FailureOr<SmallVector<StringRef>> CudaToolkit::listArchs(Location loc) const {
  FailureOr<std::string> help =
      runProgram(loc, {ptxas, "--help"}, "list its architectures");
  if (failed(help))
    return failure();
  SmallVector<StringRef> archs = listCudaArchs();
  llvm::erase_if(archs, [&](StringRef arch) {
    return !StringRef(*help).contains(("'" + arch + "'").str());
  });
  return archs;
}

FailureOr<std::string> CudaToolkit::findNewestPtx(Location loc,
                                                  StringRef arch) const {
  if (failed(check(loc)))
    return failure();
  FailureOr<std::string> listed =
      runProgram(loc, {ptxas, "--list-version"}, "list its PTX versions");
  if (failed(listed))
    return failure();
  SmallVector<unsigned> known = listPtxVersions();
  unsigned newest = 0;
  for (StringRef line : llvm::split(*listed, '\n')) {
    unsigned version = 0;
    auto [major, minor] = line.trim().split('.');
    if (llvm::to_integer((major + minor).str(), version, 10) &&
        llvm::is_contained(known, version))
      newest = std::max(newest, version);
  }

  // LLVM aborts on a chip that is newer than the PTX version.
  FailureOr<SmallVector<StringRef>> archs = listArchs(loc);
  if (failed(archs))
    return failure();
  if (newest == 0 || !llvm::is_contained(*archs, arch))
    return emitError(loc) << "'" << ptxas << "' reads PTX up to " << newest / 10
                          << "." << newest % 10 << ", and does not have "
                          << arch;
  return "+ptx" + std::to_string(newest);
}
