//===- Printer.cpp - gpu.printf -------------------------------------------===//

#include "Core/Printer.h"
#include "Core/Error.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory_resource>
#include <string>

using namespace disc_ral::runtime;

/// Bounds a width or a precision, and so the memory that one value takes.
static constexpr int64_t maxField = 1 << 20;

namespace {

class Formatter {
public:
  Formatter(const char *format, const char *kinds, const void *values,
            std::pmr::string &text)
      : format(format), cursor(format), kinds(kinds ? kinds : ""),
        values(static_cast<const char *>(values)), text(text) {}

  void run() {
    while (*cursor) {
      const char *start = cursor;
      if (*cursor != '%')
        cursor += std::strcspn(cursor, "%");
      else if (formatConversion())
        continue;
      text.append(start, cursor);
    }
  }

private:
  bool consume(char letter) {
    if (*cursor != letter)
      return false;
    ++cursor;
    return true;
  }

  template <typename T>
  T take() {
    T value;
    std::memcpy(&value, values, sizeof(T));
    values += sizeof(T);
    ++kinds;
    return value;
  }

  double takeReal() {
    return *kinds == 'f' ? take<double>() : double(take<int64_t>());
  }

  int64_t takeInteger() {
    if (*kinds != 'f')
      return take<int64_t>();
    double real = take<double>();
    if (std::fabs(real) < 0x1p63)
      return int64_t(real);
    return std::isnan(real) ? 0 : real < 0 ? INT64_MIN : INT64_MAX;
  }

  /// A field past the limit stays past it.
  int parseField() {
    if (consume('*'))
      return *kinds ? std::clamp(takeInteger(), -maxField - 1, maxField + 1)
                    : 0;
    int64_t field = 0;
    for (; *cursor >= '0' && *cursor <= '9'; ++cursor)
      field = std::min(field * 10 + (*cursor - '0'), maxField + 1);
    return field;
  }

  /// The width in bits that a length modifier gives an integer.
  int parseLength() {
    if (consume('h'))
      return consume('h') ? 8 : 16;
    size_t length = std::strspn(cursor, "lLqjzt");
    cursor += length;
    return length ? 64 : 32;
  }

  /// Formats `value` with a specification rebuilt from the parsed fields, so
  /// that the C library never sees the program's own text.
  template <typename T>
  void append(const char *extraFlags, int precision, const char *length,
              char conversion, T value) {
    if (std::abs(width) > maxField || precision > maxField)
      throwError(DISC_RAL_ERROR_FAILED, "a width or precision in the format '",
                 std::string_view(format, cursor - format),
                 "' of gpu.printf is over the limit of ", int64_t(maxField));
    char specification[24];
    std::snprintf(specification, sizeof(specification), "%%%s%s*.*%s%c", flags,
                  extraFlags, length, conversion);
    char buffer[128];
    int size = std::snprintf(buffer, sizeof(buffer), specification, width,
                             precision, value);
    if (size < 0)
      throw std::bad_alloc();
    if (size_t(size) < sizeof(buffer)) {
      text.append(buffer, size);
      return;
    }
    text.resize(text.size() + size);
    std::snprintf(&text[text.size() - size], size + 1, specification, width,
                  precision, value);
  }

  /// Returns false if the text up to the cursor is to be printed as written.
  bool formatConversion() {
    ++cursor;
    if (consume('%')) {
      text += '%';
      return true;
    }
    std::memset(flags, 0, sizeof(flags));
    for (; *cursor && std::strchr("-+ #0", *cursor); ++cursor)
      if (!std::strchr(flags, *cursor))
        flags[std::strlen(flags)] = *cursor;
    width = parseField();
    int precision = consume('.') ? parseField() : -1;
    int dropped = 64 - parseLength();
    if (!*cursor)
      return false;
    char conversion = *cursor++;
    if (!*kinds || !std::strchr("diouxXcpeEfFgGaAsn", conversion))
      return false;

    if (std::strchr("eEfFgGaA", conversion)) {
      append("", precision, "", conversion, takeReal());
      return true;
    }
    unsigned long long bits = takeInteger();
    if (conversion == 'd' || conversion == 'i')
      append("", precision, "ll", 'd',
             static_cast<long long>(bits << dropped) >> dropped);
    else if (conversion == 'c')
      append("", -1, "", 'c', int(bits & 0xff));
    else if (conversion == 'p')
      append("#", -1, "ll", 'x', bits);
    else if (std::strchr("ouxX", conversion))
      append("", precision, "ll", conversion, bits << dropped >> dropped);
    else
      return false;
    return true;
  }

  const char *format, *cursor;
  const char *kinds;
  const char *values;
  std::pmr::string &text;
  char flags[6] = {};
  int width = 0;
};

} // namespace

void Printer::print(const char *format, const char *kinds, const void *values) {
  // An ordinary line needs no heap.
  char storage[1024];
  std::pmr::monotonic_buffer_resource arena(storage, sizeof(storage));
  std::pmr::string text(&arena);
  text.reserve(sizeof(storage) / 2);
  Formatter(format ? format : "", kinds, values, text).run();

  if (!sink) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    return;
  }
  std::lock_guard lock(mutex);
  sink(userData, text.data(), text.size());
}
