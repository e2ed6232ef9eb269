//===- disc-opt.cpp - mlir-opt with DISC RAL built in ---------------------===//

#include "disc-ral/Pipelines/Pipelines.h"
#include "disc-ral/Support/CommandLine.h"
#include "disc-ral/Support/Source.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <csignal>

using namespace mlir;
using disc_ral_files::Use;
namespace fs = llvm::sys::fs;

/// A device, a pipe and a descriptor's name have no place to be renamed into.
static bool isStream(const std::string &path) {
  return path == "-" || disc_ral_files::identify(path).empty() ||
         StringRef(path).starts_with("/dev/std") ||
         StringRef(path).starts_with("/dev/fd/") || fs::is_directory(path);
}

/// As upstream's driver, but the file is read as disc-compile reads it, and the
/// output replaces a file only once it is whole.
static LogicalResult run(StringRef input, const std::string &outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::unique_ptr<llvm::MemoryBuffer> source =
      disc_ral::readSource(context, input);
  if (!source)
    return failure();
  std::string newer = disc_ral::describeNewerBytecode(source->getBuffer());
  auto fail = [&](std::error_code error) -> LogicalResult {
    return emitError(UnknownLoc::get(&context))
           << "cannot write '" << outputPath << "': " << error.message();
  };

  std::string target = disc_ral_files::resolve(outputPath), draft = outputPath;
  bool isDraft = !isStream(outputPath),
       replaces = isDraft && fs::exists(target);
  if (replaces && !fs::can_write(target))
    return fail(std::make_error_code(std::errc::permission_denied));
  if (isDraft)
    draft = (llvm::sys::path::parent_path(target) + "/.disc-opt-" +
             Twine(llvm::sys::Process::GetRandomNumber()))
                .str();
  std::error_code error;
  llvm::raw_fd_ostream output(draft, error);
  if (error)
    return fail(error);
  llvm::FileRemover remover(draft, /*deleteIt=*/isDraft);
  if (isDraft)
    llvm::sys::RemoveFileOnSignal(draft);
  if (llvm::ErrorOr<fs::perms> mode = fs::getPermissions(target);
      replaces && mode)
    std::ignore = fs::setPermissions(draft, *mode);

  LogicalResult result =
      MlirOptMain(output, std::move(source), registry, config);
  if (failed(result) && !newer.empty())
    llvm::errs() << input << ": note: " << newer << "\n";
  output.flush();
  error = output.error();
  output.clear_error();
  if (succeeded(result) && isDraft && !error)
    error = fs::rename(draft, target);
  return error ? fail(error) : result;
}

/// The files that `flags` name. Upstream keeps these options to itself.
static std::vector<Use> findFiles(ArrayRef<const char *> arguments,
                                  ArrayRef<StringRef> flags) {
  std::vector<Use> uses;
  for (auto [index, text] : llvm::enumerate(arguments)) {
    StringRef argument = text;
    auto [flag, value] = argument.split('=');
    if (!flag.starts_with("-") || !llvm::is_contained(flags, flag.ltrim('-')))
      continue;
    if (flag == argument && index + 1 < arguments.size())
      value = arguments[index + 1];
    if (value != "-")
      uses.push_back({flag.str(), value.str()});
  }
  return uses;
}

static LogicalResult checkFlags(const disc_ral::CommandLine &command,
                                const std::string &input,
                                const std::string &output,
                                const MlirOptMainConfig &config) {
  std::vector<Use> inputs =
      findFiles(command.arguments,
                {"irdl-file", "load-dialect-plugin", "load-pass-plugin"});
  std::vector<Use> outputs = findFiles(
      command.arguments,
      {"info-output-file", "log-actions-to", "mlir-generate-reproducer",
       "mlir-pass-pipeline-crash-reproducer", "profile-actions-to",
       "remarks-output-file"});
  inputs.push_back({"the source", input == "-" ? "/dev/stdin" : input});
  // A file may be rewritten in place, but an expected error leaves no output.
  if (output != "-" && (config.shouldVerifyDiagnostics() ||
                        disc_ral_files::identify(output) !=
                            disc_ral_files::identify(inputs.back().path) ||
                        isStream(output)))
    outputs.push_back({"-o", output});
  return command.check("disc-opt", inputs, outputs);
}

int main(int argc, char **argv) {
  registerAllPasses();
  disc_ral::registerPassesAndPipelines();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  disc_ral::registerDialect(registry);
  disc_ral::CommandLine command(argc, argv);
  auto [input, output] = registerAndParseCLIOptions(
      command.arguments.size(), const_cast<char **>(command.arguments.data()),
      "DISC RAL optimizer driver\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (failed(checkFlags(command, input, output, config)))
    return 1;
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM llvm(argc, argv);
  std::signal(SIGXFSZ, SIG_IGN);
  return asMainReturnCode(run(input, output, registry, config));
}
