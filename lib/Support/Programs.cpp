//===- Programs.cpp - The programs that a compilation runs ----------------===//

#include "disc-ral/Support/Programs.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;

FailureOr<std::string> disc_ral::runProgram(Location loc,
                                            ArrayRef<StringRef> command,
                                            const Twine &purpose) {
  TemporaryFolder folder;
  if (failed(folder.create(loc)))
    return failure();
  std::string log = folder / "output", problem;
  std::optional<StringRef> redirects[] = {"", log, log};
  int status = llvm::sys::ExecuteAndWait(command[0], command, std::nullopt,
                                         redirects, 0, 0, &problem);
  if (auto output = llvm::MemoryBuffer::getFile(log))
    problem += (*output)->getBuffer().rtrim();
  if (status == 0)
    return problem;
  return emitError(loc) << "'" << command[0] << "' could not " << purpose
                        << ": " << problem;
}

std::string disc_ral::findOwnPrefix() {
  Dl_info self;
  void *here = reinterpret_cast<void *>(&findOwnPrefix);
  bool isLibrary =
      dladdr(here, &self) && StringRef(self.dli_fname).ends_with(".so");
  SmallString<128> file;
  if (!isLibrary || fs::real_path(self.dli_fname, file))
    file = fs::getMainExecutable("", here);
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(file)).str();
}

LogicalResult disc_ral::writeFile(Location loc, StringRef path,
                                  StringRef content) {
  return writeFile(loc, path,
                   [&](llvm::raw_fd_ostream &stream) { stream << content; });
}

std::error_code
disc_ral::writeStream(StringRef path, fs::OpenFlags flags,
                      function_ref<void(llvm::raw_fd_ostream &)> write) {
  std::error_code error;
  llvm::raw_fd_ostream stream(path, error, flags);
  if (error)
    return error;
  write(stream);
  stream.close();
  error = stream.error();
  stream.clear_error();
  return error;
}

LogicalResult
disc_ral::writeFile(Location loc, StringRef path,
                    function_ref<void(llvm::raw_fd_ostream &)> write) {
  if (std::error_code error = writeStream(path, fs::OF_None, write))
    return emitError(loc) << "cannot write '" << path
                          << "': " << error.message();
  return success();
}

TemporaryFolder::~TemporaryFolder() {
  if (!path.empty())
    std::ignore = fs::remove_directories(path);
}

LogicalResult TemporaryFolder::create(Location loc, StringRef parent,
                                      StringRef start) {
  SmallString<128> prefix(parent);
  if (parent.empty())
    llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, prefix);
  std::string where(prefix);
  std::error_code error = fs::make_absolute(prefix);
  // LLVM's own function would replace each '%' in the parent's path.
  for (bool taken = !error; taken; taken = error == std::errc::file_exists) {
    path = prefix;
    llvm::sys::path::append(
        path, start + Twine(llvm::sys::Process::GetRandomNumber()));
    error = fs::create_directory(path, /*IgnoreExisting=*/false, fs::owner_all);
  }
  if (!error)
    return success();
  path.clear();
  return emitError(loc) << "cannot write in '" << where
                        << "': " << error.message();
}

std::string TemporaryFolder::operator/(const Twine &name) const {
  return (path + "/" + name).str();
}
