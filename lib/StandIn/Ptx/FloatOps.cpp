//===- FloatOps.cpp - Floating-point arithmetic ---------------------------===//

#include "Decoder.h"
#include "Floats.h"

#include <cfenv>

using namespace ptx;
using Word = uint64_t;

namespace {
struct Form {
  explicit Form(Decoder &d)
      : type(d.takeType()),
        mode{type.format, d.take("ftz"), d.take("sat"), d.take("relu")} {}

  Type type;
  FloatMode mode;
};
} // namespace

/// The slow way, for any form: each element as a `double`.
static Handler
mapElements(Decoder &d, const Form &form, size_t arity,
            const std::function<double(double, double, double)> &compute) {
  return map(d, form.type, arity, [form, compute](Word a, Word b, Word c) {
    Word result = 0;
    for (unsigned index = 0; index < form.type.count; ++index) {
      unsigned shift = index * form.type.bits;
      const FloatMode &mode = form.mode;
      result |= mode.write(compute(mode.read(a >> shift), mode.read(b >> shift),
                                   mode.read(c >> shift)))
                << shift;
    }
    return result;
  });
}

/// `compute` works in `float` for f32, and otherwise in `double`, which is so
/// much wider than a half that the second rounding changes nothing.
template <typename Compute>
static Handler mapFloats(Decoder &d, const Form &form, size_t arity,
                         Compute compute) {
  auto mapAs = [&](auto zero) {
    using T = decltype(zero);
    return map(d, form.type, arity, [=](Word a, Word b, Word c) {
      return bitsOf(T(compute(as<T>(a), as<T>(b), as<T>(c))));
    });
  };
  if (form.type.is(f64Format))
    return mapAs(0.0);
  if (!form.type.is(f32Format))
    return mapElements(d, form, arity, compute);
  if (form.type.count == 1 && !form.mode.flushes && !form.mode.saturates)
    return mapAs(0.0f);
  return mapElements(d, form, arity, [=](float a, float b, float c) -> double {
    return compute(a, b, c);
  });
}

/// Has the host round as the instruction says.
template <typename Compute>
static Handler decodeRounded(Decoder &d, size_t arity, Compute compute) {
  Rounding rounding = d.takeRounding().value_or(Rounding::Nearest);
  Form form(d);
  Handler handler = mapFloats(d, form, arity, compute);
  if (rounding == Rounding::Nearest)
    return handler;
  require(form.type.bits >= 32 && rounding != Rounding::NearestAway);
  int host = rounding == Rounding::Zero   ? FE_TOWARDZERO
             : rounding == Rounding::Down ? FE_DOWNWARD
                                          : FE_UPWARD;
  return [=](Warp &warp, Mask lanes) {
    std::fesetround(host);
    handler(warp, lanes);
    std::fesetround(FE_TONEAREST);
  };
}

/// A result that the format holds exactly stays. Any other becomes the worse
/// of its two neighbours, among the numbers whose last `lostBits` are zero.
static double spoil(double exact, const Format &format, int lostBits) {
  Format coarse{format.exponentBits, format.fractionBits - lostBits};
  Word nearest = coarse.encode(exact);
  if (!std::isfinite(coarse.decode(nearest)) || coarse.decode(nearest) == 0)
    return exact;
  Word down = coarse.encode(exact, Rounding::Down);
  double worse = coarse.decode(
      nearest == down ? coarse.encode(exact, Rounding::Up) : down);
  // The neighbour must not be an infinity, or a subnormal that may be flushed.
  Word bits = format.encode(worse);
  return std::isfinite(worse) && format.flush(bits) == bits ? worse : exact;
}

static Handler decodeApproximate(Decoder &d, size_t arity,
                                 double (*compute)(double, double),
                                 int lostBits = 0) {
  Form form(d);
  if (form.type.is(f64Format)) {
    // With .ftz, only the upper word of the source and of the result counts.
    Word mask = form.mode.flushes ? ~lowBits(32) : ~Word(1);
    return map(d, form.type, 1, [=](Word a, Word, Word) {
      double x = form.mode.read(form.mode.flushes ? a & mask : a);
      return form.mode.write(compute(x, 0)) & mask;
    });
  }
  // The halves are within their bounds only if they are rounded well.
  return mapElements(d, form, arity, [=](double a, double b, double) {
    return form.type.bits == 32 ? spoil(compute(a, b), f32Format, lostBits)
                                : compute(a, b);
  });
}

template <double (*Compute)(double), int LostBits = 0>
static Handler decodeFunction(Decoder &d) {
  require(d.take("approx"));
  return decodeApproximate(
      d, 1, [](double a, double) { return Compute(a); }, LostBits);
}

template <template <typename> class Compute>
static Handler decodeBinary(Decoder &d) {
  return decodeRounded(
      d, 2, [](auto a, auto b, auto) { return Compute<decltype(a)>()(a, b); });
}

/// Rounds to odd, so that rounding again to a half is like rounding once.
static double fuseHalves(double a, double b, double c) {
  double product = a * b, sum = product + c, part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  if (!std::isfinite(sum) || error == 0 || bitsOf(sum) & 1)
    return sum;
  return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

static Handler decodeFma(Decoder &d) {
  Type type = d.peekType();
  auto fuse = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
  if (type.bits >= 32)
    return countMultiplyAdds(type.count, decodeRounded(d, 3, fuse));
  require(d.take("rn"));
  return countMultiplyAdds(type.count, mapElements(d, Form(d), 3, fuseHalves));
}

static Handler decodeDiv(Decoder &d) {
  if (d.take("full"))
    return decodeApproximate(d, 2, [](double a, double b) { return a / b; });
  if (!d.take("approx"))
    return decodeBinary<std::divides>(d);
  // It multiplies by a reciprocal, which is zero for the largest divisors.
  return decodeApproximate(d, 2, [](double a, double b) {
    return std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
  });
}

static Handler decodeRcp(Decoder &d) {
  if (d.take("approx"))
    return decodeApproximate(d, 1, [](double a, double) { return 1 / a; });
  return decodeRounded(d, 1, [](auto a, auto, auto) { return 1 / a; });
}

static Handler decodeSqrt(Decoder &d) {
  if (d.take("approx"))
    return decodeApproximate(d, 1,
                             [](double a, double) { return std::sqrt(a); });
  return decodeRounded(d, 1, [](auto a, auto, auto) { return std::sqrt(a); });
}

/// With its last bit lost, an f64 must still be within the one ulp that CUDA
/// documents, so it cannot be rounded twice.
static double reciprocalRoot(double a) {
  return double(1 / std::sqrt(static_cast<long double>(a)));
}

template <bool IsMax>
static Handler decodeExtreme(Decoder &d) {
  bool keepsNaN = d.take("NaN"), xorsSigns = d.take("xorsign");
  bool dropsSigns = d.take("abs");
  size_t arity = d.size() - 1;
  require(arity == 2 || arity == 3);
  // With two sources, the third is the second again.
  return mapFloats(d, Form(d), arity, [=](auto a, auto b, auto c) {
    if (keepsNaN && (std::isunordered(a, b) || std::isnan(c)))
      return a + b + c;
    bool isNegative = xorsSigns && std::signbit(a) != std::signbit(b);
    if (dropsSigns)
      a = std::abs(a), b = std::abs(b), c = std::abs(c);
    auto chosen = pickExtreme<IsMax>(pickExtreme<IsMax>(a, b), c);
    return isNegative ? -chosen : chosen;
  });
}

static Handler decodeAbs(Decoder &d) {
  return mapFloats(d, Form(d), 1,
                   [](auto a, auto, auto) { return std::abs(a); });
}

static Handler decodeNeg(Decoder &d) {
  return mapFloats(d, Form(d), 1, [](auto a, auto, auto) { return -a; });
}

static Handler decodeCopysign(Decoder &d) {
  Type type = d.takeType();
  return map(d, type, 2, [sign = type.format->getSign()](Word a, Word b, Word) {
    return (a & sign) | (b & ~sign);
  });
}

const Decoders &ptx::getFloatDecoders() {
  static const Decoders decoders = {{"abs", decodeAbs},
                                    {"add", decodeBinary<std::plus>},
                                    {"copysign", decodeCopysign},
                                    {"cos", decodeFunction<::cos, 1>},
                                    {"div", decodeDiv},
                                    {"ex2", decodeFunction<::exp2>},
                                    {"fma", decodeFma},
                                    {"lg2", decodeFunction<::log2>},
                                    {"mad", decodeFma},
                                    {"max", decodeExtreme<true>},
                                    {"min", decodeExtreme<false>},
                                    {"mul", decodeBinary<std::multiplies>},
                                    {"neg", decodeNeg},
                                    {"rcp", decodeRcp},
                                    {"rsqrt", decodeFunction<reciprocalRoot>},
                                    {"sin", decodeFunction<::sin, 1>},
                                    {"sqrt", decodeSqrt},
                                    {"sub", decodeBinary<std::minus>},
                                    {"tanh", decodeFunction<::tanh, 10>}};
  return decoders;
}
