//===- IndexedFolder.h - Numbered files with an index ---------------------===//

#ifndef DISC_RAL_LIB_COMPILER_INDEXEDFOLDER_H
#define DISC_RAL_LIB_COMPILER_INDEXEDFOLDER_H

#include "mlir/IR/Location.h"
#include "llvm/Support/JSON.h"

namespace mlir::disc_ral {

/// A folder of dumps or of reproducers. Both kinds can share one, and its
/// `index.json`.
class IndexedFolder {
public:
  /// Creates the folder, and removes the files that match `pattern` if an
  /// earlier compilation wrote them.
  LogicalResult open(Location loc, StringRef path, StringRef pattern);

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
  LocationAttr loc;
  SmallString<128> path;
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
