//===- Runner.cpp - The disc-run command ----------------------------------===//

#include "disc-run/Runner.h"
#include "Core/Error.h"
#include "disc-run/Debug/Capturer.h"
#include "disc-run/Debug/Replay.h"
#include "disc-run/Debug/Session.h"
#include "disc-run/Describe.h"
#include "disc-run/Inputs.h"
#include "disc-run/Outputs.h"
#include "disc-run/Results.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::countOf;
using runtime::throwError;

static void runProgram(const Options &options) {
  Inputs inputs(options.inputs);
  Program program(options.file, options);
  uint32_t entryIndex = program.findEntry();
  const disc_ral_entry_t &entry = program.getEntry(entryIndex);
  std::vector<disc_ral_value_t> values = inputs.bind(entry);
  if (options.outputs.size() > entry.num_results)
    runtime::throwErrorAt(
        DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, "'", entry.name,
        "' has ", countOf(entry.num_results, "result"),
        ", but --output was given ", countOf(options.outputs.size(), "time"));

  runEntry(program, entryIndex, values, options,
           [&](const Execution &execution) {
             std::vector<NamedValue> results;
             results.reserve(entry.num_results);
             for (uint32_t index = 0; index < entry.num_results; ++index)
               results.push_back(
                   {disc_ral_entry_value_name(&entry, entry.num_inputs + index),
                    execution.result(index).value()});
             emitResults(results, options.outputs, /*printsRest=*/true);
           });
}

static void describeProgram(const Options &options) {
  Context context = createContext(options);
  Build build(Source::read(options.file), options, context);
  std::fputs(
      describeBundle(build.getBundle(), options.skipsWeightsCheck).c_str(),
      stdout);
}

static void serve(const Options &options) {
  if (options.clearCache)
    CompileCache(CompileCache::getDefaultRoot()).clear();
  if (options.file.empty())
    return;
  // So that a debugger or a profiler finds the bundle's file.
  if (options.compile.has(OptionId::debugInfo))
    setenv("DISC_RAL_LOAD_IN_PLACE", "1", /*replace=*/0);
  // Before the compilation, which a mistake in these should not wait for.
  checkOutputs(options);
  if (!options.capture.empty())
    CaptureWriter::checkFolder(options.capture);
  Selection::check(options.calls);

  if (isFolder(options.file))
    replay(options);
  else if (options.describe)
    describeProgram(options);
  else
    runProgram(options);
}

int disc_ral::runner::runCommand(const std::vector<std::string> &arguments) {
  try {
    Options options = Options::parse(arguments);
    if (options.help)
      std::fputs(Options::usage().c_str(), stdout);
    else if (options.version)
      std::printf("disc-run %s (ABI version %d)\n", DISC_RAL_VERSION,
                  DISC_RAL_ABI_VERSION);
    else
      serve(options);
    if (std::fflush(stdout) != 0)
      throwError(DISC_RAL_ERROR_FAILED,
                 "cannot write to standard output: ", std::strerror(errno));
    if (std::ferror(stdout))
      throwError(DISC_RAL_ERROR_FAILED, "cannot write to standard output");
    return 0;
  } catch (const Refusal &) {
    return 1;
  } catch (...) {
    // What the program printed comes before why it stopped.
    std::fflush(stdout);
    std::fprintf(stderr, "disc-run: error: %s\n",
                 runtime::currentError().message.c_str());
    return 1;
  }
}
