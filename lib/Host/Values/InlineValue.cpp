//===- InlineValue.cpp - Values such as 2x2xf32=1,2,3,4 -------------------===//

#include "Host/Values/InlineValue.h"
#include "Core/Error.h"
#include "Core/ValueType.h"
#include "Host/Values/SmallFloat.h"
#include "disc-ral/Runtime/MemRef.h"

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <limits>

using namespace disc_ral;
using namespace disc_ral::host;
using namespace disc_ral::runtime;

template <typename... Ts>
[[noreturn]] static void reject(const Ts &...pieces) {
  throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, pieces...);
}

/// Calls `visit` with a value of the C++ type that `element` stands for.
template <typename Visit>
static void withElementType(int32_t element, Visit visit) {
  auto match = [&](auto... values) {
    ((elementOf<decltype(values)>() == element ? visit(values) : void()), ...);
  };
  match(bool(), int8_t(), int16_t(), int32_t(), int64_t(), uint8_t(),
        uint16_t(), uint32_t(), uint64_t(), Float16(), BFloat16(), float(),
        double());
}

template <typename T>
static constexpr SmallFloat formatOf =
    std::is_same_v<T, Float16> ? float16Format : bfloat16Format;

static std::string_view trim(std::string_view text) {
  const char *blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

template <typename T>
static T parseInteger(std::string_view text) {
  bool negative = text[0] == '-';
  const char *begin = text.data() + (negative || text[0] == '+');
  const char *end = text.data() + text.size();
  uint64_t magnitude = 0;
  auto [next, status] = std::from_chars(begin, end, magnitude);
  if (next != end || next == begin)
    reject("'", text, "' is not an integer");
  using Limits = std::numeric_limits<T>;
  if (status != std::errc() ||
      magnitude > (negative ? -uint64_t(int64_t(Limits::min()))
                            : uint64_t(Limits::max())))
    reject(text, " is out of range for ", disc_ral_element_name(elementOf<T>()),
           " (", Limits::min(), " to ", Limits::max(), ")");
  return T(negative ? -magnitude : magnitude);
}

template <typename T>
static T parseReal(std::string_view text) {
  std::string terminated(text);
  char *end = nullptr;
  errno = 0;
  // Through `double`, an f32 would be rounded twice.
  double value = std::is_same_v<T, float>
                     ? std::strtof(terminated.c_str(), &end)
                     : std::strtod(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size())
    reject("'", text, "' is not a number");
  bool overflows = errno == ERANGE && std::isinf(value);
  T result;
  if constexpr (std::is_floating_point_v<T>) {
    result = T(value);
  } else {
    result.bits = formatOf<T>.encode(value);
    overflows |=
        std::isfinite(value) && std::isinf(formatOf<T>.decode(result.bits));
  }
  if (overflows)
    reject(text, " is out of range for ",
           disc_ral_element_name(elementOf<T>()));
  return result;
}

template <typename T>
static T parseElement(std::string_view text) {
  if (text.empty())
    reject("a value is missing between commas");
  if constexpr (std::is_same_v<T, bool>)
    return text == "true" || (text != "false" && parseInteger<bool>(text));
  else if constexpr (std::is_integral_v<T>)
    return parseInteger<T>(text);
  else
    return parseReal<T>(text);
}

static Array parseType(std::string_view text) {
  Array array;
  while (!text.empty() && text[0] >= '0' && text[0] <= '9') {
    int64_t size = 0;
    const char *end = text.data() + text.size();
    auto [next, status] = std::from_chars(&text[0], end, size);
    if (status != std::errc())
      reject("the shape is too large");
    if (next == end || *next != 'x')
      reject("expected 'x' and an element type after the size ", size);
    array.sizes.push_back(size);
    text.remove_prefix(next + 1 - text.data());
  }

  std::string_view name = text == "index"             ? "i64"
                          : text.substr(0, 2) == "si" ? text.substr(1)
                                                      : text;
  std::optional<ValueType> type = ValueType::parse(name);
  if (!type || type->rank != DISC_RAL_SCALAR) {
    std::string known;
    for (int32_t element = 1; disc_ral_element_name(element); ++element)
      known += concat(disc_ral_element_name(element), ", ");
    reject("unknown element type '", text, "'; expected ", known, "or index");
  }
  array.element = type->element;
  return array;
}

Array disc_ral::host::parseInlineValue(std::string_view text) {
  size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    reject("expected a .npy file, or a value such as 2x2xf32=1,2,3,4 or i32=7");
  Array array = parseType(trim(text.substr(0, equals)));
  std::string_view values = trim(text.substr(equals + 1));

  size_t expected = array.countBytes() / disc_ral_element_bytes(array.element);
  size_t actual =
      values.empty() ? 0 : std::count(values.begin(), values.end(), ',') + 1;
  if (actual != expected)
    reject("expected ", countOf(expected, "value"), ", got ", actual);

  withElementType(array.element, [&](auto value) {
    for (size_t index = 0; index < expected; ++index) {
      size_t comma = values.find(',');
      value = parseElement<decltype(value)>(trim(values.substr(0, comma)));
      array.bytes.append(reinterpret_cast<const char *>(&value), sizeof(value));
      values.remove_prefix(comma + 1);
    }
  });
  return array;
}

//===----------------------------------------------------------------------===//
// Formatting
//===----------------------------------------------------------------------===//

template <typename T>
static std::string formatReal(T value) {
  if (std::isnan(value))
    return "nan";
  T magnitude = std::fabs(value);
  bool plain = magnitude == 0 || (magnitude >= T(1e-4) && magnitude < T(1e15));
  char buffer[64];
  return {buffer, std::to_chars(buffer, std::end(buffer), value,
                                plain ? std::chars_format::fixed
                                      : std::chars_format::scientific)
                      .ptr};
}

/// The fewest digits that round back to `bits`, but whole numbers in full.
static std::string formatSmallFloat(SmallFloat format, uint16_t bits) {
  double exact = format.decode(bits);
  if (!std::isfinite(exact) ||
      (exact == std::floor(exact) && std::fabs(exact) < 1e15))
    return formatReal(exact);
  for (int digits = 1;; ++digits) {
    char buffer[64];
    char *end = std::to_chars(buffer, std::end(buffer), exact,
                              std::chars_format::general, digits)
                    .ptr;
    double rounded = 0;
    std::from_chars(buffer, end, rounded);
    if (format.encode(rounded) == bits)
      return formatReal(rounded);
  }
}

template <typename T>
static std::string formatElement(const char *bytes) {
  if constexpr (std::is_same_v<T, bool>) {
    return *bytes & 1 ? "1" : "0";
  } else {
    T value;
    std::memcpy(&value, bytes, sizeof(T));
    if constexpr (std::is_integral_v<T>)
      return std::to_string(value);
    else if constexpr (std::is_floating_point_v<T>)
      return formatReal(value);
    else
      return formatSmallFloat(formatOf<T>, value.bits);
  }
}

std::string disc_ral::host::formatInlineValue(const Array &array) {
  std::string text;
  for (int64_t size : array.sizes)
    text += concat(size, "x");
  text += concat(disc_ral_element_name(array.element), "=");
  withElementType(array.element, [&](auto value) {
    for (size_t offset = 0; offset < array.bytes.size();
         offset += sizeof(value)) {
      if (offset)
        text += ',';
      text += formatElement<decltype(value)>(&array.bytes[offset]);
    }
  });
  return text;
}
