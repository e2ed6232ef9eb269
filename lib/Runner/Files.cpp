//===- Files.cpp - Reading, and writing atomically ------------------------===//

#include "Runner/Files.h"
#include "Core/ElfFile.h"
#include "Core/Error.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

[[noreturn]] static void failTo(const char *action, const std::string &path,
                                int reason = errno) {
  throwError(DISC_RAL_ERROR_FAILED, "cannot ", action, " '", path,
             "': ", std::strerror(reason));
}

static std::optional<std::string> readToEnd(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0)
    return std::nullopt;
  // One spare byte lets the read that finds the end do without growing.
  std::string content(S_ISREG(status.st_mode) ? status.st_size + 1 : 0, '\0');
  for (size_t size = 0;;) {
    if (size == content.size())
      content.resize(2 * size + 4096);
    ssize_t got = read(descriptor, &content[size], content.size() - size);
    if (got == 0) {
      content.resize(size);
      return content;
    }
    if (got > 0)
      size += got;
    else if (errno != EINTR)
      return std::nullopt;
  }
}

std::optional<std::string>
disc_ral::runner::tryReadFile(const std::string &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.get() < 0 ? std::nullopt : readToEnd(file.get());
}

std::string disc_ral::runner::readFile(const std::string &path) {
  if (std::optional<std::string> content = tryReadFile(path))
    return std::move(*content);
  failTo("read", path);
}

std::string disc_ral::runner::readStandardInput() {
  if (std::optional<std::string> content = readToEnd(STDIN_FILENO))
    return std::move(*content);
  failTo("read", "<stdin>");
}

/// Writes and closes. Returns zero or an `errno`.
static int writeAll(int descriptor,
                    std::initializer_list<std::string_view> pieces) {
  int reason = 0;
  for (std::string_view piece : pieces) {
    while (!piece.empty() && !reason) {
      ssize_t written = write(descriptor, piece.data(), piece.size());
      if (written >= 0)
        piece.remove_prefix(written);
      else if (errno != EINTR)
        reason = errno;
    }
  }
  return close(descriptor) != 0 && !reason ? errno : reason;
}

AtomicFile::AtomicFile(const std::string &path,
                       std::initializer_list<std::string_view> pieces)
    : destination(path) {
  struct stat status;
  bool exists = stat(path.c_str(), &status) == 0;
  int descriptor = -1;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming over a symbolic link would replace the link, not its target.
    if (char resolved[PATH_MAX]; exists && realpath(path.c_str(), resolved))
      destination = resolved;
    std::string folder = destination.substr(0, destination.rfind('/') + 1);
    int attempt = 0;
    do {
      temporary = concat(folder, ".disc-run-", getpid(), "-", attempt++);
      descriptor =
          open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
               exists ? status.st_mode & 0777 : 0666);
    } while (descriptor < 0 && errno == EEXIST);
  }
  if (descriptor < 0)
    failTo("write", path);
  if (int reason = writeAll(descriptor, pieces)) {
    if (!temporary.empty())
      unlink(temporary.c_str());
    failTo("write", path, reason);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void AtomicFile::commit() {
  if (!temporary.empty() &&
      std::rename(temporary.c_str(), destination.c_str()) != 0)
    failTo("write", destination);
  temporary.clear();
}

TemporaryFolder::TemporaryFolder(const std::string &preferred) {
  for (const char *parent :
       {preferred.c_str(), static_cast<const char *>(std::getenv("TMPDIR")),
        "/tmp"}) {
    if (!parent || !*parent)
      continue;
    path = concat(parent, "/disc-run-XXXXXX");
    if (mkdtemp(path.data()))
      return;
  }
  failTo("create a temporary folder in", "/tmp");
}

TemporaryFolder::~TemporaryFolder() { removeAll(path); }

void disc_ral::runner::removeAll(const std::string &path) {
  auto removeOne = [](const char *entry, const struct stat *, int, FTW *) {
    std::remove(entry);
    return 0;
  };
  nftw(path.c_str(), removeOne, 8, FTW_DEPTH | FTW_PHYS);
}
