//===- Npz.h - NumPy's .npz archives ----------------------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_NPZ_H
#define DISC_RAL_TOOLS_DISC_RUN_NPZ_H

#include "Host/Values/Array.h"
#include "disc-run/Zip.h"

namespace disc_ral::runner {

/// NumPy's name for an array that was saved by its position.
std::string getPositionalName(size_t position);

/// An archive whose members are listed, but not yet unpacked.
class NpzReader {
public:
  /// `start` is at least four bytes of a file, or all of it.
  static bool isArchive(std::string_view start);

  /// Throws if it is damaged, or if its arrays could not fit in memory.
  NpzReader(ZipSource source, std::string_view start);

  /// As `np.load` gives them.
  const std::vector<std::string> &getNames() const { return names; }

  /// Hands each array to `take`, with its index among the names. Before that is
  /// unpacked, `preview` gets it without its data.
  using Visitor = std::function<void(size_t, const host::Array &)>;
  void read(const Visitor &preview, const Visitor &take) const;

private:
  ZipSource source;
  std::vector<std::string> names;
  std::vector<uint64_t> sizes;
};

using AddToNpz = std::function<void(const std::string &, const host::Array &)>;

/// Writes the arrays that `fill` adds, as `np.savez` would.
void writeNpz(host::AtomicFile &file,
              const std::function<void(const AddToNpz &)> &fill);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_NPZ_H
