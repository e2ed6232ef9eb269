//===- Reproducers.h - Each kernel and dispatch, alone --------------------===//

#ifndef DISC_RAL_LIB_COMPILER_REPRODUCERS_H
#define DISC_RAL_LIB_COMPILER_REPRODUCERS_H

#include "disc-ral/Compiler/Compiler.h"

namespace mlir::disc_ral {

/// A launched kernel, or one dispatch.
struct Site {
  /// "kernel 'module::name'", or "the dispatch to 'target'".
  std::string description;
  Location loc;
  /// Its reproducer's, if that was written.
  std::string path = "";
};

class Sites {
public:
  /// Finds them in `module`, whose kernels are outlined, and writes their
  /// reproducers if `options` has a folder for them.
  LogicalResult collect(ModuleOp module, const CompileOptions &options);

  ArrayRef<Site> getAll() const { return sites; }
  /// The only site that has an op at `loc`, or null.
  const Site *findAt(Location loc) const;

private:
  SmallVector<Site, 0> sites;
  /// An index, or -1 for a location that several sites have.
  DenseMap<Location, int64_t> owners;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_REPRODUCERS_H
