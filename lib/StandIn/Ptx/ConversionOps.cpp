//===- ConversionOps.cpp - Moves and conversions --------------------------===//

#include "Access.h"
#include "Decoder.h"
#include "Floats.h"

#include <chrono>

using namespace ptx;
using Word = uint64_t;

/// Gives the result `at`'s value plus `shift`.
static Handler moveAddress(Decoder &d, Address at, Word shift) {
  return map(d.result(), at.base, at.base, at.base, [=](Word base, Word, Word) {
    return ((base + at.offset) & at.mask) + shift;
  });
}

static Handler pack(Decoder &d, Type type) {
  std::vector<Value> parts = d.sources(1);
  unsigned bits = type.bits / parts.size();
  return [=, result = d.result()](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      Word whole = 0;
      for (size_t index = 0; index < parts.size(); ++index)
        whole |= (warp[parts[index]][lane] & lowBits(bits)) << index * bits;
      warp[result][lane] = whole;
    });
  };
}

static Handler unpack(Decoder &d, Type type) {
  std::vector<Value> parts = d.results();
  unsigned bits = type.bits / parts.size();
  return [=, source = d.source(1, type)](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      Word whole = warp[source][lane];
      for (size_t index = 0; index < parts.size(); ++index)
        warp[parts[index]][lane] = whole >> index * bits;
    });
  };
}

static Handler decodeMov(Decoder &d) {
  Type type = d.takeType();
  if (type.kind == Type::Predicate)
    return
        [result = d.resultFlag(d[0]), a = d.flag(1)](Warp &warp, Mask lanes) {
          warp.set(result, lanes, warp.test(a));
        };
  if (d.itemsOf(0).size() > 1)
    return unpack(d, type);
  if (d.itemsOf(1).size() > 1)
    return pack(d, type);
  if (const Variable *variable = d.findVariable(d[1]))
    return moveAddress(d, d.address(d[1], variable->space), 0);
  std::string_view name = d[1].name;
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer")
    return map(d.result(), sink, sink, sink, [](Word, Word, Word) -> Word {
      auto now = std::chrono::steady_clock::now().time_since_epoch();
      return std::chrono::nanoseconds(now).count();
    });
  return map(d, type, 1, [](Word a, Word, Word) { return a; });
}

static Word getWindow(Space space) {
  require(space != Space::Generic);
  return space == Space::Shared                               ? sharedWindow
         : space == Space::Local || space == Space::Parameter ? localWindow
                                                              : 0;
}

static Handler decodeCvta(Decoder &d) {
  bool isFromGeneric = d.take("to");
  Space space = d.takeSpace();
  d.takeType();
  return moveAddress(d, d.address(d[1], space),
                     isFromGeneric ? -getWindow(space) : getWindow(space));
}

static Handler decodeIsspacep(Decoder &d) {
  Space space = d.takeSpace();
  require(space == Space::Global || space == Space::Shared ||
          space == Space::Local);
  Flag result = d.resultFlag(d[0]);
  return [=, address = d.source(1)](Warp &warp, Mask lanes) {
    Mask holds = 0;
    forEachLane(lanes, [&](unsigned lane) {
      holds |= Mask(classify(warp[address][lane]) == space) << lane;
    });
    warp.set(result, lanes, holds);
  };
}

static Handler decodeMapa(Decoder &d) {
  Space space = d.takeSpace();
  d.takeType();
  Address at = d.address(d[1], space);
  return map(d.result(), at.base, d.source(2), sink,
             [=](Word base, Word rank, Word) {
               Word address = (base + at.offset) & at.mask;
               return (address & (sharedWindow | lowBits(sharedRankShift))) |
                      Word(std::min<uint32_t>(rank, 30) + 1) << sharedRankShift;
             });
}

static double roundToInteger(double x, Rounding rounding) {
  return rounding == Rounding::Nearest ? std::nearbyint(x)
         : rounding == Rounding::Zero  ? std::trunc(x)
         : rounding == Rounding::Down  ? std::floor(x)
                                       : std::ceil(x);
}

static Word clampTo(Type type, __int128 value) {
  __int128 largest = lowBits(type.bits - type.isSigned());
  return std::clamp<__int128>(value, type.isSigned() ? -largest - 1 : 0,
                              largest);
}

static __int128 widen(Type type, Word bits) {
  Word extended = Extend(type)(bits);
  return type.isSigned() ? __int128(int64_t(extended)) : __int128(extended);
}

static Handler convertFromInteger(Decoder &d, Type to, Type from) {
  bool saturates = d.take("sat");
  if (!to.isFloat() && saturates)
    return map(d, from, 1,
               [=](Word a, Word, Word) { return clampTo(to, widen(from, a)); });
  if (!to.isFloat())
    return map(d, from, 1,
               [x = Extend(from), y = Extend(to)](Word a, Word, Word) {
                 return y(x(a));
               });
  d.ignore({"ftz"});
  std::optional<Rounding> rounding = d.takeRounding();
  require(rounding.has_value());
  return map(d, from, 1, [=](Word a, Word, Word) {
    __int128 value = widen(from, a);
    if (saturates)
      value = value > 0;
    return to.format->encode(value < 0, value < 0 ? -value : value, 0,
                             *rounding);
  });
}

/// `cvt.pack` saturates two integers and shifts them into a third.
static Handler convertAndPack(Decoder &d) {
  Type to = d.takeType(), from = d.takeType();
  d.ignore({"b32"});
  require(d.take("sat"));
  return map(d.result(), d.source(1), d.source(2),
             d.size() > 3 ? d.source(3) : sink, [=](Word a, Word b, Word c) {
               for (Word part : {a, b})
                 c = c << to.bits |
                     (clampTo(to, widen(from, part)) & lowBits(to.bits));
               return c;
             });
}

static Handler decodeCvt(Decoder &d) {
  if (d.take("pack"))
    return convertAndPack(d);
  Type to = d.takeType(), from = d.takeType();
  if (!from.isFloat())
    return convertFromInteger(d, to, from);
  bool flushes = d.take("ftz"), saturates = d.take("sat");
  FloatMode in{from.format, flushes && from.is(f32Format)};
  int integral = d.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  if (!to.isFloat()) {
    require(integral >= 0);
    Word ofNaN =
        from.bits == 64 || to.bits == 64 ? Word(1) << (to.bits - 1) : 0;
    return map(d, from, 1, [=](Word a, Word, Word) {
      double x = roundToInteger(in.read(a), Rounding(integral));
      return x != x ? Extend(to)(ofNaN)
                    : clampTo(to, __int128(std::clamp(x, -0x1p65, 0x1p65)));
    });
  }

  FloatMode out{to.format, flushes && to.is(f32Format), saturates,
                d.take("relu"), d.take("satfinite")};
  Rounding rounding = d.takeRounding().value_or(Rounding::Nearest);
  auto convert = [=](Word bits) {
    double x = in.read(bits);
    Word result = out.write(
        integral < 0 ? x : roundToInteger(x, Rounding(integral)), rounding);
    return to.is(tf32Format) ? result << 13 : result;
  };
  if (to.count == 1)
    return map(d, from, 1, [=](Word a, Word, Word) { return convert(a); });
  if (from.count == 1)
    return map(d, from, 2, [=](Word a, Word b, Word) {
      return convert(a) << to.bits | convert(b);
    });
  return map(d, from, 1, [=](Word a, Word, Word) {
    return convert(a >> from.bits) << to.bits | convert(a);
  });
}

const Decoders &ptx::getConversionDecoders() {
  static const Decoders decoders = {{"cvt", decodeCvt},
                                    {"cvta", decodeCvta},
                                    {"isspacep", decodeIsspacep},
                                    {"mapa", decodeMapa},
                                    {"mov", decodeMov}};
  return decoders;
}
