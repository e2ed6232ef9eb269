//===- Signals.cpp - Keeps disc-run's exit status 0 or 1 ------------------===//

#include "disc-run/Signals.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>
#include <utility>

using namespace disc_ral::runner;

static constexpr size_t stackBytes = 1 << 16;

static const char *describeFault(int signal) {
  switch (signal) {
  case SIGFPE:
    return "an integer division by zero or overflow (SIGFPE)\n";
  case SIGSEGV:
    return "an access out of bounds, or a stack overflow (SIGSEGV)\n";
  case SIGBUS:
    return "an invalid memory access (SIGBUS)\n";
  case SIGABRT:
    return "it aborted (SIGABRT)\n";
  default:
    return "an illegal instruction or a trap\n";
  }
}

void disc_ral::runner::writeInCrash(
    std::initializer_list<std::string_view> pieces) noexcept {
  for (std::string_view piece : pieces)
    if (write(STDERR_FILENO, piece.data(), piece.size()) < 0)
      break;
}

CrashHook::CrashHook() : next(std::exchange(first, this)) {}

CrashHook::~CrashHook() {
  CrashHook **link = &first;
  while (*link != this)
    link = &(*link)->next;
  *link = next;
}

void CrashHook::callAll() noexcept {
  for (CrashHook *hook = first; hook; hook = hook->next)
    hook->onCrash();
}

void CrashHook::catchInterrupts() {
  struct sigaction action = {}, previous;
  action.sa_flags = SA_RESETHAND;
  sigfillset(&action.sa_mask);
  action.sa_handler = [](int signal) {
    for (CrashHook *hook = first; hook; hook = hook->next)
      hook->onInterrupt();
    std::raise(signal);
  };
  for (int signal : {SIGINT, SIGTERM, SIGHUP})
    if (sigaction(signal, nullptr, &previous) == 0 &&
        previous.sa_handler == SIG_DFL)
      sigaction(signal, &action, nullptr);
}

static void useStack(char *memory) {
  stack_t stack = {};
  stack.ss_sp = memory;
  stack.ss_size = stackBytes;
  stack.ss_flags = memory ? 0 : SS_DISABLE;
  sigaltstack(&stack, nullptr);
}

SignalStack::SignalStack() : memory(new char[stackBytes]) {
  useStack(memory.get());
}

SignalStack::~SignalStack() { useStack(nullptr); }

static void onFault(int signal) {
  // Several of a kernel's threads may fault at once, and one reports.
  static std::atomic_flag isReported = ATOMIC_FLAG_INIT;
  while (isReported.test_and_set())
    pause();
  writeInCrash(
      {"disc-run: error: the program crashed: ", describeFault(signal)});
  CrashHook::callAll();
  // What it printed is the best clue. Another fault here ends the process.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(1);
}

void disc_ral::runner::prepareProcess() {
  // Otherwise the next file opened would take a closed stream's number. The
  // placeholder faces the wrong way, so that using the stream still fails.
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0 && errno == EBADF)
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Inherited as ignored, it would hide the compiler's exit status.
  std::signal(SIGCHLD, SIG_DFL);

  static char spareStack[stackBytes];
  useStack(spareStack);
  struct sigaction action = {};
  action.sa_handler = onFault;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (int fault : {SIGFPE, SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP})
    sigaction(fault, &action, nullptr);
}
