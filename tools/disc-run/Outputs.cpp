//===- Outputs.cpp - Keeps disc-run's outputs off its other files ---------===//

#include "disc-run/Outputs.h"
#include "Core/Error.h"
#include "Host/Files.h"
#include "disc-run/Inputs.h"

using namespace disc_ral;
using namespace disc_ral::runner;
using disc_ral_files::findClash;
using disc_ral_files::resolve;
using disc_ral_files::Use;

static void refuse(const std::string &problem) {
  if (!problem.empty())
    runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, problem);
}

std::vector<Use> runner::getOutputFiles(const Options &options) {
  std::vector<Use> files;
  files.reserve(options.outputs.size() + 1);
  for (const std::string &path : options.outputs)
    files.push_back({"--output", path});
  if (!options.trace.empty())
    files.push_back({"--trace", options.trace});
  return files;
}

static bool isPartOf(const std::string &capture, const std::string &path) {
  std::string real = resolve(path), name = real.substr(real.rfind('/') + 1);
  return real.rfind(resolve(capture) + "/", 0) == 0 &&
         (name == "capture.json" || name == "call.json" ||
          name == "reproducer.mlir" || name.rfind("buffer-", 0) == 0);
}

void runner::checkOutputs(const Options &options) {
  std::vector<Use> outputs = getOutputFiles(options);
  // A dump's name looks like a call's, so the two cannot share a folder.
  if (!options.capture.empty())
    outputs.push_back({"--capture", options.capture});
  if (options.compile.has(OptionId::dumpFolder))
    outputs.push_back(
        {"--dump-dir", options.compile.get(OptionId::dumpFolder)});
  if (outputs.empty())
    return;

  std::string reference = options.compare ? options.compare->path : "";
  std::vector<Use> inputs = {
      {"the program", options.file == "-" ? "/dev/stdin" : options.file},
      {"--compare", reference}};
  for (const std::string &input : options.inputs)
    if (InputText text(input); text.isFile)
      inputs.push_back({"--input", text.value});
  for (const std::string &library : options.libraries)
    inputs.push_back({"--load", library});
  for (const std::string &library : options.compile.getAll(OptionId::libraries))
    inputs.push_back({"--link", library});
  refuse(findClash(inputs, outputs));

  for (const std::string &capture : {options.file, reference, options.capture})
    for (const Use &output : outputs)
      if (!capture.empty() && isPartOf(capture, output.path))
        refuse(runtime::concat(output.role, " '", output.path,
                               "' is a file of the capture '", capture, "'"));
}

void runner::checkOutputsSpare(const Options &options, const Use &file) {
  if (!file.path.empty())
    refuse(findClash({file}, getOutputFiles(options)));
}
