//===- Types.h - PTX's types, and their arithmetic --------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_TYPES_H
#define DISC_RAL_STANDIN_PTX_TYPES_H

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace ptx {

/// In the order of the modifiers .rn, .rz, .rm, .rp and .rna.
enum class Rounding { Nearest, Zero, Down, Up, NearestAway };

/// A binary floating-point format.
struct Format {
  double decode(uint64_t bits) const;
  /// Rounds once. A NaN becomes the canonical one.
  uint64_t encode(double value, Rounding rounding = Rounding::Nearest) const;
  /// Rounds `mantissa` * 2^`exponent`.
  uint64_t encode(bool isNegative, uint64_t mantissa, int exponent,
                  Rounding rounding) const;
  /// Makes a subnormal zero.
  uint64_t flush(uint64_t bits) const {
    return (bits & (getSign() - 1)) >> fractionBits ? bits : bits & getSign();
  }

  uint64_t getSign() const {
    return uint64_t(1) << (exponentBits + fractionBits);
  }
  uint64_t getLargest() const {
    return getSign() - (hasInfinity ? uint64_t(1) << fractionBits : 1) - 1;
  }

  int exponentBits, fractionBits;
  bool hasInfinity = true;
};

inline constexpr Format f16Format{5, 10}, bf16Format{8, 7}, tf32Format{8, 10},
    f32Format{8, 23}, f64Format{11, 52}, e4m3Format{4, 3, false},
    e5m2Format{5, 2};

inline uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1;
}

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, Predicate };

  /// `name` has no dot.
  static std::optional<Type> parse(std::string_view name);

  bool isFloat() const { return kind == Float; }
  bool isSigned() const { return kind == Signed; }
  bool is(const Format &other) const { return format == &other; }
  unsigned getBytes() const { return (bits * count + 7) / 8; }

  Kind kind = Bits;
  /// Of each of the `count` elements.
  uint8_t bits = 32, count = 1;
  const Format *format = nullptr;
};

/// Reads an integer from the low bits of a register. The rest may be anything.
struct Extend {
  explicit Extend(Type type)
      : mask(lowBits(type.bits)),
        sign(type.isSigned() ? uint64_t(1) << (type.bits - 1) : 0) {}
  uint64_t operator()(uint64_t bits) const {
    return ((bits & mask) ^ sign) - sign;
  }

  uint64_t mask, sign;
};

/// Reads the low bits of a register as a `float` or a `double`.
template <typename T>
T as(uint64_t bits) {
  std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> own = bits;
  T value;
  std::memcpy(&value, &own, sizeof(T));
  return value;
}

inline uint64_t bitsOf(double value) {
  uint64_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

/// Arithmetic on f32 has one NaN.
inline uint64_t bitsOf(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return value == value ? bits : 0x7fffffff;
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_TYPES_H
