//===- disc-compile.cpp - Compiles a program into a bundle ----------------===//

#include "PassFlags.h"
#include "Progress.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Compiler/Compiler.h"
#include "disc-ral/Compiler/Dumps.h"
#include "disc-ral/Compiler/Lowered.h"
#include "disc-ral/Compiler/Process.h"
#include "disc-ral/Conversion/EmbedBlobs.h"
#include "disc-ral/Support/CommandLine.h"
#include "disc-ral/Support/Programs.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace mlir;
using namespace mlir::disc_ral;
using disc_ral_files::Use;
using disc_ral_options::Kind;
namespace cl = llvm::cl;

namespace {
template <Kind K>
using FlagOf =
    std::conditional_t<K == Kind::List || K == Kind::Joined || K == Kind::Paths,
                       cl::list<std::string>,
                       cl::opt<disc_ral_options::Value<K>>>;

/// A modifier that makes a flag parse as its kind does.
template <Kind K>
struct Syntax {
  void apply(FlagOf<K> &flag) const {
    if constexpr (K == Kind::List)
      flag.setMiscFlag(cl::CommaSeparated);
    if constexpr (K == Kind::Level) {
      flag.setFormattingFlag(cl::Prefix);
      flag.setInitialValue(disc_ral_options::defaultLevel);
    }
  }
};

struct Flags {
  cl::OptionCategory category{"disc-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<.mlir or .mlirbc file, or ->"),
                             cl::cat(category)};
  cl::opt<std::string> folder{"o", cl::Required, cl::value_desc("DIR"),
                              cl::desc("The folder for N.h, N.o and libN.so"),
                              cl::cat(category)};
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DISC_RAL_FLAG(FIELD, KIND, FLAG, VALUE, EFFECT, RUN, KEYWORD, HELP)    \
  FlagOf<Kind::KIND> FIELD{FLAG, cl::value_desc(VALUE), cl::desc(HELP),        \
                           Syntax<Kind::KIND>(), cl::cat(category)};
// NOLINTEND(bugprone-macro-parentheses)
#include "disc-ral/Options.def"
  cl::opt<int> progressFd{
      "progress-fd", cl::init(2), cl::Hidden,
      cl::desc("The terminal on which a long compilation shows its progress"),
      cl::cat(category)};
  cl::opt<bool> afterCrash{"after-crash", cl::ReallyHidden, cl::cat(category)};
  // These are for disc-run and Python, which leave the flags above to the user.
  cl::opt<std::string> reportFolder{
      "report-dir", cl::Hidden,
      cl::desc("Also write the files 'deps' and 'diagnostics' there"),
      cl::cat(category)};
  cl::list<std::string> keptFiles{"keep", cl::Hidden,
                                  cl::desc("A file that no output may replace"),
                                  cl::cat(category)};

  std::string getName() const {
    if (name.getNumOccurrences())
      return name;
    return input == "-" ? "stdin" : llvm::sys::path::stem(input).str();
  }

  /// The files that `flag` and `--report-dir` ask for.
  std::vector<std::string> getReports(const std::string &flag,
                                      const std::string &file) const {
    std::vector<std::string> paths;
    if (!flag.empty())
      paths.push_back(flag);
    if (!reportFolder.empty())
      paths.push_back(reportFolder + "/" + file);
    return paths;
  }
};
} // namespace

static std::vector<Use> getInputs(const Flags &flags) {
  std::vector<Use> uses{
      {"the source", flags.input == "-" ? "/dev/stdin" : flags.input.c_str()}};
  for (const std::string &library : flags.libraries)
    uses.push_back({"--link", library});
  for (const std::string &file : flags.keptFiles)
    uses.push_back({"the command's", file});
  return uses;
}

static std::vector<Use> getOutputs(const Flags &flags) {
  std::vector<Use> uses;
  for (const std::string &file : getBundleFiles(flags.getName()))
    uses.push_back({"the bundle's", flags.folder + "/" + file});
  // Dumps and reproducers may share an index.
  std::set<std::string> folders;
  for (const auto *folder : {&flags.dumpFolder, &flags.reproducersFolder})
    if (!folder->empty() &&
        folders.insert(disc_ral_files::identify(*folder)).second)
      uses.push_back({"the index", *folder + "/index.json"});
  for (const auto *file : {&flags.depsFile, &flags.diagnosticsFile})
    if (*file != "-")
      uses.push_back({"--" + file->ArgStr.str(), *file});
  return uses;
}

template <Kind K>
static disc_ral_options::Value<K> getValue(const FlagOf<K> &flag) {
  if constexpr (K == Kind::Joined)
    return llvm::join(flag, ",");
  else if constexpr (K == Kind::List || K == Kind::Paths)
    return {flag.begin(), flag.end()};
  else
    return flag.getValue();
}

static LogicalResult compile(const Flags &flags, const CommandLine &command,
                             ModuleOp module) {
  CompileOptions options;
#define DISC_RAL_OPTION(FIELD, KIND, ...)                                      \
  options.FIELD = getValue<Kind::KIND>(flags.FIELD);
#define DISC_RAL_TARGET_OPTION(NAME, FIELD, KIND, ...)                         \
  options.target.FIELD = getValue<Kind::KIND>(flags.FIELD);
#include "disc-ral/Options.def"
  options.name = flags.getName();
  options.keptFiles = {flags.depsFile, flags.diagnosticsFile};
  for (const Use &input : getInputs(flags))
    options.keptFiles.push_back(input.path);
  llvm::append_range(options.keptFiles, getBlobFiles(module));
  std::vector<std::string> dependencies = getLoadedFiles();
  llvm::append_range(dependencies, command.responseFiles);
  // Its weights are beside this file, and not beside what it was lowered from.
  if (isLowered(module))
    module->setLoc(FileLineColLoc::get(module.getContext(), flags.input, 0, 0));
  else if (flags.presentGpu.getNumOccurrences())
    for (const Backend *backend : getBackends())
      if (failed(backend->adaptToGpu(module, flags.presentGpu, options,
                                     dependencies)))
        return failure();
  if (flags.afterCrash) {
    explainCrash(module, options);
    return failure();
  }

  Location nowhere = UnknownLoc::get(module.getContext());
  for (const auto *flag :
       {&flags.folder, &flags.dumpFolder, &flags.dumpOnly,
        &flags.reproducersFolder, &flags.depsFile, &flags.diagnosticsFile})
    if (flag->getNumOccurrences() && flag->empty())
      return emitError(nowhere)
             << "the value of '" << flag->ArgStr << "' is empty";
  if (flags.dumpFolder.empty() &&
      (!flags.dumpStages.empty() || !flags.dumpOnly.empty()))
    return emitError(nowhere, "--dump and --dump-only need a --dump-dir");
  std::unique_ptr<StageObserver> observer;
  if (!flags.dumpFolder.empty()) {
    observer =
        createDumpObserver(module.getContext(),
                           {flags.dumpFolder,
                            {flags.dumpStages.begin(), flags.dumpStages.end()},
                            flags.dumpOnly,
                            options.keptFiles});
    if (!observer)
      return failure();
    options.observer = observer.get();
  }

  PassFlags passFlags;
  Progress progress(flags.progressFd);
  if (PassFlags::printsIR())
    progress.stop();
  options.onStep = [&](StringRef step) {
    progress.setStep(step);
    passFlags.startStep(step);
  };
  options.configurePasses = [&](PassManager &pm) {
    return passFlags.apply(pm);
  };
  ScopedDiagnosticHandler clearLine(module.getContext(), [&](Diagnostic &) {
    progress.stop();
    return failure();
  });
  if (failed(compileBundle(module, options, flags.folder, &dependencies)))
    return failure();
  if (std::string header = getBundleFiles(options.name).front();
      header != options.name + ".h" && flags.reportFolder.empty())
    emitWarning(nowhere) << "the header is '" << header << "', since '"
                         << options.name << ".h' would hide the system's";

  std::vector<Use> used;
  used.reserve(dependencies.size());
  for (const std::string &file : dependencies)
    used.push_back({"the dependency", file});
  for (const std::string &file : flags.getReports(flags.depsFile, "deps")) {
    std::string clash =
        disc_ral_files::findClash(used, {{"--deps-file", file}});
    if (!clash.empty())
      return emitError(nowhere, clash);
    if (failed(writeFile(nowhere, file, llvm::join(dependencies, "\n") + "\n")))
      return failure();
  }
  return success();
}

int main(int argc, char **argv) {
  Flags flags;
  registerPassFlags(flags.category);
  cl::HideUnrelatedOptions(flags.category);
  cl::SetVersionPrinter([](raw_ostream &stream) {
    stream << "disc-compile " DISC_RAL_VERSION " (LLVM " LLVM_VERSION_STRING
              ")\n";
  });
  CommandLine command(argc, argv);
  cl::ParseCommandLineOptions(
      command.arguments.size(), command.arguments.data(),
      "Compiles host code and gpu kernels into a bundle\n");
  if (failed(
          command.check("disc-compile", getInputs(flags), getOutputs(flags))))
    return 1;
  SmallVector<const char *> again = command.arguments;
  again.push_back(nullptr);
  again.insert(again.begin() + 1, "--after-crash");
  // A pipe that is not the standard input cannot be read again.
  if (flags.afterCrash.getNumOccurrences() == 0 &&
      (flags.input == "-" || llvm::sys::fs::is_regular_file(flags.input)))
    restartAfterCrash(again.data());
  return runOnFile(
      "disc-compile", flags.input,
      [&](ModuleOp module) { return compile(flags, command, module); },
      flags.getReports(flags.diagnosticsFile, "diagnostics"));
}
