//===- EmbedBlobs.cpp - Reads the blobs that are named by their files -----===//

#include "disc-ral/Conversion/EmbedBlobs.h"

#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Dialect/Ral/IR/BlobFiles.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_EMBEDBLOBSPASS
#include "disc-ral/Conversion/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;

namespace {
struct EmbedBlobsPass : disc_ral::impl::EmbedBlobsPassBase<EmbedBlobsPass> {
  void runOnOperation() override {
    if (failed(embedBlobs(getOperation())))
      signalPassFailure();
  }
};
} // namespace

/// The path is not made absolute. So a cache that has it looks at the file that
/// a compilation would read from the current folder.
static std::string findFile(gpu::GPUModuleOp kernels, StringRef name) {
  auto source = dyn_cast<FileLineColRange>(kernels.getLoc());
  if (llvm::sys::path::is_absolute(name) || !source ||
      !fs::is_regular_file(source.getFilename().getValue()))
    return name.str();
  SmallString<128> path(
      llvm::sys::path::parent_path(source.getFilename().getValue()));
  llvm::sys::path::append(path, name);
  return std::string(path);
}

std::vector<std::string> disc_ral::getBlobFiles(ModuleOp module) {
  std::vector<std::string> paths;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (auto name = kernels->getAttrOfType<StringAttr>(kBlobFileAttr))
      paths.push_back(findFile(kernels, name));
  return paths;
}

static LogicalResult embed(gpu::GPUModuleOp kernels, const std::string &path) {
  auto fail = [&](const Twine &reason) {
    return emitError(kernels.getLoc())
           << "cannot read the blob '" << path << "': " << reason;
  };
  // A pipe or a device might never end.
  if (fs::exists(path) && !fs::is_regular_file(path))
    return fail("it is not a regular file");
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false,
                                          /*IsVolatile=*/true);
  if (!file)
    return fail(file.getError().message());
  StringRef content = (*file)->getBuffer();
  if (content.empty())
    return fail("it is empty");
  kernels->removeAttr(kBlobFileAttr);
  kernels->setAttr(kBlobAttr, StringAttr::get(kernels.getContext(), content));
  return success();
}

LogicalResult disc_ral::embedBlobs(ModuleOp module) {
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (auto name = kernels->getAttrOfType<StringAttr>(kBlobFileAttr);
        name && failed(embed(kernels, findFile(kernels, name))))
      return failure();
  return success();
}
