//===- Ptx.cpp - Reads the declarations in PTX ----------------------------===//

#include "Image.h"
#include "State.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <set>

using namespace standin;

static bool isWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) ||
         (letter && std::strchr("_$%.", letter));
}

/// Words, strings and single marks, without comments.
static std::vector<std::string> tokenize(std::string_view text) {
  std::vector<std::string> tokens;
  auto skipPast = [&](size_t from, std::string_view end) {
    return std::min(text.find(end, from), text.size()) + end.size();
  };
  for (size_t at = 0; at < text.size();) {
    size_t start = at++;
    if (text.substr(start, 2) == "//") {
      at = skipPast(at, "\n");
    } else if (text.substr(start, 2) == "/*") {
      at = skipPast(at, "*/");
    } else if (text[start] == '"') {
      at = skipPast(at, "\"");
    } else if (!std::isspace(static_cast<unsigned char>(text[start]))) {
      while (isWordLetter(text[start]) && at < text.size() &&
             isWordLetter(text[at]))
        ++at;
      tokens.emplace_back(text.substr(start, at - start));
    }
  }
  return tokens;
}

namespace {

class Parser {
public:
  explicit Parser(std::string_view text) : tokens(tokenize(text)) {}

  Code parse() {
    if (!consume(".version"))
      throw Refusal{CUDA_ERROR_INVALID_IMAGE};
    code.isPtx = true;
    while (position < tokens.size()) {
      if (consume(".target"))
        parseTarget();
      else if (consume(".entry"))
        parseEntry();
      else if (consume(".shared"))
        sharedVariables.insert(parseVariable());
      else
        take();
    }
    if (code.arch == 0)
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    return code;
  }

private:
  const std::string &take() {
    if (position == tokens.size())
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    return tokens[position++];
  }

  bool consume(std::string_view token) {
    bool matches = position < tokens.size() && tokens[position] == token;
    position += matches;
    return matches;
  }

  unsigned takeNumber() { return std::strtoul(take().c_str(), nullptr, 0); }

  void parseTarget() {
    const std::string &target = take();
    if (target.compare(0, 3, "sm_") != 0)
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    char *end = nullptr;
    code.arch = std::strtol(target.c_str() + 3, &end, 10);
    code.suffix = *end;
  }

  /// What follows `.param` or `.shared`. An array without a size has no bytes.
  std::pair<std::string, size_t> parseVariable() {
    size_t bytes = 1;
    std::string word;
    while ((word = take())[0] == '.') {
      if (word.find(".align") != std::string::npos)
        take();
      else if (word.size() > 2 && std::isdigit(word[2]))
        bytes *= std::strtoul(&word[2], nullptr, 10) / (word[1] == 'v' ? 1 : 8);
    }
    while (consume("[")) {
      bytes *= takeNumber();
      consume("]");
    }
    return {word, bytes};
  }

  std::array<unsigned, 3> parseBlock() {
    std::array<unsigned, 3> block = {takeNumber(), 1, 1};
    for (size_t axis = 1; axis < 3 && consume(","); ++axis)
      block[axis] = takeNumber();
    return block;
  }

  void parseEntry() {
    KernelInfo &kernel = code.kernels[take()];
    while (!consume("{")) {
      if (consume(".param")) {
        kernel.parameterSizes.push_back(parseVariable().second);
      } else if (consume(".reqntid")) {
        kernel.requiredBlock = parseBlock();
      } else if (consume(".maxntid")) {
        std::array<unsigned, 3> block = parseBlock();
        kernel.maxThreads = size_t(block[0]) * block[1] * block[2];
      } else {
        take();
      }
    }

    // Its own shared variables count, and those of the module that it names.
    std::set<std::string> counted;
    for (int depth = 1; depth > 0;) {
      const std::string &token = take();
      depth += (token == "{") - (token == "}");
      if (token == ".shared")
        kernel.staticShared += parseVariable().second;
      else if (sharedVariables.count(token) && counted.insert(token).second)
        kernel.staticShared += sharedVariables[token];
    }
  }

  std::vector<std::string> tokens;
  size_t position = 0;
  std::map<std::string, size_t> sharedVariables;
  Code code;
};

} // namespace

Code standin::parsePtx(std::string_view text) { return Parser(text).parse(); }
