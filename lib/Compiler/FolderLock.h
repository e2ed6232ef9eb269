//===- FolderLock.h - Makes compilations into one folder take turns -------===//

#ifndef DISC_RAL_LIB_COMPILER_FOLDERLOCK_H
#define DISC_RAL_LIB_COMPILER_FOLDERLOCK_H

#include "llvm/ADT/StringRef.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace mlir::disc_ral {

class FolderLock {
public:
  explicit FolderLock(llvm::StringRef folder)
      : file(open(folder.str().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        held(flock(file, LOCK_EX) == 0) {}
  FolderLock(const FolderLock &) = delete;
  FolderLock &operator=(const FolderLock &) = delete;
  ~FolderLock() { close(file); }

  /// Some file systems cannot lock a folder.
  bool isHeld() const { return held; }

private:
  int file;
  bool held;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_FOLDERLOCK_H
