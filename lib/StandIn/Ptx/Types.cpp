//===- Types.cpp - PTX's types, and their arithmetic ----------------------===//

#include "Types.h"

#include <algorithm>
#include <cmath>
#include <map>

using namespace ptx;

std::optional<Type> Type::parse(std::string_view name) {
  static const std::map<std::string_view, Type> types = {
      {"pred", {Predicate, 1}},
      {"b8", {Bits, 8}},
      {"b16", {Bits, 16}},
      {"b32", {Bits, 32}},
      {"b64", {Bits, 64}},
      {"u4", {Unsigned, 4}},
      {"u8", {Unsigned, 8}},
      {"u16", {Unsigned, 16}},
      {"u16x2", {Unsigned, 16, 2}},
      {"u32", {Unsigned, 32}},
      {"u64", {Unsigned, 64}},
      {"s4", {Signed, 4}},
      {"s8", {Signed, 8}},
      {"s16", {Signed, 16}},
      {"s16x2", {Signed, 16, 2}},
      {"s32", {Signed, 32}},
      {"s64", {Signed, 64}},
      {"e4m3", {Float, 8, 1, &e4m3Format}},
      {"e4m3x2", {Float, 8, 2, &e4m3Format}},
      {"e5m2", {Float, 8, 1, &e5m2Format}},
      {"e5m2x2", {Float, 8, 2, &e5m2Format}},
      {"f16", {Float, 16, 1, &f16Format}},
      {"f16x2", {Float, 16, 2, &f16Format}},
      {"bf16", {Float, 16, 1, &bf16Format}},
      {"bf16x2", {Float, 16, 2, &bf16Format}},
      {"tf32", {Float, 32, 1, &tf32Format}},
      {"f32", {Float, 32, 1, &f32Format}},
      {"f32x2", {Float, 32, 2, &f32Format}},
      {"f64", {Float, 64, 1, &f64Format}}};
  auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

double Format::decode(uint64_t bits) const {
  if (this == &f64Format)
    return as<double>(bits);
  if (this == &f32Format)
    return as<float>(bits);
  uint64_t magnitude = bits & (getSign() - 1);
  double value = hasInfinity && magnitude == getLargest() + 1 ? INFINITY : NAN;
  if (magnitude <= getLargest()) {
    uint64_t exponent = magnitude >> fractionBits;
    uint64_t mantissa = (magnitude & lowBits(fractionBits)) |
                        uint64_t(exponent != 0) << fractionBits;
    uint64_t scale = std::max<uint64_t>(exponent, 1) + 1023 -
                     lowBits(exponentBits - 1) - fractionBits;
    value = double(mantissa) * as<double>(scale << 52);
  }
  return bits & getSign() ? -value : value;
}

uint64_t Format::encode(double value, Rounding rounding) const {
  uint64_t bits = bitsOf(value);
  if (this == &f64Format)
    return bits;
  if (std::isnan(value))
    return getSign() - 1;
  if (std::isinf(value))
    return (value < 0 ? getSign() : 0) | (getLargest() + 1);
  int exponent = bits >> 52 & 0x7ff;
  return encode(bits >> 63,
                (bits & lowBits(52)) | uint64_t(exponent != 0) << 52,
                std::max(exponent, 1) - 1075, rounding);
}

uint64_t Format::encode(bool isNegative, uint64_t mantissa, int exponent,
                        Rounding rounding) const {
  uint64_t sign = isNegative ? getSign() : 0;
  if (mantissa == 0)
    return sign;
  int bias = lowBits(exponentBits - 1);
  int top = std::max(exponent + 63 - __builtin_clzll(mantissa), 1 - bias);
  int dropped = std::min(top - fractionBits - exponent, 100);

  using Wide = unsigned __int128;
  Wide kept = dropped > 0 ? Wide(mantissa) >> dropped : mantissa << -dropped;
  bool isOutward = rounding == (isNegative ? Rounding::Down : Rounding::Up);
  if (dropped > 0) {
    Wide rest = mantissa - (kept << dropped), half = Wide(1) << (dropped - 1);
    if (rounding == Rounding::Nearest)
      kept += rest + (kept & 1) > half;
    else if (rounding == Rounding::NearestAway)
      kept += rest >= half;
    else
      kept += isOutward && rest;
  }
  // The leading bit adds one to the exponent's field, and so does a carry.
  uint64_t magnitude = (uint64_t(top + bias - 1) << fractionBits) + kept;
  bool mayOverflow = isOutward || rounding == Rounding::Nearest ||
                     rounding == Rounding::NearestAway;
  return sign | std::min(magnitude, getLargest() + mayOverflow);
}
