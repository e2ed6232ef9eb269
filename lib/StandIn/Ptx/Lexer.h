//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_LEXER_H
#define DISC_RAL_STANDIN_PTX_LEXER_H

#include "Executor.h"
#include "Text.h"

namespace ptx {

/// A token is a word with its dots, such as `ld.global.f32`, a directive, a
/// number, a string with its quotes, or one mark.
class Lexer {
public:
  explicit Lexer(std::string_view text) : text(text) { advance(); }

  /// Empty at the end.
  std::string_view peek() const { return token; }
  std::string_view take();
  bool consume(std::string_view wanted);
  void expect(std::string_view wanted);
  bool isAtNumber() const;
  uint64_t takeInteger();
  /// Without its quotes and escapes.
  std::string takeString();

  /// That of the next token.
  unsigned getLine() const { return line; }

  template <typename... Ts>
  [[noreturn]] void fail(const Ts &...pieces) const {
    throw SyntaxError{join("line ", line, " of the PTX: ", pieces...)};
  }

private:
  void advance();

  std::string_view text, token;
  size_t position = 0;
  unsigned line = 1;
};

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_LEXER_H
