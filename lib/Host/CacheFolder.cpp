//===- CacheFolder.cpp - The compile cache's storage ----------------------===//

#include "Host/CacheFolder.h"
#include "Core/Error.h"
#include "Host/Files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <tuple>
#include <unistd.h>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

static constexpr time_t maxAgeSeconds = time_t(30) * 24 * 60 * 60;
/// Each miss looks at every entry, so their number is bounded too.
static constexpr size_t maxEntries = 4096;
static constexpr std::string_view uniqueSuffix = "-XXXXXX";

std::vector<std::string> disc_ral::host::listFolder(const std::string &path) {
  std::vector<std::string> names;
  if (DIR *listing = opendir(path.c_str())) {
    while (const dirent *item = readdir(listing))
      if (std::string_view name = item->d_name; name != "." && name != "..")
        names.emplace_back(name);
    closedir(listing);
  }
  std::sort(names.begin(), names.end());
  return names;
}

static std::string linkOf(const std::string &entry) {
  return entry.substr(0, entry.size() - uniqueSuffix.size());
}

/// The entry that `link` points at, or nothing if it points anywhere else.
static std::optional<std::string> follow(const std::string &link) {
  constexpr size_t keyLength = CacheFolder::keyLength;
  char buffer[keyLength + uniqueSuffix.size() + 1];
  if (readlink(link.c_str(), buffer, sizeof(buffer)) != sizeof(buffer) - 1)
    return std::nullopt;
  std::string_view target(buffer, sizeof(buffer) - 1);
  if (target.find('/') != std::string_view::npos ||
      target.substr(0, keyLength) != link.substr(link.size() - keyLength))
    return std::nullopt;
  return concat(link, target.substr(keyLength));
}

/// A file, since NFS cannot lock a folder.
static int openLock(const std::string &entry) {
  return open((entry + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

CacheFolder::CacheFolder(const std::string &root) {
  if (root.empty())
    return;
  // A folder of our own, since the root may be shared or hold other files.
  std::string wanted = root + "/bundles";
  struct stat status;
  if (lstat(wanted.c_str(), &status) != 0) {
    for (size_t slash = 0; slash != std::string::npos;) {
      slash = wanted.find('/', slash + 1);
      mkdir(wanted.substr(0, slash).c_str(), 0700);
    }
    if (lstat(wanted.c_str(), &status) != 0)
      return;
  }
  // Whoever can write here can make us run their code.
  if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
      !(status.st_mode & (S_IWGRP | S_IWOTH)))
    path = wanted;
}

CacheFolder::~CacheFolder() {
  // Closing is not enough if a fork has copied the descriptor meanwhile.
  for (const FileDescriptor &lock : locks)
    flock(lock.get(), LOCK_UN);
  for (const std::string &entry : created)
    removeIfUnused(entry);
}

bool CacheFolder::hold(const std::string &entry) {
  int lock = locks.emplace_back(openLock(entry)).get();
  struct stat status;
  if (lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) == 0 &&
      fstat(lock, &status) == 0 && status.st_nlink > 0 &&
      status.st_uid == geteuid())
    return true;
  locks.pop_back();
  return false;
}

bool CacheFolder::isPublished(const std::string &entry) const {
  return follow(linkOf(entry)) == entry;
}

void CacheFolder::removeIfUnused(const std::string &entry) const {
  if (isPublished(entry))
    return;
  // A full disk may have no room for a lock, which nobody holds then.
  FileDescriptor lock(openLock(entry));
  bool isFree = lock.get() >= 0 ? flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ||
                                      errno != EWOULDBLOCK
                                : errno == ENOSPC || errno == EDQUOT;
  if (isFree && !isPublished(entry))
    removeAll(entry);
}

void CacheFolder::find(const std::string &key,
                       const std::function<bool(const std::string &)> &accept) {
  if (path.empty())
    return;
  std::optional<std::string> entry = follow(concat(path, "/", key));
  if (!entry || !hold(*entry))
    return;
  if (!accept(*entry))
    return locks.pop_back();
  // The kernel's own time stamps are too coarse to order uses.
  timespec times[2];
  clock_gettime(CLOCK_REALTIME, &times[0]);
  times[1] = times[0];
  utimensat(AT_FDCWD, (*entry + "/size").c_str(), times, 0);
}

std::optional<std::string> CacheFolder::create(const std::string &key) {
  // Until it is locked, another process may take the folder for rubbish.
  for (int attempt = 0; attempt < 3 && !path.empty(); ++attempt) {
    std::string entry = concat(path, "/", key, uniqueSuffix);
    if (!mkdtemp(entry.data()))
      break;
    created.push_back(entry);
    if (hold(entry))
      return entry;
  }
  return std::nullopt;
}

void CacheFolder::publish(const std::string &entry, uint64_t bytes) const {
  AtomicFile(entry + "/size", {concat(bytes)}).commit();
  std::string link = entry + "/link";
  if (symlink(entry.substr(path.size() + 1).c_str(), link.c_str()) == 0)
    std::rename(link.c_str(), linkOf(entry).c_str());
}

void CacheFolder::shrinkTo(uint64_t capacity) const {
  struct Use {
    timespec time;
    uint64_t bytes;
    std::string entry;
  };
  std::vector<Use> uses;
  time_t oldest = std::time(nullptr) - maxAgeSeconds;
  for (const std::string &name : listFolder(path)) {
    // Other names are someone else's files.
    if (std::min(name.find_first_not_of("0123456789abcdef"), name.size()) !=
        keyLength)
      continue;
    std::string item = concat(path, "/", name), suffix = name.substr(keyLength);
    struct stat status;
    if (suffix.empty()) {
      std::optional<std::string> entry = follow(item);
      if (entry && stat((*entry + "/size").c_str(), &status) == 0) {
        std::string size = tryReadFile(*entry + "/size").value_or("");
        uses.push_back(
            {status.st_mtim, std::strtoull(size.c_str(), nullptr, 10), *entry});
      } else if (lstat(item.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
        unlink(item.c_str());
      }
    } else if (suffix.size() == uniqueSuffix.size() && suffix[0] == '-') {
      removeIfUnused(item);
    }
  }

  std::sort(uses.begin(), uses.end(), [](const Use &a, const Use &b) {
    return std::tie(a.time.tv_sec, a.time.tv_nsec) >
           std::tie(b.time.tv_sec, b.time.tv_nsec);
  });
  size_t kept = 0;
  for (uint64_t room = capacity;
       kept < std::min(uses.size(), maxEntries) && uses[kept].bytes < room &&
       uses[kept].time.tv_sec >= oldest;
       ++kept)
    room -= uses[kept].bytes;
  for (size_t index = kept; index < uses.size(); ++index) {
    unlink(linkOf(uses[index].entry).c_str());
    removeIfUnused(uses[index].entry);
  }
}

bool CacheFolder::isFull() const {
  constexpr uint64_t fewBytes = 1 << 20, fewFiles = 16;
  struct statvfs space;
  return statvfs(path.c_str(), &space) == 0 &&
         (space.f_bavail * space.f_frsize < fewBytes ||
          (space.f_files != 0 && space.f_favail < fewFiles));
}
