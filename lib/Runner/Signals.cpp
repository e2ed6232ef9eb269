//===- Signals.cpp - Keeps disc-run's exit status 0 or 1 ------------------===//

#include "Runner/Signals.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <initializer_list>
#include <unistd.h>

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

static void onFault(int signal) {
  for (const char *text :
       {"disc-run: error: the program crashed: ", describeFault(signal)})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0)
      break;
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

  static char spareStack[1 << 16];
  stack_t stack = {};
  stack.ss_sp = spareStack;
  stack.ss_size = sizeof(spareStack);
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = onFault;
  action.sa_flags = SA_ONSTACK;
  for (int fault : {SIGFPE, SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP})
    sigaction(fault, &action, nullptr);
}
