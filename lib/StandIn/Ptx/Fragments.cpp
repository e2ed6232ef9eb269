//===- Fragments.cpp - Matrices that a warp's registers hold --------------===//

#include "Fragments.h"

using namespace ptx;

Fragment::Fragment(Role role, Shape shape, Type type, bool isOpaque,
                   std::vector<Value> values)
    : type(type), rows(role == B ? shape.k : shape.m),
      columns(role == A ? shape.k : shape.n), registers(std::move(values)),
      perRegister(std::max(32 / type.bits, 1)) {
  unsigned size = rows * columns, perLane = registers.size() * perRegister;
  // Only `wmma` has elements more than once, in A and B of f16.
  bool repeats = isOpaque && role != C && type.is(f16Format);
  require(repeats ? perLane == 16 && size <= 512 : perLane * warpSize == size);
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    unsigned group = lane / 4, member = lane % 4;
    for (unsigned index = 0; index < perLane; ++index) {
      // Each register of A or B, and each pair of C, is in a block of 8 lines.
      unsigned run = role == C ? 2 : perRegister, part = index / run;
      unsigned numLines = role == B ? columns : rows, numBlocks = numLines / 8;
      unsigned line = group + 8 * (part % numBlocks),
               along = (part / numBlocks * 4 + member) * run + index % run;
      if (isOpaque && role != C)
        places.push_back((lane * perLane + index) % size);
      else if (isOpaque && rows == 8 && columns == 32)
        places.push_back((2 * member + index % 2) * columns + group + 8 * part);
      else
        places.push_back(role == B ? along * columns + line
                                   : line * columns + along);
      require(places.back() < size);
    }
  }
}

Tile Fragment::gather(Warp &warp) const {
  Tile tile(rows * columns);
  const uint16_t *place = places.data();
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (Value value : registers)
      for (unsigned index = 0; index < perRegister; ++index)
        tile[*place++] =
            warp[value][lane] >> index * type.bits & lowBits(type.bits);
  return tile;
}

void Fragment::scatter(Warp &warp, const Tile &tile) const {
  const uint16_t *place = places.data();
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    for (Value value : registers) {
      uint64_t word = 0;
      for (unsigned index = 0; index < perRegister; ++index)
        word |= (tile[*place++] & lowBits(type.bits)) << index * type.bits;
      warp[value][lane] = word;
    }
  }
}

double Fragment::getNumber(uint64_t bits) const {
  if (!type.isFloat())
    return int64_t(Extend(type)(bits));
  // A tf32 is an f32 whose last 13 bits are not read.
  return type.format->decode(type.is(tf32Format) ? bits >> 13 : bits);
}
