//===- CompileCache.h - Bundles kept between runs ---------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_COMPILECACHE_H
#define DISC_RAL_RUNNER_COMPILECACHE_H

#include "Runner/Compiler.h"
#include "Runner/Files.h"

#include <list>

namespace disc_ral::runner {

/// An entry is two files, each renamed into place: KEY.so, and KEY.manifest
/// with the bundle's hash, a stamp per dependency, and the compiler's warnings.
/// A pair that does not match is a miss, so concurrent runs need no lock.
class CompileCache {
public:
  /// The folder that the environment names, or empty.
  static std::string getDefaultRoot();

  /// With a root that cannot be used, every request is compiled.
  explicit CompileCache(const std::string &root);

  /// The bundle's path lasts at least as long as this object.
  Compilation get(const CompileRequest &request);

private:
  void prune() const;

  /// Empty if there is no cache.
  std::string folder;
  std::list<TemporaryFolder> workFolders;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_COMPILECACHE_H
