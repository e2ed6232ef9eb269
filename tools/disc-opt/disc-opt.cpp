//===- disc-opt.cpp - mlir-opt with DISC RAL built in ---------------------===//

#include "disc-ral/Pipelines/Pipelines.h"
#include "disc-ral/Support/Source.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

#include <csignal>

using namespace mlir;

/// As upstream's driver, but the file is read as disc-compile reads it.
static LogicalResult run(StringRef input, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::unique_ptr<llvm::MemoryBuffer> source =
      disc_ral::readSource(context, input);
  if (!source)
    return failure();
  std::string newer = disc_ral::describeNewerBytecode(source->getBuffer()),
              problem;
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &problem);
  if (!output)
    return emitError(UnknownLoc::get(&context), problem);
  if (failed(MlirOptMain(output->os(), std::move(source), registry, config))) {
    if (!newer.empty())
      llvm::errs() << input << ": note: " << newer << "\n";
    return failure();
  }
  output->os().flush();
  if (std::error_code error = output->os().error()) {
    output->os().clear_error();
    return emitError(UnknownLoc::get(&context))
           << "cannot write '" << outputPath << "': " << error.message();
  }
  output->keep();
  return success();
}

int main(int argc, char **argv) {
  registerAllPasses();
  disc_ral::registerPassesAndPipelines();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  disc_ral::registerDialect(registry);
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "DISC RAL optimizer driver\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM llvm(argc, argv);
  std::signal(SIGXFSZ, SIG_IGN);
  return asMainReturnCode(run(input, output, registry, config));
}
