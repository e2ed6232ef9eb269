//===- PassFlags.h - MLIR's flags that show and time passes ---------------===//

#ifndef DISC_RAL_TOOLS_DISC_COMPILE_PASSFLAGS_H
#define DISC_RAL_TOOLS_DISC_COMPILE_PASSFLAGS_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::disc_ral {

/// Adds `--mlir-print-ir-*` and `--mlir-timing` to `category`.
void registerPassFlags(llvm::cl::OptionCategory &category);

/// Does what those flags ask, over the pass managers of one compilation. The
/// times are printed when it is destroyed.
class PassFlags {
public:
  PassFlags();

  static bool printsIR();
  void startStep(StringRef name);
  /// For the pass manager of the step that has started last.
  LogicalResult apply(PassManager &pm);

private:
  DefaultTimingManager timing;
  TimingScope whole, step;
  std::string tree;
  unsigned numSteps = 0;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_TOOLS_DISC_COMPILE_PASSFLAGS_H
