//===- Lexer.cpp - The tokens of PTX --------------------------------------===//

#include "Lexer.h"

#include <algorithm>
#include <charconv>

using namespace ptx;

static bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

static bool isWordLetter(char letter) {
  return isDigit(letter) || ((letter | 32) >= 'a' && (letter | 32) <= 'z') ||
         letter == '_' || letter == '$' || letter == '%' || letter == '.';
}

void Lexer::advance() {
  auto at = [&](size_t index) { return index < text.size() ? text[index] : 0; };
  for (; position < text.size(); ++position) {
    std::string_view start = text.substr(position, 2);
    if (start == "//") {
      position = std::min(text.find('\n', position), text.size()) - 1;
    } else if (start == "/*") {
      size_t end = text.find("*/", position + 2);
      if (end == std::string_view::npos)
        fail("a comment does not end");
      line += std::count(&text[position], &text[end], '\n');
      position = end + 1;
    } else if (start[0] == '\n') {
      ++line;
    } else if (static_cast<unsigned char>(start[0]) > ' ') {
      break;
    }
  }

  size_t start = position;
  char first = at(position);
  position += position < text.size();
  if (first == '"') {
    for (; at(position) != '"'; position += 1 + (at(position) == '\\'))
      if (position >= text.size())
        fail("a string does not end");
    ++position;
  } else if (isWordLetter(first)) {
    bool isDecimal = isDigit(first) && (first != '0' || at(position) == '.');
    for (;; ++position) {
      char next = at(position);
      // Directives may follow each other with no space between.
      if (first == '.' && next == '.')
        break;
      if (next == ':' && at(position + 1) == ':')
        ++position;
      else if (!isWordLetter(next) &&
               !(isDecimal && (next == '-' || next == '+') &&
                 (at(position - 1) | 32) == 'e'))
        break;
    }
  }
  token = text.substr(start, position - start);
}

std::string_view Lexer::take() {
  if (token.empty())
    fail("it ends early");
  std::string_view taken = token;
  advance();
  return taken;
}

bool Lexer::consume(std::string_view wanted) {
  if (token != wanted)
    return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view wanted) {
  if (!consume(wanted))
    fail("expected '", wanted, "', but found '", token, "'");
}

bool Lexer::isAtNumber() const { return !token.empty() && isDigit(token[0]); }

uint64_t Lexer::takeInteger() {
  std::string_view digits = token;
  if (!digits.empty() && digits.back() == 'U')
    digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    char letter = digits[1] | 32;
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    digits.remove_prefix(base == 8 ? 1 : 2);
  }
  uint64_t value = 0;
  const char *end = digits.data() + digits.size();
  auto result = std::from_chars(end - digits.size(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end)
    fail("expected an integer, but found '", token, "'");
  advance();
  return value;
}

std::string Lexer::takeString() {
  if (token.empty() || token[0] != '"')
    fail("expected a string, but found '", token, "'");
  std::string content;
  for (size_t index = 1; index + 1 < token.size(); ++index) {
    char letter = token[index];
    if (letter == '\\' && isDigit(letter = token[++index])) {
      const char *start = &token[index];
      unsigned code = 0;
      const char *end = start + std::min<size_t>(3, token.size() - index);
      index += std::max(std::from_chars(start, end, code, 8).ptr, start + 1) -
               start - 1;
      letter = char(code);
    }
    content += letter;
  }
  advance();
  return content;
}
