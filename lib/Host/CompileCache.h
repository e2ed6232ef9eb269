//===- CompileCache.h - Bundles kept between runs ---------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_COMPILECACHE_H
#define DISC_RAL_HOST_COMPILECACHE_H

#include "Host/CacheFolder.h"
#include "Host/Compiler.h"
#include "Host/Files.h"

#include <list>

namespace disc_ral::host {

/// 128 bits, in hexadecimal.
std::string hashOf(std::string_view bytes);

/// Decides whether a stored bundle answers a request. An entry's record has a
/// fingerprint per file of the bundle, a stamp per dependency, and the
/// compiler's warnings. Whatever does not match is a miss.
class CompileCache {
public:
  /// The folder that the environment names, or empty.
  static std::string getDefaultRoot();
  /// The bytes that the environment allows. Throws if that is not a size.
  static uint64_t getDefaultCapacity();

  /// With a root that cannot be used, or no capacity, every request is
  /// compiled.
  explicit CompileCache(const std::string &root,
                        uint64_t capacity = getDefaultCapacity());

  /// The bundle's files last at least as long as this object.
  ///
  /// With `makeSource`, the request's source is only a digest of all that
  /// decides the real one, which is made if the cache has no bundle for it.
  Compilation get(const CompileRequest &request,
                  const std::function<std::string()> &makeSource = nullptr);

  /// Removes every entry. Files that are in use go with a later miss.
  void clear() { folder.shrinkTo(0); }

private:
  Compilation compileAnywhere(const std::string &key,
                              const CompileRequest &request);
  /// Returns nothing if the cache has no room to compile in.
  std::optional<Compilation> compileAndStore(const std::string &key,
                                             const CompileRequest &request);

  CacheFolder folder;
  uint64_t capacity;
  std::list<TemporaryFolder> workFolders;
};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_COMPILECACHE_H
