//===- ComparisonOps.cpp - Comparisons and selections ---------------------===//

#include "Decoder.h"
#include "Floats.h"

using namespace ptx;
using Word = uint64_t;

/// The lanes in which a comparison holds, for the element `index`.
using Comparison = std::function<Mask(Warp &, Mask, unsigned index)>;

/// A relation is the set of outcomes for which it holds.
enum : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <typename Read>
static Comparison compareBy(Value a, Value b, unsigned relation, Type type,
                            Read read) {
  return [=](Warp &warp, Mask lanes, unsigned index) {
    const Lanes &left = warp[a], &right = warp[b];
    unsigned shift = index * type.bits;
    Mask less = 0, equal = 0, greater = 0;
    forEachLane(lanes, [&](unsigned lane) {
      auto x = read(left[lane] >> shift), y = read(right[lane] >> shift);
      less |= Mask(x < y) << lane;
      equal |= Mask(x == y) << lane;
      if constexpr (std::is_floating_point_v<decltype(x)>)
        greater |= Mask(x > y) << lane;
    });
    if (!type.isFloat())
      greater = ~(less | equal);
    return (relation & Less ? less : 0) | (relation & Equal ? equal : 0) |
           (relation & Greater ? greater : 0) |
           (relation & Unordered ? ~(less | equal | greater) : 0);
  };
}

static Comparison decodeComparison(Decoder &d, Type type) {
  unsigned relation =
      1 + d.takeOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu",
                       "equ", "leu", "gtu", "neu", "geu"});
  if (!relation)
    relation = 1 + d.takeOneOf({"lo", "", "ls", "hi", "", "hs"});
  require(relation != 0);
  Value a = d.source(1, type), b = d.source(2, type);
  if (type.isFloat())
    return compareBy(a, b, relation, type,
                     [mode = FloatMode{type.format, d.take("ftz")}](Word bits) {
                       return mode.read(bits);
                     });
  Extend x(type);
  return compareBy(a, b, relation, type,
                   [=](Word bits) { return (bits & x.mask) ^ x.sign; });
}

/// Returns what joins a comparison with the optional last operand.
static auto takeCombination(Decoder &d) {
  int how = d.takeOneOf({"and", "or", "xor"});
  require(d.size() == (how < 0 ? 3 : 4));
  return [how, other = how < 0 ? always : d.flag(3)](Warp &warp, Mask holds) {
    Mask bits = warp.test(other);
    return how <= 0 ? holds & bits : how == 1 ? holds | bits : holds ^ bits;
  };
}

static Handler decodeSetp(Decoder &d) {
  Type type = d.takeType();
  Comparison compare = decodeComparison(d, type);
  auto combine = takeCombination(d);
  Flag first = d.resultFlag(d[0]), second = d.secondResultFlag();
  return [=](Warp &warp, Mask lanes) {
    Mask holds = compare(warp, lanes, 0);
    Mask p = combine(warp, holds);
    Mask q = combine(warp, type.count == 2 ? compare(warp, lanes, 1) : ~holds);
    warp.set(first, lanes, p);
    warp.set(second, lanes, q);
  };
}

static Handler decodeSet(Decoder &d) {
  Type to = d.takeType(), type = d.takeType();
  Comparison compare = decodeComparison(d, type);
  auto combine = takeCombination(d);
  Value result = d.result();
  Word yes = to.isFloat() ? to.format->encode(1.0)
                          : lowBits(type.count == 2 ? 16 : to.bits);
  return [=](Warp &warp, Mask lanes) {
    Mask low = combine(warp, compare(warp, lanes, 0));
    Mask high = type.count == 2 ? combine(warp, compare(warp, lanes, 1)) : 0;
    forEachLane(lanes, [&](unsigned lane) {
      warp[result][lane] = (low >> lane & 1) * yes | (high >> lane & 1) * yes
                                                         << 16;
    });
  };
}

static Handler decodeSelp(Decoder &d) {
  Type type = d.takeType();
  Value result = d.result(), first = d.source(1, type),
        second = d.source(2, type);
  return [=, flag = d.flag(3)](Warp &warp, Mask lanes) {
    Mask holds = warp.test(flag);
    const Lanes &a = warp[first], &b = warp[second];
    Lanes &out = warp[result];
    forEachLane(lanes, [&](unsigned lane) {
      out[lane] = holds >> lane & 1 ? a[lane] : b[lane];
    });
  };
}

static Handler decodeSlct(Decoder &d) {
  Type type = d.takeType(), by = d.takeType();
  FloatMode mode{&f32Format, d.take("ftz")};
  return map(d.result(), d.source(1, type), d.source(2, type), d.source(3, by),
             [=](Word a, Word b, Word c) {
               return (by.isFloat() ? mode.read(c) : int32_t(c)) >= 0 ? a : b;
             });
}

static Handler decodeTestp(Decoder &d) {
  int test = d.takeOneOf(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Type type = d.takeType();
  require(test >= 0 && type.isFloat());
  Flag result = d.resultFlag(d[0]);
  return [=, source = d.source(1, type)](Warp &warp, Mask lanes) {
    Mask holds = 0;
    forEachLane(lanes, [&](unsigned lane) {
      Word bits = warp[source][lane];
      double x = type.format->decode(bits);
      bool isSubnormal = x == x && FloatMode{type.format, true}.read(bits) != x;
      // Zero counts as normal.
      bool answers[] = {std::isfinite(x),
                        std::isinf(x),
                        x == x,
                        x != x,
                        std::isfinite(x) && !isSubnormal,
                        isSubnormal};
      holds |= Mask(answers[test]) << lane;
    });
    warp.set(result, lanes, holds);
  };
}

const Decoders &ptx::getComparisonDecoders() {
  static const Decoders decoders = {{"selp", decodeSelp},
                                    {"set", decodeSet},
                                    {"setp", decodeSetp},
                                    {"slct", decodeSlct},
                                    {"testp", decodeTestp}};
  return decoders;
}
