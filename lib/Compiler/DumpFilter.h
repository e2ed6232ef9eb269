//===- DumpFilter.h - One function, through every stage -------------------===//

#ifndef DISC_RAL_LIB_COMPILER_DUMPFILTER_H
#define DISC_RAL_LIB_COMPILER_DUMPFILTER_H

#include "disc-ral/Support/StageObserver.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::disc_ral {

/// Follows a function or a kernel, and what it calls, through the stages. It
/// must be shown each of them in order, since a later one no longer says which
/// kernels a function launches. Each method returns null or nothing where
/// there is nothing to show.
class DumpFilter {
public:
  explicit DumpFilter(StringRef name) : name(name) {}
  StringRef getName() const { return name; }

  OwningOpRef<ModuleOp> filter(ModuleOp module);
  std::unique_ptr<llvm::Module> filter(Unit unit, const llvm::Module &module);
  std::string filterIsa(Unit unit, StringRef text) const;
  std::string filterSass(Unit unit, StringRef text) const;

  /// Whether the last LLVM stage of `unit` showed `symbol`.
  bool shows(Unit unit, StringRef symbol) const;
  LogicalResult reportUnknown(ModuleOp module) const;

private:
  bool isRoot(Operation *op) const;
  std::string filterPtx(Unit unit, StringRef text) const;

  struct Symbols {
    /// As MLIR has them.
    llvm::StringSet<> selected;
    /// What calls those, to be shown instead if they are inlined away.
    llvm::StringSet<> callers;
    /// As the last LLVM stage has them.
    llvm::StringSet<> shown;
  };

  std::string name;
  /// Copies for another device have other names, but the same location.
  DenseSet<Location> rootLocations;
  /// By the `gpu.module`'s name; the host's has the empty one.
  llvm::StringMap<Symbols> units;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_DUMPFILTER_H
