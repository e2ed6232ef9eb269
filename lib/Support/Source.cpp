//===- Source.cpp - Reads a program's file --------------------------------===//

#include "disc-ral/Support/Source.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using llvm::MemoryBuffer;

/// The parser recurses at each bracket. This is far within a thread's stack,
/// and above what the deepest regions need in the generic form.
static constexpr size_t kMaxBrackets = 1024;

namespace {
/// What follows the magic number of bytecode.
struct BytecodeHeader {
  explicit BytecodeHeader(StringRef source) {
    // A version below 128 takes one byte, whose lowest bit is set.
    if (!isBytecode(llvm::MemoryBufferRef(source, "")) || source.size() < 6 ||
        !(source[4] & 1))
      return;
    version = uint8_t(source[4]) >> 1;
    producer = source.substr(5, 64).take_while(llvm::isPrint);
  }

  unsigned version = 0;
  /// Such as "MLIR22.1.8".
  StringRef producer;
};
} // namespace

std::string disc_ral::describeNewerBytecode(StringRef source) {
  BytecodeHeader header(source);
  unsigned release = 0;
  if (StringRef number = header.producer; number.consume_front("MLIR"))
    number.consumeInteger(10, release);
  if (header.version <= bytecode::kVersion && release <= LLVM_VERSION_MAJOR)
    return "";
  return ("this bytecode is from a newer MLIR ('" + header.producer +
          "', format " + Twine(header.version) + ") than ours (" +
          LLVM_VERSION_STRING ", format " + Twine(int(bytecode::kVersion)) +
          "); save the program as text instead")
      .str();
}

/// MLIR 22 builds `x + ((x floordiv s) * s - 1)` as `x mod s`. Tells whether
/// the parentheses from `open` to `close` may be those, which no printer
/// writes.
static bool isMisreadSum(StringRef text, size_t open, size_t close) {
  if (!text.take_front(open).rtrim().ends_with("+"))
    return false;
  StringRef group = text.slice(open + 1, close).trim(),
            after = text.drop_front(close + 1).ltrim();
  return group.contains('*') && group.contains("floordiv") &&
         llvm::Regex("^- *1 *\\+|- *1$").match(group) &&
         !llvm::Regex("^(\\*|mod|floordiv|ceildiv)").match(after.take_front(8));
}

namespace {
struct Refusal {
  size_t offset;
  std::string reason;
};
} // namespace

/// The first bracket that the parser must not be given.
static std::optional<Refusal> findBadBracket(StringRef text) {
  SmallVector<size_t> open;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
    case '"':
      // A string may be gigabytes of weights, which `find` is quick over.
      do
        at = std::min(text.find('"', at + 1), text.size());
      while (at < text.size() &&
             (at - 1 - text.find_last_not_of('\\', at)) % 2 != 0);
      break;
    case '/':
      if (text.substr(at).starts_with("//"))
        at = std::min(text.find_first_of("\r\n", at), text.size());
      break;
    case '<':
      if (text.substr(at).starts_with("<="))
        break;
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      open.push_back(at);
      if (open.size() > kMaxBrackets)
        return Refusal{at, "is past a limit: brackets may nest at most " +
                               std::to_string(kMaxBrackets) + " deep"};
      break;
    case '>':
      if (!open.empty() && text[open.back()] == '<' && text[at - 1] != '-')
        open.pop_back();
      break;
    case ')':
    case ']':
    case '}':
      // A dialect may use '<' as an operator.
      while (!open.empty() && text[open.back()] == '<')
        open.pop_back();
      if (open.empty())
        break;
      if (size_t start = open.pop_back_val(); isMisreadSum(text, start, at))
        return Refusal{start, "has a sum that MLIR 22's parser can mistake for "
                              "a 'mod'; remove these parentheses"};
      break;
    default:
      break;
    }
  }
  return std::nullopt;
}

std::unique_ptr<MemoryBuffer> disc_ral::readSource(MLIRContext &context,
                                                   StringRef path) {
  auto read = MemoryBuffer::getFileOrSTDIN(path);
  if (!read) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << read.getError().message();
    return nullptr;
  }
  std::unique_ptr<MemoryBuffer> file = std::move(*read);
  StringRef text = file->getBuffer();
  auto name = StringAttr::get(&context, file->getBufferIdentifier());
  auto refuse = [&](const Twine &message) {
    emitError(FileLineColLoc::get(name, 0, 0), message);
    return nullptr;
  };

  if (BytecodeHeader(text).version > bytecode::kVersion)
    return refuse(describeNewerBytecode(text));
  if (isBytecode(*file))
    return file;
  if (text.consume_front("\xEF\xBB\xBF")) {
    file = MemoryBuffer::getMemBufferCopy(text, name.getValue());
  } else if (ArrayRef bytes(text.data(), text.size());
             llvm::hasUTF16ByteOrderMark(bytes)) {
    std::string converted;
    if (!llvm::convertUTF16ToUTF8String(bytes, converted))
      return refuse("the file starts as UTF-16, but is not valid as such");
    file = MemoryBuffer::getMemBufferCopy(converted, name.getValue());
  }

  text = file->getBuffer();
  if (std::optional<Refusal> bad = findBadBracket(text)) {
    StringRef before = text.take_front(bad->offset);
    // Not as a location, whose whole line would be printed.
    return refuse("line " + Twine(before.count('\n') + 1) + ", column " +
                  Twine(bad->offset - before.rfind('\n')) + " " + bad->reason);
  }
  return file;
}
