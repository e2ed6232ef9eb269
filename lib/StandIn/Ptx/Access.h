//===- Access.h - Checks and counts accesses to memory ----------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_ACCESS_H
#define DISC_RAL_STANDIN_PTX_ACCESS_H

#include "Warp.h"

namespace ptx {

struct Access {
  enum Use {
    Read,
    Write,
    Update,
    /// A write whose bytes arrive later. Until then they count as unwritten.
    Reserve,
    /// The arrival of those bytes.
    Deliver,
    /// Only asks whether the bytes exist.
    Probe,
  };

  Space space;
  Use use;
  unsigned bytes;
  /// A power of two.
  unsigned alignment = bytes;
  /// An atomic load. If it is narrow, LLVM may go on to update its whole word.
  bool isAtomic = false;
};

/// Turns the addresses of `lanes` into the host's, or throws a LaneFault.
void locate(Warp &warp, Mask lanes, const Access &access, Lanes &addresses);
char *locate(Warp &warp, unsigned lane, const Access &access, uint64_t address);

/// Counts one use of the 32 bytes at `32 * sector`.
void countSector(Warp &warp, Access::Use use, uint64_t sector);

/// The space that a generic address is in.
inline Space classify(uint64_t address) {
  return address >> 56 == sharedWindow >> 56  ? Space::Shared
         : address >> 56 == localWindow >> 56 ? Space::Local
                                              : Space::Global;
}

/// Calls `visit` with a zero of the unsigned type that has `bytes`.
template <typename Visit>
auto withWord(unsigned bytes, const Visit &visit) {
  if (bytes == 1)
    return visit(uint8_t());
  if (bytes == 2)
    return visit(uint16_t());
  if (bytes == 4)
    return visit(uint32_t());
  return visit(uint64_t());
}

// Blocks run on several threads, and a kernel may race.

template <typename Word>
Word load(uint64_t host) {
  return __atomic_load_n(reinterpret_cast<Word *>(host), __ATOMIC_RELAXED);
}

template <typename Word>
void store(uint64_t host, Word word) {
  __atomic_store_n(reinterpret_cast<Word *>(host), word, __ATOMIC_RELAXED);
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_ACCESS_H
