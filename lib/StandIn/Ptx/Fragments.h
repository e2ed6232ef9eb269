//===- Fragments.h - Matrices that a warp's registers hold ------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_FRAGMENTS_H
#define DISC_RAL_STANDIN_PTX_FRAGMENTS_H

#include "Decoder.h"

namespace ptx {

struct Shape {
  unsigned m = 0, n = 0, k = 0;
};

/// A matrix as the bits of its elements, row by row.
using Tile = std::vector<uint64_t>;

class Fragment {
public:
  enum Role { A, B, C };

  /// `isOpaque` is for `wmma`, whose layouts the ISA does not give.
  Fragment(Role role, Shape shape, Type type, bool isOpaque,
           std::vector<Value> registers);

  Tile gather(Warp &warp) const;
  void scatter(Warp &warp, const Tile &tile) const;
  double getNumber(uint64_t bits) const;
  /// Of one lane's part.
  unsigned getBytes() const {
    return registers.size() * perRegister * type.bits / 8;
  }

  Type type;
  unsigned rows, columns;

private:
  std::vector<Value> registers;
  unsigned perRegister;
  /// For each lane and each of its elements, the place in the tile.
  std::vector<uint16_t> places;
};

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_FRAGMENTS_H
