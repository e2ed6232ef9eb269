//===- Trace.h - Writes the file of --trace ---------------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_TRACE_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_TRACE_H

#include "Host/Files.h"
#include "disc-run/Debug/Watcher.h"

namespace disc_ral::runner {

/// Streams events in Chrome's JSON format, which Perfetto opens.
class Trace final : public Listener, CrashHook {
public:
  /// `title` names the process.
  Trace(const std::string &path, const std::string &title);

  void after(const Call &call) override;
  /// A slice from `start` until now, around the calls of one run.
  void addRun(const disc_ral_entry_t &entry, int64_t start);
  void commit();
  /// Whether the file could not be written.
  bool hasFailed() const { return file.hasFailed(); }

private:
  void addSlice(std::string_view name, const char *category, int64_t start,
                int64_t duration, const std::string &arguments);
  void onCrash() noexcept override;
  void onInterrupt() noexcept override;

  AtomicFile file;
  /// Whole events that are not yet in the file.
  std::string buffered;
  int64_t origin = getNanoseconds();
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_TRACE_H
