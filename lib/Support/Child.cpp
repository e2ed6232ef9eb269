//===- Child.cpp - Work that may end its process --------------------------===//

#include "disc-ral/Support/Child.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"

#include <csignal>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::disc_ral;
using llvm::sys::RetryAfterSignal;

namespace {
/// Comes before each text in the pipe. The last text says that it is the last,
/// since another thread's fork may keep the pipe open, and an application that
/// reaps its children may take the exit status.
struct Header {
  enum Kind : uint64_t { Message, Finished, GaveUp } kind;
  uint64_t size;
};

enum class Outcome { Read, Ended, Stuck };

/// The parent's side of one fork.
class Listener {
public:
  Listener(pid_t child, int pipe, int patienceMs)
      : child(child), pipe(pipe), patienceMs(patienceMs) {}

  /// Null if the child was stuck. It is gone afterwards.
  std::optional<ChildResult> listen();

private:
  Outcome receive(void *data, size_t size);
  bool hasEnded() const;
  bool hasAdvanced();

  pid_t child;
  int pipe, patienceMs;
  timespec used = {};
};
} // namespace

static void send(int pipe, Header::Kind kind, StringRef text) {
  Header header{kind, text.size()};
  for (StringRef rest :
       {StringRef(reinterpret_cast<char *>(&header), sizeof(header)), text}) {
    while (!rest.empty()) {
      ssize_t count =
          RetryAfterSignal(-1, write, pipe, rest.data(), rest.size());
      if (count < 0)
        _exit(1);
      rest = rest.drop_front(count);
    }
  }
}

[[noreturn]] static void runAsChild(pid_t parent, int pipe,
                                    function_ref<void(SendToParent)> work) {
  // The parent's handlers would print its stack, and remove its files.
  for (int number = 1; number < NSIG; ++number)
    if (std::signal(number, SIG_DFL) == SIG_IGN)
      std::signal(number, SIG_IGN);
  prctl(PR_SET_DUMPABLE, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(1);
  if (pipe == STDERR_FILENO)
    pipe = dup(pipe);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  std::atexit([] { _exit(1); });

  llvm::remove_fatal_error_handler();
  llvm::install_fatal_error_handler(
      [](void *pipe, const char *reason, bool) {
        send(*static_cast<int *>(pipe), Header::GaveUp, reason);
        _exit(1);
      },
      &pipe);
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler(
      [](void *pipe, const char *, bool) {
        send(*static_cast<int *>(pipe), Header::GaveUp, "it ran out of memory");
        _exit(1);
      },
      &pipe);
  work([&](StringRef text) { send(pipe, Header::Message, text); });
  send(pipe, Header::Finished, "");
  _exit(0);
}

bool Listener::hasEnded() const {
  siginfo_t info = {};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

/// Whether the child has had the CPU since the last call.
bool Listener::hasAdvanced() {
  clockid_t clock;
  timespec before = used;
  return clock_getcpuclockid(child, &clock) != 0 ||
         clock_gettime(clock, &used) != 0 || used.tv_sec != before.tv_sec ||
         used.tv_nsec != before.tv_nsec;
}

Outcome Listener::receive(void *data, size_t size) {
  auto *next = static_cast<char *>(data);
  while (size != 0) {
    bool wasOver = hasEnded();
    pollfd wanted{pipe, POLLIN, 0};
    int ready = poll(&wanted, 1, wasOver ? 0 : patienceMs);
    if (ready == 0 && wasOver)
      return Outcome::Ended;
    if (ready == 0 && !hasAdvanced() && !hasEnded())
      return Outcome::Stuck;
    if (ready <= 0)
      continue;
    ssize_t count = RetryAfterSignal(-1, read, pipe, next, size);
    if (count <= 0)
      return Outcome::Ended;
    next += count;
    size -= count;
  }
  return Outcome::Read;
}

std::optional<ChildResult> Listener::listen() {
  ChildResult result;
  Header header{Header::Message, 0};
  Outcome outcome = Outcome::Read;
  while (header.kind == Header::Message &&
         (outcome = receive(&header, sizeof(header))) == Outcome::Read) {
    std::string text(header.size, '\0');
    if ((outcome = receive(text.data(), text.size())) != Outcome::Read)
      break;
    if (header.kind == Header::Message)
      result.messages.push_back(std::move(text));
    else if (header.kind == Header::GaveUp)
      result.failure = std::move(text);
  }

  if (outcome == Outcome::Stuck)
    kill(child, SIGKILL);
  int status = 0;
  RetryAfterSignal(-1, waitpid, child, &status, 0);
  if (outcome == Outcome::Stuck)
    return std::nullopt;
  if (outcome == Outcome::Ended)
    result.failure = WIFSIGNALED(status) ? std::string("it crashed: ") +
                                               strsignal(WTERMSIG(status))
                                         : "it ended early";
  return result;
}

ChildResult disc_ral::runInChild(function_ref<void(SendToParent)> work) {
  auto cannotStart = [](int error) -> ChildResult {
    return {{}, "no process could be started: " + llvm::sys::StrError(error)};
  };
  // A busy machine also keeps a child still, so each try waits longer.
  for (int patienceMs = 250; patienceMs <= 32000; patienceMs *= 2) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
      return cannotStart(errno);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
      runAsChild(parent, ends[1], work);
    int error = errno;
    close(ends[1]);
    std::optional<ChildResult> result =
        child < 0 ? cannotStart(error)
                  : Listener(child, ends[0], patienceMs).listen();
    close(ends[0]);
    if (result)
      return std::move(*result);
  }
  return {{}, "it made no progress"};
}
