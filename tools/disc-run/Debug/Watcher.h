//===- Watcher.h - Runs an entry and tells listeners its calls --*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_WATCHER_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_WATCHER_H

#include "Host/Captures/Call.h"
#include "disc-ral/Runtime/Runtime.h"
#include "disc-run/Signals.h"
#include "disc-run/Tool.h"

#include <exception>
#include <vector>

namespace disc_ral::runner {

/// What a listener throws ends the run, and comes out of `Watcher::run`.
class Listener {
public:
  virtual ~Listener() = default;
  virtual void before(const Call &call) {}
  virtual void after(const Call &call) {}
};

/// Observes `execution` while it lives.
class Watcher : CrashHook {
public:
  /// `role` follows the call's name in the report of a crash.
  Watcher(Execution &execution, std::vector<Listener *> listeners,
          const char *role = "");
  ~Watcher() override;

  /// Returns the number of launches and dispatches.
  int64_t run(uint32_t entry, const std::vector<disc_ral_value_t> &inputs);

private:
  template <bool IsBefore>
  static int32_t relay(void *self, disc_ral_execution_t *execution,
                       const disc_ral_event_t *event);
  void onCrash() noexcept override;

  Execution &execution;
  std::vector<Listener *> listeners;
  const char *role;
  int64_t numCalls = 0;
  /// The launch or dispatch that is under way.
  const disc_ral_event_t *current = nullptr;
  std::exception_ptr thrown;
};

/// By the clock of an event's `start_ns`.
int64_t getNanoseconds();

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_WATCHER_H
