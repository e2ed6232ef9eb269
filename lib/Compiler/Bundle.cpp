//===- Bundle.cpp - Replacing a bundle's files ----------------------------===//

#include "FolderLock.h"
#include "Steps.h"
#include "disc-ral/Dialect/Ral/Transforms/Weights.h"

#include "disc-ral/Files/BundleFiles.h"
#include "disc-ral/Support/Programs.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <csignal>

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral kStagingPrefix = ".disc-ral-bundle-";

/// Removes what killed compilations left. The caller has the folder's lock.
static void removeLeftovers(StringRef folder) {
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; !error && item != end;
       item.increment(error))
    if (llvm::sys::path::filename(item->path()).starts_with(kStagingPrefix))
      std::ignore = fs::remove_directories(item->path());
}

/// Moves each of `names` from `staging` into `folder`, or out of it if it is
/// not staged. On a failure, puts back what was there.
static LogicalResult replaceFiles(Location loc, const TemporaryFolder &staging,
                                  StringRef folder,
                                  ArrayRef<std::string> names) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  llvm::scope_exit restore(
      [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });

  auto backup = [&](size_t index) { return staging / ("old/" + Twine(index)); };
  auto target = [&](size_t index) {
    return (folder + "/" + names[index]).str();
  };
  // A second name keeps the old file without its path ever being empty. It also
  // makes the renames quick, since none of them frees a file.
  std::ignore = fs::create_directory(staging / "old");
  SmallVector<bool> isNew;
  for (size_t index = 0; index < names.size(); ++index)
    isNew.push_back(fs::create_hard_link(target(index), backup(index)) ==
                    std::errc::no_such_file_or_directory);

  for (auto [index, name] : llvm::enumerate(names)) {
    std::error_code error = fs::exists(staging / name)
                                ? fs::rename(staging / name, target(index))
                                : fs::remove(target(index));
    if (!error)
      continue;
    for (size_t done = 0; done < index; ++done)
      std::ignore = isNew[done] ? fs::remove(target(done))
                                : fs::rename(backup(done), target(done));
    return emitError(loc) << "cannot write '" << target(index)
                          << "': " << error.message();
  }
  return success();
}

static LogicalResult seal(Location loc, StringRef path) {
  auto content = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  std::error_code error = content.getError();
  if (!error)
    error = writeStream(path, fs::OF_Append, [&](raw_ostream &stream) {
      stream << disc_ral_files::makeSeal((*content)->getBuffer());
    });
  if (error)
    return emitError(loc) << "cannot write '" << path
                          << "': " << error.message();
  return success();
}

std::vector<std::string> disc_ral::getBundleFiles(StringRef name) {
  return {getHeaderName(name), (name + ".o").str(),
          ("lib" + name + ".so").str(), getWeightsName(name)};
}

LogicalResult
disc_ral::writeBundle(Location loc, StringRef name, StringRef folder,
                      StringRef header, StringRef object,
                      const WeightsFile &weights,
                      function_ref<LogicalResult(StringRef, StringRef)> link) {
  if (std::error_code error = fs::create_directories(folder))
    return emitError(loc) << "cannot create the folder '" << folder
                          << "': " << error.message();
  FolderLock lock(folder);
  if (lock.isHeld())
    removeLeftovers(folder);

  auto inFolder = [&](StringRef file) { return (folder + "/" + file).str(); };
  std::vector<std::string> names = getBundleFiles(name);
  if (weights.empty())
    names.pop_back();
  for (StringRef file : names)
    if (std::string obstacle = disc_ral_files::findObstacle(inFolder(file));
        !obstacle.empty())
      return emitError(loc, obstacle);
  std::string weightsName = getWeightsName(name);
  for (const std::string &stale : {(name + ".h").str(), weightsName})
    if (!llvm::is_contained(names, stale) &&
        disc_ral_files::isBundleFile(inFolder(stale)))
      names.push_back(stale);

  TemporaryFolder staging;
  if (failed(staging.create(loc, folder, kStagingPrefix)) ||
      failed(writeFile(loc, staging / names[0], header)) ||
      failed(writeFile(loc, staging / names[1], object)) ||
      failed(link(staging / names[1], staging / names[2])) ||
      (!weights.empty() && failed(weights.write(loc, staging / weightsName))))
    return failure();
  for (StringRef file : ArrayRef(names).take_front(3))
    if (failed(seal(loc, staging / file)))
      return failure();
  return replaceFiles(loc, staging, folder, names);
}
