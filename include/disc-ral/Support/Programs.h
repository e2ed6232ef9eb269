//===- Programs.h - The programs that a compilation runs ------------------===//

#ifndef DISC_RAL_SUPPORT_PROGRAMS_H
#define DISC_RAL_SUPPORT_PROGRAMS_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace mlir::disc_ral {

/// Runs `command`, whose first word is a path, and returns what it printed. If
/// it fails, reports at `loc` that it could not `purpose`, with that text.
FailureOr<std::string> runProgram(Location loc, ArrayRef<StringRef> command,
                                  const Twine &purpose);

/// The folder above that of the executable or shared library which holds the
/// compiler. In a wheel, that is the package's folder.
std::string findOwnPrefix();

/// Opens `path`, has `write` fill it, and closes it. Returns the first error.
std::error_code writeStream(StringRef path, llvm::sys::fs::OpenFlags flags,
                            function_ref<void(llvm::raw_fd_ostream &)> write);

/// Writes the file at `path`. Reports at `loc` if that fails.
LogicalResult writeFile(Location loc, StringRef path, StringRef content);
LogicalResult writeFile(Location loc, StringRef path,
                        function_ref<void(llvm::raw_fd_ostream &)> write);

/// A new folder that is removed, with all in it, at the end of a scope.
class TemporaryFolder {
public:
  ~TemporaryFolder();
  /// Creates it in `parent`, or in the system's place for such folders.
  LogicalResult create(Location loc, StringRef parent = "",
                       StringRef start = ".disc-ral-");
  std::string operator/(const Twine &name) const;

private:
  llvm::SmallString<128> path;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_PROGRAMS_H
