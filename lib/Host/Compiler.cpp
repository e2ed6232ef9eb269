//===- Compiler.cpp - Runs disc-compile -----------------------------------===//

#include "Host/Compiler.h"
#include "Core/Error.h"
#include "Host/Files.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

/// Files stand in for pipes, which could fill up.
static pid_t startProgram(std::vector<std::string> command,
                          const std::string &input, const std::string &log,
                          bool showsProgress) {
  constexpr int kTerminal = 3;
  if (showsProgress)
    command.push_back(concat("--progress-fd=", kTerminal));
  std::vector<char *> argv;
  argv.reserve(command.size() + 1);
  for (std::string &argument : command)
    argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (showsProgress)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, kTerminal);
  if (!input.empty())
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(),
                                     O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // The compiler waits for a linker, which it cannot if SIGCHLD is ignored.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  int reason =
      posix_spawn(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (reason)
    throwError(DISC_RAL_ERROR_NOT_FOUND, "cannot run '", command[0],
               "': ", std::strerror(reason),
               "; without it, only a bundle's .so can be run");
  return child;
}

/// Returns the wait status, or nothing in a process that ignores SIGCHLD or
/// reaps its children elsewhere.
static std::optional<int> waitFor(pid_t child,
                                  const std::function<bool()> &shouldStop) {
  int status = 0;
  bool stopped = false;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR)
      return std::nullopt;
    if (!stopped && shouldStop && shouldStop())
      stopped = kill(child, SIGKILL) == 0;
  }
  return status;
}

static std::vector<std::string> splitLines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    size_t end = std::min(text.find('\n'), text.size());
    if (end > 0)
      lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

Compilation disc_ral::host::compile(const CompileRequest &request,
                                    const std::string &folder) {
  std::string input, log = folder + "/log", deps = folder + "/deps",
                     json = folder + "/diagnostics", output = folder + "/out";
  std::string file = request.file;
  if (file == "-") {
    input = folder + "/source";
    AtomicFile(input, {request.source}).commit();
  } else if (file[0] == '-' || file[0] == '@') {
    file.insert(0, "./");
  }
  std::vector<std::string> command = {request.compiler, file, "-o=" + output,
                                      "--name=" + request.name,
                                      "--report-dir=" + folder};
  command.insert(command.end(), request.flags.begin(), request.flags.end());

  pid_t child = startProgram(command, input, log,
                             request.showsProgress && isatty(STDERR_FILENO));
  std::optional<int> waited = waitFor(child, request.shouldStop);
  // The list of dependencies is the last thing that a compilation writes.
  int status =
      waited.value_or(W_EXITCODE(access(deps.c_str(), F_OK) == 0 ? 0 : 1, 0));
  Compilation compilation;
  compilation.diagnostics = tryReadFile(log).value_or("");
  compilation.diagnosticsJson = tryReadFile(json).value_or("");
  if (WIFSIGNALED(status))
    throwError(DISC_RAL_ERROR_FAILED, "disc-compile was ended by signal ",
               WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")\n",
               compilation.diagnostics);
  if (WEXITSTATUS(status) != 0) {
    if (compilation.diagnostics.empty())
      throwError(DISC_RAL_ERROR_FAILED, "disc-compile failed with status ",
                 WEXITSTATUS(status));
    return compilation;
  }
  compilation.bundle = concat(output, "/lib", request.name, ".so");
  if (access(compilation.bundle.c_str(), F_OK) != 0)
    throwError(DISC_RAL_ERROR_FAILED, "disc-compile wrote no bundle\n",
               compilation.diagnostics);
  compilation.dependencies = splitLines(tryReadFile(deps).value_or(""));
  for (const std::string &scratch : {input, log, deps, json})
    unlink(scratch.c_str());
  return compilation;
}
