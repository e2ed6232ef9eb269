//===- Files.cpp - Reading, and writing atomically ------------------------===//

#include "Host/Files.h"
#include "Core/Error.h"
#include "Core/FileDescriptor.h"
#include "disc-ral/Files/Paths.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

[[noreturn]] static void failTo(const char *action, const std::string &path,
                                int reason = errno) {
  throwError(DISC_RAL_ERROR_FAILED, "cannot ", action, " '", path,
             "': ", std::strerror(reason));
}

bool disc_ral::host::endsWith(std::string_view path, std::string_view suffix) {
  return path.size() >= suffix.size() &&
         path.substr(path.size() - suffix.size()) == suffix;
}

/// Zero if there is no such file.
static mode_t getMode(const std::string &path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 ? status.st_mode : 0;
}

bool disc_ral::host::exists(const std::string &path) {
  return getMode(path) != 0;
}

bool disc_ral::host::isFolder(const std::string &path) {
  return S_ISDIR(getMode(path));
}

bool disc_ral::host::isRegularFile(const std::string &path) {
  return S_ISREG(getMode(path));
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
disc_ral::host::tryReadFile(const std::string &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.get() < 0 ? std::nullopt : readToEnd(file.get());
}

std::string disc_ral::host::readFile(const std::string &path) {
  if (std::optional<std::string> content = tryReadFile(path))
    return std::move(*content);
  failTo("read", path);
}

std::string disc_ral::host::readStandardInput() {
  if (std::optional<std::string> content = readToEnd(STDIN_FILENO))
    return std::move(*content);
  failTo("read", "<stdin>");
}

/// Leaves the reason for a failure in `errno`.
static bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

AtomicFile::AtomicFile(const std::string &path)
    : path(path), destination(path) {
  struct stat status;
  bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming over a symbolic link would replace the link, not its target.
    destination = disc_ral_files::resolve(path);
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
}

AtomicFile::AtomicFile(const std::string &path,
                       std::initializer_list<std::string_view> pieces)
    : AtomicFile(path) {
  for (std::string_view piece : pieces)
    append(piece);
  close();
}

AtomicFile::~AtomicFile() {
  if (descriptor >= 0)
    ::close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void AtomicFile::append(std::string_view bytes) {
  failed = failed || !writeAll(descriptor, bytes);
  if (failed)
    failTo("write", path);
}

void AtomicFile::close() {
  if (descriptor >= 0 && ::close(std::exchange(descriptor, -1)) != 0)
    failTo("write", path);
}

void AtomicFile::commit() {
  close();
  if (!temporary.empty() &&
      std::rename(temporary.c_str(), destination.c_str()) != 0)
    failTo("write", destination);
  temporary.clear();
}

void AtomicFile::commitInCrash(
    std::initializer_list<std::string_view> pieces) noexcept {
  for (std::string_view piece : pieces)
    failed = failed || !writeAll(descriptor, piece);
  if (!temporary.empty() &&
      (failed || std::rename(temporary.c_str(), destination.c_str()) != 0))
    unlink(temporary.c_str());
}

void disc_ral::host::createFolders(const std::string &path) {
  for (size_t slash = 0; slash != std::string::npos;) {
    slash = path.find('/', slash + 1);
    std::string folder = path.substr(0, slash);
    if (mkdir(folder.c_str(), 0777) != 0)
      if (int reason = errno; !isFolder(folder))
        failTo("create the folder", folder, reason);
  }
}

void disc_ral::host::createFolderWhole(
    const std::string &path,
    const std::function<void(const std::string &)> &fill) {
  std::string staging =
      concat(path.substr(0, path.rfind('/') + 1), ".disc-run-", getpid());
  if (mkdir(staging.c_str(), 0777) != 0)
    failTo("create the folder", path);
  try {
    fill(staging);
    if (std::rename(staging.c_str(), path.c_str()) != 0)
      failTo("create the folder", path);
  } catch (...) {
    removeAll(staging);
    throw;
  }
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

TemporaryFolder::~TemporaryFolder() {
  if (!path.empty())
    removeAll(path);
}

std::string TemporaryFolder::keep() { return std::exchange(path, ""); }

void disc_ral::host::removeAll(const std::string &path) {
  auto removeOne = [](const char *entry, const struct stat *, int, FTW *) {
    std::remove(entry);
    return 0;
  };
  nftw(path.c_str(), removeOne, 8, FTW_DEPTH | FTW_PHYS);
}
