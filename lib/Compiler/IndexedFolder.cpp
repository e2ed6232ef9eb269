//===- IndexedFolder.cpp - Numbered files with an index -------------------===//

#include "IndexedFolder.h"

#include "FolderLock.h"
#include "disc-ral/Files/Paths.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

static constexpr llvm::StringLiteral kGenerator = "disc-compile",
                                     kChecksumsKey = "checksums";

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

/// The line of the checksums for the content at `path`, under the name `file`.
static std::string describeContent(StringRef path, StringRef file) {
  auto content = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  if (!content)
    return "";
  return llvm::formatv("{0:x-16} {1}\n",
                       llvm::xxh3_64bits((*content)->getBuffer()), file);
}

static llvm::sys::TimePoint<> getTime(StringRef path) {
  fs::file_status status;
  std::ignore = fs::status(path, status);
  return status.getLastModificationTime();
}

/// An index without checksums was written after the files that it lists, so one
/// that is newer has been edited.
static bool isListedAndOlder(const json::Object &index, StringRef path) {
  for (StringRef key : {"files", "reproducers"})
    if (const json::Array *list = index.getArray(key))
      for (const json::Value &item : *list)
        if (const json::Object *object = item.getAsObject();
            object &&
            object->getString("file") == llvm::sys::path::filename(path))
          return getTime(path) <=
                 getTime((llvm::sys::path::parent_path(path) + "/" + kIndexFile)
                             .str());
  return false;
}

bool IndexedFolder::isKept(StringRef file) const {
  return keptIdentities.contains(disc_ral_files::identify(*this / file));
}

LogicalResult IndexedFolder::removeEarlierFiles(StringRef pattern) const {
  FolderLock lock(path);
  llvm::StringSet<> lines, names;
  if (auto checksums = llvm::MemoryBuffer::getFile(*this / kChecksumsFile))
    for (StringRef line : llvm::split((*checksums)->getBuffer(), '\n')) {
      lines.insert((line + "\n").str());
      names.insert(line.split(' ').second);
    }

  std::string indexPath = *this / kIndexFile,
              left = describeContent(indexPath, kIndexFile);
  std::optional<json::Object> index = readIndex(indexPath);
  if (fs::exists(indexPath) &&
      (!index || (names.contains(kIndexFile) && !lines.contains(left))))
    return emitError(loc) << "cannot write '" << indexPath
                          << "': a file that is not the compiler's has that "
                             "name, or it has been edited";

  llvm::Regex stale(pattern);
  std::error_code error;
  for (fs::directory_iterator item(path, error, /*follow_symlinks=*/false), end;
       !error && item != end; item.increment(error)) {
    StringRef file = llvm::sys::path::filename(item->path());
    bool isAdopted = index && !index->get(kChecksumsKey) &&
                     isListedAndOlder(*index, item->path());
    if (file == kIndexFile || !(isAdopted || names.contains(file)) ||
        fs::get_file_type(item->path(), /*Follow=*/false) !=
            fs::file_type::regular_file)
      continue;
    std::string line = describeContent(item->path(), file);
    if ((isAdopted || lines.contains(line)) &&
        (!stale.match(file) || isKept(file) || fs::remove(item->path())))
      left += line;
  }
  return writeFile(loc, *this / kChecksumsFile, left);
}

LogicalResult IndexedFolder::open(Location where, StringRef folder,
                                  StringRef pattern,
                                  ArrayRef<std::string> keptFiles) {
  loc = where;
  path = folder;
  std::error_code error = fs::make_absolute(path);
  if (error || (error = fs::create_directories(path)))
    return emitError(loc) << "cannot create the folder '" << folder
                          << "': " << error.message();
  llvm::sys::path::remove_dots(path);
  for (const std::string &file : keptFiles)
    keptIdentities.insert(disc_ral_files::identify(file));
  return success(succeeded(removeEarlierFiles(pattern)) &&
                 succeeded(updateIndex({})));
}

std::string IndexedFolder::claim(StringRef stem, StringRef extension) const {
  auto isTaken = [&](StringRef candidate) {
    std::string file = (candidate + "." + extension).str();
    fs::file_status status;
    return !fs::status(*this / file, status, /*follow=*/false) || isKept(file);
  };
  std::string free = stem.str();
  for (unsigned number = 2; isTaken(free); ++number)
    free = (stem + "." + Twine(number)).str();
  if (free != stem)
    emitWarning(loc) << "'" << *this / stem << "." << extension
                     << "' is in use, edited or not the compiler's, so it "
                        "stays, and the new file is '"
                     << free << "." << extension << "'";
  return free;
}

LogicalResult
IndexedFolder::write(StringRef file,
                     function_ref<void(raw_ostream &)> print) const {
  std::string partial =
      *this /
      (".partial-" + std::to_string(llvm::sys::Process::GetRandomNumber()));
  std::error_code error = writeStream(partial, fs::OF_None, print);
  FolderLock lock(path);
  // The checksum comes first, so that a crash leaves no file without one.
  if (!error)
    error = writeStream(
        *this / kChecksumsFile, fs::OF_Append,
        [&](raw_ostream &out) { out << describeContent(partial, file); });
  if (!error && !(error = fs::rename(partial, *this / file)))
    return success();
  std::ignore = fs::remove(partial);
  return emitError(loc) << "cannot write '" << *this / file
                        << "': " << error.message();
}

LogicalResult IndexedFolder::updateIndex(json::Object keys) const {
  json::Object index = readIndex(*this / kIndexFile).value_or(json::Object());
  index["generator"] = kGenerator;
  index["version"] = 1;
  index[kChecksumsKey] = kChecksumsFile;
  for (auto &[key, value] : keys)
    index[key] = std::move(value);
  return write(kIndexFile, [&](raw_ostream &out) {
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
