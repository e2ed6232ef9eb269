//===- Runner.cpp - The disc-run command ----------------------------------===//

#include "Runner/Runner.h"
#include "Core/ElfFile.h"
#include "Core/Error.h"
#include "Runner/CompileCache.h"
#include "Runner/Describe.h"
#include "Runner/Host.h"
#include "Runner/InlineValue.h"
#include "Runner/Npy.h"
#include "Runner/Options.h"
#include "disc-ral/Runtime/Runtime.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;
using runtime::countOf;
using runtime::throwError;

static bool endsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         text.substr(text.size() - suffix.size()) == suffix;
}

/// Runs `body`, and says which `--input` any failure is about.
template <typename Body>
static auto forInput(const Options &options, size_t index, Body body) {
  try {
    return body();
  } catch (const runtime::Error &error) {
    const std::string &text = options.inputs[index];
    bool shorten = text.size() > 60 && !endsWith(text, ".npy");
    throwError(error.code, "input ", index, " (",
               shorten ? text.substr(0, 57) + "..." : text,
               "): ", error.message);
  }
}

static Array readInput(const std::string &text) {
  if (endsWith(text, ".npy") ||
      (text.find('=') == std::string::npos && access(text.c_str(), F_OK) == 0))
    return decodeNpy(readFile(text));
  return parseInlineValue(text);
}

static bool isRegularFile(const std::string &path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

static bool isBundle(const std::string &path) {
  if (endsWith(path, ".so"))
    return true;
  if (path == "-" || !isRegularFile(path))
    return false;
  runtime::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char start[SELFMAG];
  return file.get() >= 0 && pread(file.get(), start, SELFMAG, 0) == SELFMAG &&
         std::memcmp(start, ELFMAG, SELFMAG) == 0;
}

static std::vector<std::string> chooseDeviceFlags(const Context &context,
                                                  int32_t device) {
  if (device == DISC_RAL_DEVICE_CPU)
    return {"--device", "cpu"};
  int32_t arch = 0;
  disc_ral_error_destroy(disc_ral_context_cuda_arch(context.get(), &arch));
  if (arch == 0)
    return {};
  return {"--device", "cuda", "--cuda-arch", concat("sm_", arch)};
}

/// Returns nothing if the compiler has said why it refuses the program.
template <typename Use>
static auto useBundle(const Context &context, const Options &options, Use use)
    -> std::optional<decltype(use(""))> {
  if (isBundle(options.file))
    return use(options.file);

  CompileRequest request;
  request.source =
      options.file == "-" ? readStandardInput() : readFile(options.file);
  // A pipe cannot be read a second time.
  request.file = isRegularFile(options.file) ? options.file : "-";
  request.compiler = findSiblingProgram("disc-compile");
  request.flags = chooseDeviceFlags(context, options.device);

  CompileCache cache(CompileCache::getDefaultRoot());
  Compilation compilation = cache.get(request);
  std::fwrite(compilation.diagnostics.data(), 1, compilation.diagnostics.size(),
              stderr);
  if (compilation.bundle.empty())
    return std::nullopt;
  return use(compilation.bundle);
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

static bool runProgram(const Options &options) {
  // First, so that a mistyped value does not wait for a compilation.
  std::vector<Array> arrays;
  arrays.reserve(options.inputs.size());
  for (size_t index = 0; index < options.inputs.size(); ++index)
    arrays.push_back(forInput(
        options, index, [&] { return readInput(options.inputs[index]); }));

  disc_ral_context_options_t contextOptions =
      Context::optionsFor(options.device);
  contextOptions.threads = options.threads;
  Context context(contextOptions);
  for (const std::string &library : options.libraries)
    context.loadLibrary(library);
  if (options.describe)
    return useBundle(context, options,
                     [](const std::string &path) {
                       return std::fputs(describeBundle(path).c_str(), stdout);
                     })
        .has_value();
  std::optional<Module> module =
      useBundle(context, options,
                [&](const std::string &path) { return Module(context, path); });
  if (!module)
    return false;
  uint32_t entryIndex =
      module->findEntry(options.entry ? options.entry->c_str() : nullptr);
  const disc_ral_entry_t &entry =
      *disc_ral_module_entry(module->get(), entryIndex);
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

  Execution execution(*module);
  check(disc_ral_execution_run(execution.get(), entryIndex, values.data(),
                               values.size()));
  emitResults(execution, entry.num_results, options.outputs);
  return true;
}

int disc_ral::runner::runCommand(const std::vector<std::string> &arguments) {
  try {
    Options options = Options::parse(arguments);
    if (options.help)
      std::fputs(Options::usage(), stdout);
    else if (options.version)
      std::printf("disc-run %s (ABI version %d)\n", DISC_RAL_VERSION,
                  DISC_RAL_ABI_VERSION);
    else if (!runProgram(options))
      return 1;
    if (std::fflush(stdout) != 0)
      throwError(DISC_RAL_ERROR_FAILED,
                 "cannot write to standard output: ", std::strerror(errno));
    if (std::ferror(stdout))
      throwError(DISC_RAL_ERROR_FAILED, "cannot write to standard output");
    return 0;
  } catch (...) {
    // What the program printed comes before why it stopped.
    std::fflush(stdout);
    std::fprintf(stderr, "disc-run: error: %s\n",
                 runtime::currentError().message.c_str());
    return 1;
  }
}
