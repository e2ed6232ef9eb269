//===- Interrupts.cpp - Lets Ctrl-C stop a call between launches ----------===//

#include "Core/Execution.h"
#include "Module.h"

#include <ctime>
#include <sys/syscall.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::python;

/// The milliseconds between checks, and the launches between looks at the
/// clock.
static constexpr int64_t minPause = 50;
static constexpr uint64_t stride = 8;

static int64_t getMilliseconds() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return int64_t(time.tv_sec) * 1000 + time.tv_nsec / 1'000'000;
}

static void runSignalHandlers() {
  // Python runs them on its main thread alone.
  if (!Call::current || syscall(SYS_gettid) != getpid())
    return;
  InPython inPython;
  if (PyErr_CheckSignals() == 0)
    return;
  Call::current->exception = std::make_unique<nb::python_error>();
  runtime::throwError(DISC_RAL_ERROR_FAILED, "a signal's handler raised");
}

void python::watchForSignals(disc_ral_execution_t *execution) {
  runtime::Execution::from(execution).setPoll(
      [last = int64_t(0), due = int64_t(0)]() mutable {
        int64_t now = getMilliseconds();
        // Launches that are quicker than the clock need not each read it.
        if (std::exchange(last, now) == now)
          return stride;
        if (now >= due) {
          runSignalHandlers();
          // Waiting for a busy GIL takes at most a hundredth of the time.
          int64_t waited = getMilliseconds() - now;
          due = now + std::clamp(100 * waited, minPause, 20 * minPause);
        }
        return uint64_t(1);
      });
}
