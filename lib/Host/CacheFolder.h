//===- CacheFolder.h - The compile cache's storage --------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_CACHEFOLDER_H
#define DISC_RAL_HOST_CACHEFOLDER_H

#include "Core/FileDescriptor.h"

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

namespace disc_ral::host {

/// The names in a folder, sorted; none if it cannot be read.
std::vector<std::string> listFolder(const std::string &path);

/// Entries that several processes share. An entry is a folder, KEY-XXXXXX, that
/// does not change once the symbolic link KEY points at it. Whoever uses one
/// holds a shared lock on it, and it is removed only under an exclusive lock.
/// So a folder with no link and no lock is rubbish, however it was left.
class CacheFolder {
public:
  /// A key is this many hexadecimal digits.
  static constexpr size_t keyLength = 32;

  /// Makes `root/bundles` if it is missing.
  explicit CacheFolder(const std::string &root);
  CacheFolder(const CacheFolder &) = delete;
  CacheFolder &operator=(const CacheFolder &) = delete;
  ~CacheFolder();

  /// Offers the path of the key's entry, if there is one, to `accept`. If that
  /// returns true, the entry counts as used, and lasts as long as this object.
  void find(const std::string &key,
            const std::function<bool(const std::string &)> &accept);

  /// The path of an empty entry, which lasts as long as this object.
  std::optional<std::string> create(const std::string &key);

  /// Makes a created entry the one that its key finds.
  void publish(const std::string &entry, uint64_t bytes) const;

  /// Removes rubbish, and then the entries that were used longest ago.
  void shrinkTo(uint64_t capacity) const;

  bool isFull() const;

private:
  bool hold(const std::string &entry);
  bool isPublished(const std::string &entry) const;
  void removeIfUnused(const std::string &entry) const;

  /// Empty if there is no folder that only this user can write.
  std::string path;
  std::list<runtime::FileDescriptor> locks;
  std::vector<std::string> created;
};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_CACHEFOLDER_H
