//===- Error.h - Failures inside the runtime --------------------*- C++ -*-===//
//
// The runtime throws internally. Every function that C or generated code calls
// catches, so that no exception crosses the ABI.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_ERROR_H
#define DISC_RAL_RUNTIME_CORE_ERROR_H

#include "disc-ral-c/runtime.h"

#include <string>
#include <string_view>
#include <type_traits>

struct disc_ral_error_t {
  int32_t code;
  std::string message;
  /// What failed; empty if it was neither.
  std::string kernel = {}, handler = {};
};

namespace disc_ral::runtime {

struct Error : disc_ral_error_t {
  /// The message starts with a source location already.
  bool located = false;
};

template <typename T>
void appendPiece(std::string &text, const T &piece) {
  if constexpr (std::is_integral_v<T>)
    text += std::to_string(piece);
  else
    text += piece;
}

/// Joins strings and integers.
template <typename... Ts>
std::string concat(const Ts &...pieces) {
  std::string text;
  (appendPiece(text, pieces), ...);
  return text;
}

/// "1 input", "2 inputs".
std::string countOf(uint64_t count, std::string_view noun);

/// Throws an Error. `location` may be null.
[[noreturn]] void throwMessage(int32_t code, const char *location,
                               const std::string &message);

/// Out of line, so that a check costs a hot path only its branch.
template <typename... Ts>
[[noreturn, gnu::cold, gnu::noinline]] void
throwErrorAt(int32_t code, const char *location, const Ts &...pieces) {
  throwMessage(code, location, concat(pieces...));
}

template <typename... Ts>
[[noreturn, gnu::cold, gnu::noinline]] void throwError(int32_t code,
                                                       const Ts &...pieces) {
  throwMessage(code, nullptr, concat(pieces...));
}

/// Describes the exception that is being handled.
Error currentError() noexcept;

/// Moves `error` to the heap for a C caller.
disc_ral_error_t *exportError(Error error) noexcept;

/// Runs `body` on behalf of a C caller.
template <typename Body>
disc_ral_error_t *catchErrors(Body &&body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return exportError(currentError());
  }
}

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_ERROR_H
