//===- BitOps.cpp - Logic, shifts and bit fields --------------------------===//

#include "Decoder.h"

#include <algorithm>

using namespace ptx;
using Word = uint64_t;

template <typename Compute>
static Handler decodeLogic(Decoder &d, size_t arity, Compute compute) {
  Type type = d.takeType();
  if (type.kind != Type::Predicate)
    return map(d, type, arity,
               [=](Word a, Word b, Word) { return compute(a, b); });
  Flag result = d.resultFlag(d[0]), a = d.flag(1), b = d.flag(arity);
  return [=](Warp &warp, Mask lanes) {
    warp.set(result, lanes, compute(warp.test(a), warp.test(b)));
  };
}

template <template <typename> class Compute>
static Handler decodeBinary(Decoder &d) {
  return decodeLogic(d, 2, Compute<Word>());
}

static Handler decodeNot(Decoder &d) {
  return decodeLogic(d, 1, [](Word a, Word) { return ~a; });
}

static Handler decodeCnot(Decoder &d) {
  Type type = d.takeType();
  return map(d, type, 1,
             [x = Extend(type)](Word a, Word, Word) { return Word(!x(a)); });
}

static Handler decodeLop3(Decoder &d) {
  d.takeType();
  Word table = d.integer(4);
  return map(d.result(), d.source(1), d.source(2), d.source(3),
             [=](Word a, Word b, Word c) {
               Word result = 0;
               for (unsigned row = 0; row < 8; ++row)
                 if (table >> row & 1)
                   result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) &
                             (row & 1 ? c : ~c);
               return result;
             });
}

static Handler decodeShl(Decoder &d) {
  Type type = d.takeType();
  if (d[2].kind == Term::Integer && d.integer(2) < 64)
    return map(d, type, 2,
               [n = d.integer(2)](Word a, Word, Word) { return a << n; });
  return map(d, type, 2, [](Word a, Word n, Word) {
    return uint32_t(n) < 64 ? a << uint32_t(n) : 0;
  });
}

static Handler decodeShr(Decoder &d) {
  Type type = d.takeType();
  Extend x(type);
  if (type.isSigned())
    return map(d, type, 2, [=](Word a, Word n, Word) -> Word {
      return int64_t(x(a)) >> std::min<uint32_t>(n, 63);
    });
  return map(d, type, 2, [=](Word a, Word n, Word) {
    return uint32_t(n) < 64 ? x(a) >> uint32_t(n) : 0;
  });
}

/// Returns what limits a count of bits, by `.clamp` or `.wrap`.
static auto takeLimit(Decoder &d) {
  int mode = d.takeOneOf({"clamp", "wrap"});
  require(mode >= 0);
  return
      [=](uint32_t count) { return mode ? count & 31 : std::min(count, 32u); };
}

static Handler decodeShf(Decoder &d) {
  bool isLeft = d.takeOneOf({"l", "r"}) == 0;
  auto limit = takeLimit(d);
  return map(d, d.takeType(), 3, [=](Word low, Word high, Word n) {
    Word both = high << 32 | uint32_t(low);
    return isLeft ? both << limit(n) >> 32 : both >> limit(n);
  });
}

static Handler decodeBmsk(Decoder &d) {
  auto limit = takeLimit(d);
  return map(d, d.takeType(), 2, [=](Word start, Word width, Word) {
    return lowBits(limit(width)) << limit(start);
  });
}

static Handler decodeSzext(Decoder &d) {
  auto limit = takeLimit(d);
  Type type = d.takeType();
  return map(d, type, 2, [=](Word a, Word n, Word) {
    return limit(n) ? Extend({type.kind, uint8_t(limit(n))})(a) : 0;
  });
}

static Handler decodePopc(Decoder &d) {
  Type type = d.takeType();
  return map(d, type, 1, [x = Extend(type)](Word a, Word, Word) -> Word {
    return __builtin_popcountll(x(a));
  });
}

static unsigned countSignificant(Word bits) {
  return bits ? 64 - __builtin_clzll(bits) : 0;
}

static Handler decodeClz(Decoder &d) {
  Type type = d.takeType();
  return map(d, type, 1, [=, x = Extend(type)](Word a, Word, Word) -> Word {
    return type.bits - countSignificant(x(a));
  });
}

static Handler decodeBfind(Decoder &d) {
  bool givesShift = d.take("shiftamt");
  Type type = d.takeType();
  return map(d, type, 1, [=, x = Extend(type)](Word a, Word, Word) -> Word {
    Word count =
        countSignificant(type.isSigned() && int64_t(x(a)) < 0 ? ~x(a) : x(a));
    return givesShift && count ? type.bits - count : count - 1;
  });
}

static Handler decodeFns(Decoder &d) {
  return map(d, d.takeType(), 3, [](Word mask, Word base, Word offset) -> Word {
    int64_t left = int32_t(offset), step = left < 0 ? -1 : 1;
    if (left == 0)
      return mask >> (base & 31) & 1 ? base : ~Word(0);
    for (int64_t at = uint32_t(base); at >= 0 && at < 32; at += step)
      if (mask >> at & 1 && (left -= step) == 0)
        return at;
    return ~Word(0);
  });
}

static Handler decodeBrev(Decoder &d) {
  Type type = d.takeType();
  return map(d, type, 1, [=](Word a, Word, Word) {
    Word result = 0;
    for (unsigned bit = 0; bit < type.bits; ++bit)
      result = result << 1 | (a >> bit & 1);
    return result;
  });
}

/// The start or the length of a field. Only its low byte counts.
static unsigned measure(Word operand) { return operand & 0xff; }

static Handler decodeBfe(Decoder &d) {
  Type type = d.takeType();
  Extend x(type);
  return map(d, type, 3, [=](Word a, Word start, Word length) -> Word {
    unsigned from = measure(start);
    if (!measure(length) || (!type.isSigned() && from >= 64))
      return 0;
    Word field =
        type.isSigned() ? int64_t(x(a)) >> std::min(from, 63u) : x(a) >> from;
    return Extend({type.kind, uint8_t(std::min(measure(length), 64u))})(field);
  });
}

static Handler decodeBfi(Decoder &d) {
  d.takeType();
  Value result = d.result(), field = d.source(1), base = d.source(2),
        start = d.source(3), length = d.source(4);
  return [=](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      unsigned from = measure(warp[start][lane]);
      Word mask = from < 64 ? lowBits(measure(warp[length][lane])) << from : 0;
      warp[result][lane] = (warp[base][lane] & ~mask) |
                           (warp[field][lane] << (from & 63) & mask);
    });
  };
}

static Handler decodePrmt(Decoder &d) {
  // For each mode, the selector that each value of two bits stands for.
  static constexpr uint16_t selectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  int mode = d.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  return map(d, d.takeType(), 3, [=](Word low, Word high, Word selector) {
    Word both = high << 32 | uint32_t(low), result = 0;
    if (mode >= 0)
      selector = selectors[mode][selector & 3];
    for (unsigned index = 0; index < 4; ++index, selector >>= 4) {
      Word byte = both >> (selector & 7) * 8 & 0xff;
      result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << index * 8;
    }
    return result;
  });
}

const Decoders &ptx::getBitDecoders() {
  static const Decoders decoders = {{"and", decodeBinary<std::bit_and>},
                                    {"bfe", decodeBfe},
                                    {"bfi", decodeBfi},
                                    {"bfind", decodeBfind},
                                    {"bmsk", decodeBmsk},
                                    {"brev", decodeBrev},
                                    {"clz", decodeClz},
                                    {"cnot", decodeCnot},
                                    {"fns", decodeFns},
                                    {"lop3", decodeLop3},
                                    {"not", decodeNot},
                                    {"or", decodeBinary<std::bit_or>},
                                    {"popc", decodePopc},
                                    {"prmt", decodePrmt},
                                    {"shf", decodeShf},
                                    {"shl", decodeShl},
                                    {"shr", decodeShr},
                                    {"szext", decodeSzext},
                                    {"xor", decodeBinary<std::bit_xor>}};
  return decoders;
}
