//===- Reference.h - What --compare compares with ---------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_REFERENCE_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_REFERENCE_H

#include "Host/Captures/Record.h"
#include "disc-run/Program.h"

#include <memory>

namespace disc_ral::runner {

/// A capture, or a second run that keeps in step with the first.
class Reference {
public:
  /// Opens what `options.compare` names. `entry` has the run's inputs.
  static std::unique_ptr<Reference>
  open(const Program &program, const Options &options, const Record &entry);
  virtual ~Reference() = default;

  /// Whether it may have the call at `position`.
  virtual bool covers(int64_t position) const { return true; }
  /// Its next chosen call, which should be at `position`; nothing if it ended.
  virtual std::optional<Record> take(int64_t position) = 0;

  struct Ending {
    /// Why it stopped early, or empty.
    std::string failure;
    /// How many calls it made. Unless `isExact`, it may have made more.
    int64_t numCalls = 0;
    bool isExact = false;
    std::optional<Record> entry;
  };
  /// Skips the calls that are left.
  virtual Ending finish() = 0;

  /// For messages, such as "a.mlir --device cpu -O0".
  std::string description;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_REFERENCE_H
