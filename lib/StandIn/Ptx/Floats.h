//===- Floats.h - What floating-point instructions share --------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_FLOATS_H
#define DISC_RAL_STANDIN_PTX_FLOATS_H

#include "Types.h"

#include <algorithm>
#include <cmath>

namespace ptx {

/// How an instruction reads or writes one element.
struct FloatMode {
  double read(uint64_t bits) const {
    return format->decode(flushes ? format->flush(bits) : bits);
  }

  uint64_t write(double value, Rounding rounding = Rounding::Nearest) const {
    if (saturates)
      value = value > 0 ? std::min(value, 1.0) : 0;
    if (hasFloor && value <= 0)
      value = 0;
    uint64_t bits = format->encode(value, rounding), sign = format->getSign();
    if (staysFinite && !std::isnan(value))
      bits = (bits & sign) | std::min(bits & (sign - 1), format->getLargest());
    return flushes ? format->flush(bits) : bits;
  }

  const Format *format;
  /// .ftz, .sat, .relu and .satfinite
  bool flushes = false, saturates = false, hasFloor = false,
       staysFinite = false;
};

/// A NaN loses to a number, and -0 is less than +0.
template <bool IsMax, typename T>
T pickExtreme(T a, T b) {
  if (std::isunordered(a, b))
    return std::isnan(a) ? b : a;
  return (a == b ? std::signbit(b) : a > b) == IsMax ? a : b;
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_FLOATS_H
