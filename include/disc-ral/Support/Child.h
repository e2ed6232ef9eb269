//===- Child.h - Work that may end its process ----------------------------===//

#ifndef DISC_RAL_SUPPORT_CHILD_H
#define DISC_RAL_SUPPORT_CHILD_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::disc_ral {

struct ChildResult {
  /// What the work sent before it ended.
  std::vector<std::string> messages;
  /// Why it did not finish, such as the text of LLVM's fatal error.
  std::optional<std::string> failure;
};

using SendToParent = function_ref<void(StringRef)>;

/// Runs `work` in a fork of this process, where a fatal error or a crash is
/// silent and harms nothing. It may be run more than once, and must neither
/// sleep nor use other threads: a fork that stands still is taken to be waiting
/// for a lock that another thread held at the fork, and is started again.
ChildResult runInChild(function_ref<void(SendToParent)> work);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_CHILD_H
