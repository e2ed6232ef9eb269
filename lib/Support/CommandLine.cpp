//===- CommandLine.cpp - What LLVM's parser of flags leaves unchecked -----===//

#include "disc-ral/Support/CommandLine.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace mlir;
using namespace mlir::disc_ral;
namespace cl = llvm::cl;

namespace {
struct RecordingFileSystem : llvm::vfs::ProxyFileSystem {
  RecordingFileSystem() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &path) override {
    opened.push_back(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }

  std::vector<std::string> opened;
};
} // namespace

CommandLine::CommandLine(int argc, char **argv) : arguments(argv, argv + argc) {
  RecordingFileSystem files;
  // The parser meets any failure again, and reports it.
  if (llvm::errorToBool(
          cl::ExpansionContext(storage, cl::TokenizeGNUCommandLine, &files)
              .expandResponseFiles(arguments)))
    arguments.assign(argv, argv + argc);
  responseFiles = std::move(files.opened);
}

static std::string findRepetition() {
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (option->getNumOccurrences() > 1 &&
        option->getValueExpectedFlag() == cl::ValueRequired &&
        (option->getNumOccurrencesFlag() == cl::Optional ||
         option->getNumOccurrencesFlag() == cl::Required))
      return ((name.size() == 1 ? "-" : "--") + name +
              " takes one value, but is given more than once")
          .str();
  return "";
}

LogicalResult
CommandLine::check(StringRef tool, std::vector<disc_ral_files::Use> inputs,
                   const std::vector<disc_ral_files::Use> &outputs) const {
  for (const std::string &file : responseFiles)
    inputs.push_back({"the file of flags", file});
  std::string problem = findRepetition();
  if (problem.empty())
    problem = disc_ral_files::findClash(inputs, outputs);
  if (!problem.empty())
    llvm::errs() << tool << ": error: " << problem << "\n";
  return success(problem.empty());
}
