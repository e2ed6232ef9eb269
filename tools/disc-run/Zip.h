//===- Zip.h - The members of a zip archive ---------------------*- C++ -*-===//
//
// Zip.cpp implements this with libarchive. A build that lacks the library has
// NoZip.cpp, which only throws.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_ZIP_H
#define DISC_RAL_TOOLS_DISC_RUN_ZIP_H

#include "Host/Files.h"

#include <cstdint>

namespace disc_ral::runner {

/// A regular file, or else what a pipe held.
struct ZipSource {
  std::string path;
  std::optional<std::string> content;
};

struct ZipMember {
  std::string name;
  /// Once it is unpacked, as the archive claims.
  uint64_t bytes;
  /// Appends up to `count` more of them to `to`. Throws if they are damaged,
  /// which may show only when the last is asked for.
  std::function<void(std::string &to, uint64_t count)> read;
};

/// Visits each member that is no folder. What is not read is not unpacked.
void readZip(const ZipSource &source,
             const std::function<void(const ZipMember &)> &visit);

using AddToZip = std::function<void(
    const std::string &name, std::initializer_list<std::string_view> pieces)>;

/// Writes the members that `fill` adds, without compressing them.
void writeZip(host::AtomicFile &file,
              const std::function<void(const AddToZip &)> &fill);

/// Throws if this build can do neither.
void requireZip();

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_ZIP_H
