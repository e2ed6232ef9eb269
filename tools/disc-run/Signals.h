//===- Signals.h - Keeps disc-run's exit status 0 or 1 ----------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_SIGNALS_H
#define DISC_RAL_TOOLS_DISC_RUN_SIGNALS_H

#include <initializer_list>
#include <memory>
#include <string_view>

namespace disc_ral::runner {

/// Makes a closed, broken or full output an error that a write returns, and a
/// fault in the program a message and exit status 1.
void prepareProcess();

/// While it lives, a stack overflow on this thread is such a fault too.
class SignalStack {
public:
  SignalStack();
  ~SignalStack();

private:
  std::unique_ptr<char[]> memory;
};

/// While it lives, it is called after a fault's message. Only one thread at a
/// time may make or destroy one.
class CrashHook {
public:
  CrashHook();
  CrashHook(const CrashHook &) = delete;
  CrashHook &operator=(const CrashHook &) = delete;
  virtual ~CrashHook();

  static void callAll() noexcept;
  /// From now on, a signal that asks the process to end calls `onInterrupt`
  /// first.
  static void catchInterrupts();

private:
  /// These run in a signal handler, the second at any point of any thread.
  virtual void onCrash() noexcept = 0;
  virtual void onInterrupt() noexcept {}

  static inline CrashHook *first = nullptr;
  CrashHook *next;
};

/// Writes to standard error from a signal handler.
void writeInCrash(std::initializer_list<std::string_view> pieces) noexcept;

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_SIGNALS_H
