//===- disc-compile.cpp - Compiles a program into a bundle ----------------===//

#include "Progress.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Compiler/Compiler.h"
#include "disc-ral/Compiler/Dumps.h"
#include "disc-ral/Compiler/Process.h"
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
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::OptionCategory category{"disc-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<.mlir or .mlirbc file, or ->"),
                             cl::cat(category)};
  cl::opt<std::string> folder{"o", cl::Required, cl::value_desc("DIR"),
                              cl::desc("The folder for N.h, N.o and libN.so"),
                              cl::cat(category)};
  cl::opt<std::string> name{
      "name", cl::value_desc("N"),
      cl::desc("The bundle's name; by default, the file's stem"),
      cl::cat(category)};
  cl::list<std::string> devices{
      "device", cl::CommaSeparated, cl::value_desc("cpu,cuda"),
      cl::desc("By default cpu, or cuda if the kernels are precompiled"),
      cl::cat(category)};
  cl::list<std::string> cudaArchs{
      "cuda-arch", cl::CommaSeparated, cl::value_desc("sm_80,sm_90"),
      cl::desc("Each gets a cubin and PTX; by default sm_80"),
      cl::cat(category)};
  cl::opt<std::string> presentGpu{
      "present-gpu", cl::value_desc("sm_86"),
      cl::desc("The GPU that will run the bundle, from which the device and "
               "the architecture follow"),
      cl::cat(category)};
  cl::opt<std::string> cudaToolkit{
      "cuda-toolkit", cl::value_desc("DIR"),
      cl::desc("By default, the one that the environment has"),
      cl::cat(category)};
  cl::opt<std::string> triple{"target-triple", cl::value_desc("T"),
                              cl::desc("By default, this machine's"),
                              cl::cat(category)};
  cl::opt<std::string> cpu{
      "target-cpu", cl::value_desc("C"),
      cl::desc("By default this machine's, unless a triple is given"),
      cl::cat(category)};
  cl::list<std::string> features{"target-features", cl::value_desc("F"),
                                 cl::desc("Such as +avx2,-fma"),
                                 cl::cat(category)};
  cl::list<std::string> levels{
      "target-levels", cl::CommaSeparated,
      cl::value_desc("x86-64-v3,x86-64-v4"),
      cl::desc("Also compile the CPU kernels for these, to be picked at load"),
      cl::cat(category)};
  cl::list<std::string> libraries{
      "link", cl::value_desc("LIB.bc"),
      cl::desc("LLVM bitcode or IR with handlers or external functions, to "
               "call directly"),
      cl::cat(category)};
  cl::opt<bool> embedWeights{
      "embed-weights",
      cl::desc("Keep large constants in the object, not in N.weights"),
      cl::cat(category)};
  cl::opt<unsigned> optLevel{"O",
                             cl::Prefix,
                             cl::init(3),
                             cl::value_desc("0-3"),
                             cl::desc("The optimization level; by default 3"),
                             cl::cat(category)};
  cl::opt<bool> debugInfo{"g", cl::desc("Add line tables, for gdb and perf"),
                          cl::cat(category)};
  cl::opt<std::string> dumpFolder{
      "dump-dir", cl::value_desc("DIR"),
      cl::desc("Write each stage there, with an index"), cl::cat(category)};
  cl::list<std::string> dumpStages{
      "dump", cl::CommaSeparated, cl::value_desc("STAGES"),
      cl::desc("Only these: mlir, llvm-initial, llvm-linked, llvm-optimized, "
               "isa, sass"),
      cl::cat(category)};
  cl::opt<std::string> dumpOnly{
      "dump-only", cl::value_desc("NAME"),
      cl::desc("Only this function or kernel, and what it calls"),
      cl::cat(category)};
  cl::opt<std::string> reproducersFolder{
      "reproducers-dir", cl::value_desc("DIR"),
      cl::desc("Write each kernel and dispatch there, as a program of its own"),
      cl::cat(category)};
  cl::opt<int> progressFd{
      "progress-fd", cl::init(2), cl::Hidden,
      cl::desc("The terminal on which a long compilation shows its progress"),
      cl::cat(category)};
  cl::opt<bool> afterCrash{"after-crash", cl::ReallyHidden, cl::cat(category)};
  cl::list<std::string> vendorLibraries{
      "vendor-libraries", cl::CommaSeparated,
      cl::value_desc("none|onednn,cublas,cudnn"),
      cl::desc("Which libraries compute matmuls and convolutions"),
      cl::cat(category)};
  cl::opt<bool> checked{
      "checked",
      cl::desc(
          "Report bad accesses, races and divergent barriers in CPU kernels"),
      cl::cat(category)};
  cl::opt<std::string> diagnosticsFile{
      "diagnostics-file", cl::value_desc("FILE"),
      cl::desc("Also write each diagnostic there, as a line of JSON"),
      cl::cat(category)};
  cl::opt<bool> barePointers{
      "kernel-bare-ptr-calling-convention",
      cl::desc("Pass each memref to a precompiled kernel as one pointer"),
      cl::cat(category)};
  cl::opt<std::string> depsFile{
      "deps-file", cl::value_desc("FILE"),
      cl::desc("List there the programs and libraries that shaped the bundle"),
      cl::cat(category)};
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

static LogicalResult compile(const Flags &flags, const CommandLine &command,
                             ModuleOp module) {
  CompileOptions options;
  options.name = flags.getName();
  options.keptFiles = {flags.depsFile, flags.diagnosticsFile};
  for (const Use &input : getInputs(flags))
    options.keptFiles.push_back(input.path);
  llvm::append_range(options.devices, flags.devices);
  llvm::append_range(options.cudaArchs, flags.cudaArchs);
  options.cudaToolkit = flags.cudaToolkit;
  options.target = {flags.triple, flags.cpu, llvm::join(flags.features, ",")};
  options.barePointers = flags.barePointers;
  llvm::append_range(options.levels, flags.levels);
  llvm::append_range(options.vendorLibraries, flags.vendorLibraries);
  options.checked = flags.checked;
  llvm::append_range(options.libraries, flags.libraries);
  options.embedWeights = flags.embedWeights;
  options.optLevel = flags.optLevel;
  options.debugInfo = flags.debugInfo;
  options.reproducersFolder = flags.reproducersFolder;
  std::vector<std::string> dependencies = getLoadedFiles();
  llvm::append_range(dependencies, command.responseFiles);
  if (flags.presentGpu.getNumOccurrences())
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

  Progress progress(flags.progressFd);
  options.onStep = [&](StringRef step) { progress.setStep(step); };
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
