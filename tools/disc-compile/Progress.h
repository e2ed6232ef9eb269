//===- Progress.h - What a long compilation is doing ----------------------===//

#ifndef DISC_RAL_TOOLS_DISC_COMPILE_PROGRESS_H
#define DISC_RAL_TOOLS_DISC_COMPILE_PROGRESS_H

#include "llvm/ADT/StringRef.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace mlir::disc_ral {

/// After a second, keeps one line of a terminal saying the step and the time.
class Progress {
public:
  /// Does nothing unless `descriptor` is a terminal's.
  explicit Progress(int descriptor);
  ~Progress() { stop(); }

  void setStep(llvm::StringRef name);
  /// Clears the line, for good.
  void stop();

private:
  void run();

  int descriptor;
  std::mutex mutex;
  std::condition_variable stopped;
  bool isStopped = false;
  std::string step;
  std::thread ticker;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_TOOLS_DISC_COMPILE_PROGRESS_H
