//===- RaceDetector.h - Finds races on workgroup memory ---------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CPU_RACEDETECTOR_H
#define DISC_RAL_RUNTIME_CPU_RACEDETECTOR_H

#include "Core/Launch.h"

#include <array>
#include <bitset>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

namespace disc_ral::runtime {

/// Remembers who has touched each byte since the last barrier. Two threads race
/// if one of them writes, unless both are atomic or store the same value. The
/// order in which it is told of their accesses does not matter.
class RaceDetector {
public:
  struct Access {
    /// DISC_RAL_CHECK_LOAD, _STORE or _ATOMIC.
    int32_t kind;
    int32_t thread;
    const char *location;
  };

  /// Records `access`, and returns an earlier one that it races with. `value`
  /// is what a store writes, or null if that is not known.
  std::optional<Access> add(const Access &access, size_t offset, size_t bytes,
                            const unsigned char *value);
  /// Orders all accesses so far before all later ones.
  void synchronize();

private:
  struct Visit {
    /// An index into `locations`, or zero for no visit.
    uint32_t site : 22;
    uint32_t thread : 10;
  };
  static_assert(maxBlockThreads <= 1 << 10);

  struct Cell {
    uint64_t epoch;
    /// Per kind, two threads: one of them differs from any other thread.
    Visit visits[3][2];
    /// If not zero, `crowds[crowd - 1]` has the writers after the first two.
    uint32_t crowd;
    /// What every store wrote, unless `isMixed`.
    unsigned char value;
    bool isMixed;
  };
  static constexpr size_t pageCells = 1024;
  using Page = std::array<Cell, pageCells>;

  uint32_t getSite(const char *location);
  Cell &getCell(size_t offset);
  bool isWriter(const Cell &cell, uint32_t thread) const;
  void record(Cell &cell, int32_t kind, Visit visit);
  std::optional<Access> addByte(Cell &cell, int32_t kind, Visit visit,
                                const unsigned char *value);

  /// A cell of another epoch counts as empty.
  uint64_t epoch = 1;
  std::vector<std::unique_ptr<Page>> pages;
  std::vector<std::bitset<maxBlockThreads>> crowds;
  std::vector<const char *> locations = {nullptr};
  std::unordered_map<const char *, uint32_t> sites;
  uint32_t lastSite = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CPU_RACEDETECTOR_H
