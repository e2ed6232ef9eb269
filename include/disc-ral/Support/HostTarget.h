//===- HostTarget.h - The machine that host code runs on ------------------===//

#ifndef DISC_RAL_SUPPORT_HOSTTARGET_H
#define DISC_RAL_SUPPORT_HOSTTARGET_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>
#include <string>

namespace mlir::disc_ral {

/// The target of host code and CPU kernels. With no triple it is this machine,
/// and with no CPU either, this machine's CPU and features.
struct HostTarget {
  std::string triple;
  std::string cpu;
  /// As LLVM writes them: "+avx2,-fma".
  std::string features;

  /// Reports an unknown triple, CPU or feature at `loc`, and returns null.
  std::unique_ptr<llvm::TargetMachine> createMachine(Location loc) const;
};

/// The instruction sets of `info` that a load checks the machine for.
SmallVector<StringRef> getCheckedFeatures(const llvm::MCSubtargetInfo &info);

/// Makes LLVM compile `function` for `machine`'s CPU and features.
void setTargetAttributes(LLVM::LLVMFuncOp function,
                         const llvm::TargetMachine &machine);

/// Registers LLVM's code generators. Any thread may call it, any number of
/// times.
void initializeLLVMTargets();

/// Returns "; did you mean 'X'?" for the closest of `choices`, if one is close.
std::string suggest(StringRef wrong, ArrayRef<StringRef> choices);

/// Returns such a hint, or some examples, for a triple that cannot be used.
std::string suggestTriple(StringRef wrong);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_HOSTTARGET_H
