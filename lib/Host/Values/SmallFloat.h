//===- SmallFloat.h - The 16-bit floating-point formats ---------*- C++ -*-===//

#ifndef DISC_RAL_HOST_VALUES_SMALLFLOAT_H
#define DISC_RAL_HOST_VALUES_SMALLFLOAT_H

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace disc_ral::host {

/// An IEEE-style format with a sign bit, `mantissaBits`, and the rest exponent.
struct SmallFloat {
  int mantissaBits;

  int bias() const { return (1 << (14 - mantissaBits)) - 1; }
  uint16_t infinity() const { return 0x7fff >> mantissaBits << mantissaBits; }

  double decode(uint16_t bits) const {
    int magnitude = bits & 0x7fff;
    int exponent = std::max(magnitude >> mantissaBits, 1);
    double value = std::ldexp(magnitude - ((exponent - 1) << mantissaBits),
                              exponent - bias() - mantissaBits);
    if (magnitude >= infinity())
      value = magnitude == infinity() ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
  }

  /// Rounds to nearest, ties to even.
  uint16_t encode(double value) const {
    int sign = std::signbit(value) ? 0x8000 : 0;
    if (!std::isfinite(value))
      return sign | infinity() |
             (std::isnan(value) ? 1 << (mantissaBits - 1) : 0);
    int exponent = value == 0 ? 1 : std::max(std::ilogb(value) + bias(), 1);
    // The leading one, and any carry from rounding, add into the exponent.
    int significand = std::lrint(
        std::ldexp(std::fabs(value), mantissaBits + bias() - exponent));
    return sign | std::min<int>(((exponent - 1) << mantissaBits) + significand,
                                infinity());
  }
};

inline constexpr SmallFloat float16Format{10};
inline constexpr SmallFloat bfloat16Format{7};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_VALUES_SMALLFLOAT_H
