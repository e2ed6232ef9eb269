//===- IntegerOps.cpp - Integer arithmetic --------------------------------===//

#include "Decoder.h"

#include <algorithm>

using namespace ptx;
using Word = uint64_t;

static Type takeInteger(Decoder &d) {
  Type type = d.takeType();
  require((type.kind == Type::Signed || type.kind == Type::Unsigned) &&
          type.count == 1);
  return type;
}

static Word saturate(int64_t value) {
  return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
}

/// For a type that may be a pair. `compute` gets extended elements.
template <typename Compute>
static Handler mapElements(Decoder &d, Type type, Compute compute) {
  Extend x(type);
  if (type.count == 1)
    return map(d, type, 2,
               [=](Word a, Word b, Word) { return compute(x(a), x(b)); });
  return map(d, type, 2, [=](Word a, Word b, Word) {
    return (compute(x(a), x(b)) & 0xffff) | compute(x(a >> 16), x(b >> 16))
                                                << 16;
  });
}

/// Adds `addend` to what `compute` makes of the first two sources, or takes it
/// from that, through the carry flag.
template <typename Compute>
static Handler addWithCarry(Decoder &d, Type type, Value addend, bool subtracts,
                            bool takesCarry, Compute compute) {
  Value result = d.result(), a = d.source(1), b = d.source(2);
  bool givesCarry = d.take("cc");
  Word mask = lowBits(type.bits);
  return [=](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      __int128 term = warp[addend][lane] & mask;
      term += takesCarry && (warp.carry >> lane & 1);
      __int128 sum = (compute(warp[a][lane], warp[b][lane]) & mask) +
                     (subtracts ? -term : term);
      warp[result][lane] = sum;
      if (givesCarry)
        warp.carry = (warp.carry & ~(Mask(1) << lane)) |
                     Mask(sum >> type.bits != 0) << lane;
    });
  };
}

static bool usesCarry(const Decoder &d) {
  const Statement &statement = *d.instruction.statement;
  return getMnemonic(statement).back() == 'c' ||
         statement.opcode.find(".cc") != std::string_view::npos;
}

static bool takesCarry(const Decoder &d) {
  return getMnemonic(*d.instruction.statement).back() == 'c';
}

template <bool Subtracts>
static Handler decodeAdd(Decoder &d) {
  Type type = d.takeType();
  auto add = [](Word a, Word b) { return Subtracts ? a - b : a + b; };
  if (usesCarry(d))
    return addWithCarry(d, type, d.source(2), Subtracts, takesCarry(d),
                        [](Word a, Word) { return a; });
  if (d.take("sat"))
    return mapElements(d, type,
                       [=](Word a, Word b) { return saturate(add(a, b)); });
  if (type.count == 2)
    return mapElements(d, type, add);
  return map(d, type, 2, [=](Word a, Word b, Word) { return add(a, b); });
}

template <bool Adds, bool Is24>
static Handler decodeMultiply(Decoder &d) {
  Type type = takeInteger(d);
  int part = d.takeOneOf({"lo", "hi", "wide"});
  require(part >= 0 && d.size() == 3 + Adds);
  Extend x(Is24 ? Type{type.kind, 24} : type);
  auto finish = [&](auto multiply) {
    Value addend = Adds ? d.source(3) : d.linker.getConstant(0);
    if (usesCarry(d))
      return addWithCarry(d, type, addend, false, takesCarry(d), multiply);
    return map(d.result(), d.source(1), d.source(2), addend,
               [=](Word a, Word b, Word c) { return multiply(a, b) + c; });
  };
  if (part == 0 && !Is24 && type.bits == 64)
    return finish([](Word a, Word b) { return a * b; });
  if (part == 0 && !Is24)
    return finish(
        [](Word a, Word b) { return Word(uint32_t(a)) * uint32_t(b); });
  unsigned shift = part != 1 ? 0 : Is24 ? 16 : type.bits;
  if (shift < 64)
    return finish([=](Word a, Word b) { return x(a) * x(b) >> shift; });
  return finish([=](Word a, Word b) -> Word {
    if (type.isSigned())
      return __int128(int64_t(a)) * int64_t(b) >> 64;
    return static_cast<unsigned __int128>(a) * b >> 64;
  });
}

template <bool Remainder>
static Handler decodeDivide(Decoder &d) {
  Type type = takeInteger(d);
  return mapElements(d, type, [=](Word a, Word b) -> Word {
    // The ISA leaves this result to the machine.
    if (b == 0)
      return ~Word(0);
    if (!type.isSigned())
      return Remainder ? a % b : a / b;
    if (b == ~Word(0))
      return Remainder ? 0 : -a;
    return Remainder ? int64_t(a) % int64_t(b) : int64_t(a) / int64_t(b);
  });
}

template <bool IsMax>
static Handler decodeExtreme(Decoder &d) {
  Type type = d.takeType();
  bool hasFloor = d.take("relu");
  Word flip = Word(type.isSigned()) << 63;
  return mapElements(d, type, [=](Word a, Word b) {
    Word chosen = ((a ^ flip) > (b ^ flip)) == IsMax ? a : b;
    return hasFloor && int64_t(chosen) < 0 ? 0 : chosen;
  });
}

static Handler decodeAbs(Decoder &d) {
  Type type = takeInteger(d);
  return map(d, type, 1, [x = Extend(type)](Word a, Word, Word) {
    return int64_t(x(a)) < 0 ? -a : a;
  });
}

static Handler decodeNeg(Decoder &d) {
  return map(d, takeInteger(d), 1, [](Word a, Word, Word) { return -a; });
}

static Handler decodeSad(Decoder &d) {
  Type type = takeInteger(d);
  Word flip = Word(type.isSigned()) << 63;
  return map(d, type, 3, [=, x = Extend(type)](Word a, Word b, Word c) {
    return c + ((x(a) ^ flip) < (x(b) ^ flip) ? b - a : a - b);
  });
}

template <unsigned Count>
static Handler decodeDot(Decoder &d) {
  constexpr uint8_t bits = 32 / Count;
  Extend first(Type{takeInteger(d).kind, bits});
  Extend second(Type{takeInteger(d).kind, 8});
  unsigned skipped = Count == 2 && d.takeOneOf({"lo", "hi"}) == 1 ? 16 : 0;
  auto dot = [=](Word a, Word b, Word c) {
    for (unsigned index = 0; index < Count; ++index)
      c += first(a >> index * bits) * second(b >> (skipped + index * 8));
    return c;
  };
  return countMultiplyAdds(Count, map(d, {}, 3, dot));
}

const Decoders &ptx::getIntegerDecoders() {
  static const Decoders decoders = {{"abs", decodeAbs},
                                    {"add", decodeAdd<false>},
                                    {"addc", decodeAdd<false>},
                                    {"div", decodeDivide<false>},
                                    {"dp2a", decodeDot<2>},
                                    {"dp4a", decodeDot<4>},
                                    {"mad", decodeMultiply<true, false>},
                                    {"mad24", decodeMultiply<true, true>},
                                    {"madc", decodeMultiply<true, false>},
                                    {"max", decodeExtreme<true>},
                                    {"min", decodeExtreme<false>},
                                    {"mul", decodeMultiply<false, false>},
                                    {"mul24", decodeMultiply<false, true>},
                                    {"neg", decodeNeg},
                                    {"rem", decodeDivide<true>},
                                    {"sad", decodeSad},
                                    {"sub", decodeAdd<true>},
                                    {"subc", decodeAdd<true>}};
  return decoders;
}
