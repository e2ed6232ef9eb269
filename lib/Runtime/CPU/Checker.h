//===- Checker.h - Runs a kernel that has checks ----------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CPU_CHECKER_H
#define DISC_RAL_RUNTIME_CPU_CHECKER_H

#include "CPU/RaceDetector.h"
#include "Core/Error.h"
#include "Core/Input.h"
#include "disc-ral-c/checked.h"

#include <csetjmp>

namespace disc_ral::runtime {

/// The `checks` of one launch, whose blocks it runs one at a time.
class Checker : public disc_ral_cpu_checks_t {
public:
  /// `inputs` are the execution's, or null.
  Checker(const Launch &launch, const std::vector<Input> *inputs, void *scratch,
          int64_t scratchBytes);

  /// Throws the block's first fault. `running.checks` must be this.
  void runBlock(const disc_ral_cpu_launch_t &running, int64_t index);

private:
  /// Runs `body` for a kernel. If it throws, goes straight back to `runBlock`:
  /// the kernel must not go on, and its frames have nothing to release.
  template <typename Body>
  static void serve(const disc_ral_cpu_launch_t *running, Body body);

  static void onFault(const disc_ral_cpu_launch_t *running, int32_t thread,
                      const char *location, const char *format, ...);
  static void onAccess(const disc_ral_cpu_launch_t *running, int32_t thread,
                       const char *location, int32_t kind, uint64_t address,
                       uint64_t bytes, const void *value);
  static void onArrive(const disc_ral_cpu_launch_t *running, int32_t thread,
                       const char *location);
  static void onLeave(const disc_ral_cpu_launch_t *running, int32_t thread,
                      const char *location);
  static void onProceed(const disc_ral_cpu_launch_t *running, int32_t thread,
                        const char *location);

  [[noreturn]] void report(int32_t thread, const char *location,
                           const std::string &text) const;
  /// Reports `thread` if it missed a barrier, and is now at `what`.
  void requirePresent(int32_t thread, const char *location,
                      const char *what) const;

  const Launch &launch;
  void *scratch;
  uint64_t scratchBytes;
  std::vector<disc_ral_bounds_t> buffers;
  RaceDetector races;

  struct Barrier {
    const char *location;
    uint32_t arrived;
  };
  struct Thread {
    /// How many barriers it has arrived at.
    uint64_t arrivals = 0;
    /// The first one that it missed.
    std::optional<Barrier> missed;
  };
  int64_t block = 0;
  std::vector<Thread> threads;
  /// How many barriers the block has passed, and who waits at the next.
  uint64_t passed = 0;
  uint32_t waiting = 0;

  std::optional<Error> error;
  std::jmp_buf exit;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CPU_CHECKER_H
