//===- IndexedFolder.h - Numbered files with an index ---------------------===//

#ifndef DISC_RAL_LIB_COMPILER_INDEXEDFOLDER_H
#define DISC_RAL_LIB_COMPILER_INDEXEDFOLDER_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

namespace mlir::disc_ral {

constexpr llvm::StringLiteral kIndexFile = "index.json",
                              kChecksumsFile = ".disc-compile-checksums";

/// A folder of dumps or of reproducers. Both kinds can share one, and its
/// `index.json`. A hidden file has the checksum of each file that was written,
/// so that the user's own and edited files are told apart.
class IndexedFolder {
public:
  /// Creates the folder, and removes the files that match `pattern` if they are
  /// as an earlier compilation wrote them, and not among `keptFiles`.
  LogicalResult open(Location loc, StringRef path, StringRef pattern,
                     ArrayRef<std::string> keptFiles);

  /// Returns `stem`, with a number if a file that stays has the name.
  std::string claim(StringRef stem, StringRef extension) const;
  /// Each file appears whole or not at all.
  LogicalResult write(StringRef file,
                      function_ref<void(raw_ostream &)> print) const;
  /// Sets these keys of the index, and keeps the others.
  LogicalResult updateIndex(llvm::json::Object keys) const;

  /// An absolute path.
  std::string operator/(StringRef file) const {
    return (path + "/" + file).str();
  }

private:
  LogicalResult removeEarlierFiles(StringRef pattern) const;
  bool isKept(StringRef file) const;

  LocationAttr loc;
  SmallString<128> path;
  llvm::StringSet<> keptIdentities;
};

/// A name from the user's IR, as a part of a file's name.
std::string toFileName(StringRef name);

/// JSON has no way to hold what is not UTF-8.
inline std::string toText(StringRef name) {
  return llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
}

/// "file:line:column", or null.
llvm::json::Value toJson(Location loc);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_INDEXEDFOLDER_H
