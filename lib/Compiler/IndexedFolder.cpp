//===- IndexedFolder.cpp - Numbered files with an index -------------------===//

#include "IndexedFolder.h"

#include "disc-ral/Support/Symbols.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

static constexpr llvm::StringLiteral kIndex = "index.json",
                                     kGenerator = "disc-compile";

/// Nothing if there is no such file, or it is not one of ours.
static std::optional<json::Object> readIndex(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return std::nullopt;
  std::optional<json::Value> index =
      llvm::expectedToOptional(json::parse((*file)->getBuffer()));
  json::Object *object = index ? index->getAsObject() : nullptr;
  if (!object || object->getString("generator") != kGenerator)
    return std::nullopt;
  return std::move(*object);
}

LogicalResult IndexedFolder::open(Location where, StringRef folder,
                                  StringRef pattern) {
  loc = where;
  path = folder;
  std::error_code error = fs::make_absolute(path);
  if (error || (error = fs::create_directories(path)))
    return emitError(loc) << "cannot create the folder '" << folder
                          << "': " << error.message();
  llvm::sys::path::remove_dots(path);
  if (!fs::exists(*this / kIndex))
    return updateIndex({});
  if (!readIndex(*this / kIndex))
    return emitError(loc)
           << "cannot write '" << *this / kIndex
           << "': a file that is not the compiler's has that name";
  llvm::Regex stale(pattern);
  for (fs::directory_iterator item(path, error), end; !error && item != end;
       item.increment(error))
    if (stale.match(llvm::sys::path::filename(item->path())))
      std::ignore = fs::remove(item->path());
  return success();
}

LogicalResult
IndexedFolder::write(StringRef file,
                     function_ref<void(raw_ostream &)> print) const {
  std::string partial =
      *this /
      (".partial-" + std::to_string(llvm::sys::Process::GetRandomNumber()));
  std::error_code error;
  llvm::raw_fd_ostream stream(partial, error);
  if (!error) {
    print(stream);
    stream.close();
    error =
        stream.has_error() ? stream.error() : fs::rename(partial, *this / file);
    stream.clear_error();
  }
  if (!error)
    return success();
  std::ignore = fs::remove(partial);
  return emitError(loc) << "cannot write '" << *this / file
                        << "': " << error.message();
}

LogicalResult IndexedFolder::updateIndex(json::Object keys) const {
  json::Object index = readIndex(*this / kIndex).value_or(json::Object());
  index["generator"] = kGenerator;
  index["version"] = 1;
  for (auto &[key, value] : keys)
    index[key] = std::move(value);
  return write(kIndex, [&](raw_ostream &out) {
    out << llvm::formatv("{0:2}\n", json::Value(std::move(index)));
  });
}

std::string disc_ral::toFileName(StringRef name) {
  std::string part = name.take_front(80).str();
  for (char &letter : part)
    letter = llvm::isAlnum(letter) || letter == '-' ? letter : '_';
  return part;
}

json::Value disc_ral::toJson(Location loc) {
  std::string text = formatLocation(loc);
  return text.empty() ? json::Value(nullptr) : toText(text);
}
