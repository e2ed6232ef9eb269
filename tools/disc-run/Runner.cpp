//===- Runner.cpp - The disc-run command ----------------------------------===//

#include "disc-run/Runner.h"
#include "Core/Error.h"
#include "Host/Values/InlineValue.h"
#include "Host/Values/Npy.h"
#include "disc-run/Debug/Capturer.h"
#include "disc-run/Debug/Replay.h"
#include "disc-run/Debug/Session.h"
#include "disc-run/Describe.h"
#include "disc-run/Outputs.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;
using runtime::countOf;
using runtime::throwError;

/// Runs `body`, and says which `--input` any failure is about.
template <typename Body>
static auto forInput(const Options &options, size_t index, Body body) {
  try {
    return body();
  } catch (const runtime::Error &error) {
    const std::string &text = options.inputs[index];
    bool shorten = text.size() > 60 && !namesFile(text);
    throwError(error.code, "input ", index, " (",
               shorten ? text.substr(0, 57) + "..." : text,
               "): ", error.message);
  }
}

static Array readInput(const std::string &text) {
  if (namesFile(text))
    return decodeNpy(readFile(text));
  return parseInlineValue(text);
}

static void checkCounts(const disc_ral_entry_t &entry, const Options &options) {
  if (options.inputs.size() != entry.num_inputs) {
    std::string types;
    for (uint32_t index = 0; index < entry.num_inputs; ++index) {
      const char *text = disc_ral_entry_type(&entry, index)->text;
      types += concat(index ? ", " : " (", text ? text : "unused",
                      index + 1 == entry.num_inputs ? ")" : "");
    }
    runtime::throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, "'",
                          entry.name, "' takes ",
                          countOf(entry.num_inputs, "argument"), types,
                          ", but got ", options.inputs.size(), " from --input");
  }
  if (options.outputs.size() > entry.num_results)
    runtime::throwErrorAt(
        DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, "'", entry.name,
        "' has ", countOf(entry.num_results, "result"),
        ", but --output was given ", countOf(options.outputs.size(), "time"));
}

static void emitResults(const Execution &execution, uint32_t count,
                        const std::vector<std::string> &outputs) {
  // No file is replaced until all of them are written.
  std::list<AtomicFile> files;
  for (uint32_t index = 0; index < count; ++index) {
    Result result = execution.result(index);
    if (result.value().element == DISC_RAL_UNUSED) {
      if (index < outputs.size())
        throwError(DISC_RAL_ERROR_FAILED, "cannot write '", outputs[index],
                   "': the entry never sends result ", index);
      continue;
    }
    Array array = Array::copyOf(result.value());
    if (index < outputs.size())
      files.emplace_back(outputs[index],
                         std::initializer_list<std::string_view>{
                             encodeNpyHeader(array), array.bytes});
    else
      std::puts(formatInlineValue(array).c_str());
  }
  for (AtomicFile &file : files)
    file.commit();
}

static void runProgram(const Options &options) {
  // First, so that a mistyped value does not wait for a compilation.
  std::vector<Array> arrays;
  arrays.reserve(options.inputs.size());
  for (size_t index = 0; index < options.inputs.size(); ++index)
    arrays.push_back(forInput(
        options, index, [&] { return readInput(options.inputs[index]); }));

  Program program(options.file, options);
  uint32_t entryIndex = program.findEntry();
  const disc_ral_entry_t &entry = program.getEntry(entryIndex);
  checkCounts(entry, options);

  std::list<Argument> arguments;
  std::vector<disc_ral_value_t> values;
  for (size_t index = 0; index < arrays.size(); ++index) {
    Array array = std::move(arrays[index]);
    forInput(options, index, [&] {
      arguments.emplace_back(array, *disc_ral_entry_type(&entry, index));
    });
    values.push_back(arguments.back().getValue());
  }

  runEntry(program, entryIndex, values, options,
           [&](const Execution &execution) {
             emitResults(execution, entry.num_results, options.outputs);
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
