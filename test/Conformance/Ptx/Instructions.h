//===- Instructions.h - Single instructions, and what they give -*- C++ -*-===//

#ifndef DISC_RAL_TEST_CONFORMANCE_PTX_INSTRUCTIONS_H
#define DISC_RAL_TEST_CONFORMANCE_PTX_INSTRUCTIONS_H

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace disc_ral::test {

template <typename To, typename From>
To bitCast(From from) {
  To to = {};
  std::memcpy(&to, &from, std::min(sizeof(to), sizeof(from)));
  return to;
}

/// A floating-point format, in arithmetic that is slow and plain.
struct Real {
  long double decode(uint64_t bits) const;
  /// Rounds as the host is set to.
  uint64_t encode(long double value) const;

  int exponentBits, fractionBits;
};

inline constexpr Real f16{5, 10}, bf16{8, 7}, f32{8, 23}, f64{11, 52};

struct Case {
  /// Its sources are %h, %r and %d with the numbers 1 to 3, which have the low
  /// 16, 32 and 64 bits of the inputs. Its result has the number 0. It may also
  /// use %p, %q and the number 4.
  std::string ptx;
  std::function<uint64_t(uint64_t, uint64_t, uint64_t)> compute;
  /// What the inputs and the result are, if not integers.
  const Real *from = nullptr, *to = from;
  /// The error that is allowed, as a share of the result or of `floor`.
  double tolerance = 0, floor = 0;
  /// Inputs that are larger are left out.
  double limit = 0;
  int arch = 80;
};

void addIntegerCases(std::vector<Case> &cases);
void addFloatCases(std::vector<Case> &cases);

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_CONFORMANCE_PTX_INSTRUCTIONS_H
