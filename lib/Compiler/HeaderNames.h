//===- HeaderNames.h - The identifiers in a bundle's C header -------------===//

#ifndef DISC_RAL_LIB_COMPILER_HEADERNAMES_H
#define DISC_RAL_LIB_COMPILER_HEADERNAMES_H

#include "Steps.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::disc_ral {

/// Gives out the names of a header's functions.
class FunctionNames {
public:
  FunctionNames(StringRef prefix, ArrayRef<EntryFacts> entries);

  /// The name of the entry with that index, and then `suffix`. A name without a
  /// suffix never yields to one with a suffix.
  std::string claim(size_t index, StringRef suffix);

private:
  SmallVector<std::string> plain;
  llvm::StringSet<> taken;
};

/// The names of the parameters for `entry`'s inputs, and then its results.
SmallVector<std::string> getParameterNames(const EntryFacts &entry);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_HEADERNAMES_H
