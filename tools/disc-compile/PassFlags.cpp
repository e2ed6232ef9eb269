//===- PassFlags.cpp - MLIR's flags that show and time passes -------------===//

#include "PassFlags.h"

#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::disc_ral;
namespace cl = llvm::cl;

static constexpr llvm::StringLiteral kPrintPrefix = "mlir-print-ir-";

static cl::opt<std::string> &getTreeFlag() {
  return *static_cast<cl::opt<std::string> *>(
      cl::getRegisteredOptions().lookup("mlir-print-ir-tree-dir"));
}

void disc_ral::registerPassFlags(cl::OptionCategory &category) {
  // Two of the flags take the names of passes. Registering all of upstream's
  // would add milliseconds to every start.
  registerGpuKernelOutliningPass();
  registerSymbolDCEPass();
  registerPassesAndPipelines();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  registerAsmPrinterCLOptions();
  // The others would speak of one phase alone, or change the reproducers.
  StringRef kept[] = {kPrintPrefix, "mlir-timing", "mlir-output-format",
                      "mlir-elide-", "mlir-print-debuginfo"};
  for (auto [name, flag] : llvm::to_vector(cl::getRegisteredOptions())) {
    if (llvm::any_of(kept, [name = name](StringRef start) {
          return name.starts_with(start);
        }))
      flag->addCategory(category);
    else if (name.starts_with("mlir-"))
      flag->removeArgument();
  }
}

PassFlags::PassFlags() : tree(getTreeFlag()) {
  applyDefaultTimingManagerCLOptions(timing);
  whole = timing.getRootScope();
}

bool PassFlags::printsIR() {
  return llvm::any_of(cl::getRegisteredOptions(), [](const auto &flag) {
    return flag.first.starts_with(kPrintPrefix) &&
           flag.second->getNumOccurrences();
  });
}

void PassFlags::startStep(StringRef name) {
  step.stop();
  step = whole.nest(name);
  // Each pass manager numbers its files from zero.
  if (!tree.empty())
    getTreeFlag() =
        llvm::formatv("{0}/{1:d2}-{2}", tree, numSteps++, name).str();
}

LogicalResult PassFlags::apply(PassManager &pm) {
  pm.enableTiming(step);
  if (!tree.empty())
    if (std::error_code error =
            llvm::sys::fs::create_directories(getTreeFlag()))
      return emitError(UnknownLoc::get(pm.getContext()))
             << "cannot create '" << getTreeFlag() << "': " << error.message();
  return applyPassManagerCLOptions(pm);
}
