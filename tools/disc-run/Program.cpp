//===- Program.cpp - A source, compiled and loaded ------------------------===//

#include "disc-run/Program.h"
#include "Core/Error.h"
#include "Core/Module.h"
#include "Host/Gpu.h"
#include "Host/Machine.h"
#include "Host/Text.h"
#include "disc-run/Outputs.h"

#include <climits>
#include <cstdio>
#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;
using runtime::throwError;

static bool namesBundle(const std::string &path) {
  if (endsWith(path, ".so"))
    return true;
  if (path == "-" || !isRegularFile(path))
    return false;
  runtime::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char start[SELFMAG];
  return file.get() >= 0 && pread(file.get(), start, SELFMAG, 0) == SELFMAG &&
         std::memcmp(start, ELFMAG, SELFMAG) == 0;
}

Source Source::read(const std::string &name) {
  if (namesBundle(name))
    return {name, true, ""};
  return {name, false, name == "-" ? readStandardInput() : readFile(name)};
}

Context runner::createContext(const Options &options, const bool *isSilent) {
  disc_ral_context_options_t wanted = Context::optionsFor(options.device);
  wanted.threads = options.threads;
  if (isSilent != nullptr) {
    wanted.print_user_data = const_cast<bool *>(isSilent);
    wanted.print = [](void *isSilent, const char *text, size_t size) {
      if (!*static_cast<bool *>(isSilent))
        std::fwrite(text, 1, size, stdout);
    };
  }
  Context context(wanted);
  for (const std::string &library : options.libraries)
    context.loadLibrary(library);
  return context;
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

/// The cache's key has no working folder, so a name must say all.
static std::string makeAbsolute(const std::string &path) {
  char folder[PATH_MAX];
  return path[0] == '/' || !getcwd(folder, sizeof(folder))
             ? path
             : concat(folder, "/", path);
}

static void addDeviceFlags(std::vector<std::string> &flags,
                           const Context &context, int32_t device) {
  bool isAuto = device == DISC_RAL_DEVICE_AUTO;
  if (!isAuto)
    flags.insert(flags.end(),
                 {"--device", device == DISC_RAL_DEVICE_CPU ? "cpu" : "cuda"});
  if (device != DISC_RAL_DEVICE_CPU)
    for (std::string &flag :
         getGpuFlags(flags, 0, isAuto ? context.get() : nullptr))
      flags.push_back(std::move(flag));
}

static std::string takeBundle(const Compilation &compilation,
                              bool showWarnings) {
  if (showWarnings || compilation.bundle.empty())
    std::fwrite(compilation.diagnostics.data(), 1,
                compilation.diagnostics.size(), stderr);
  if (compilation.bundle.empty())
    throw Refusal();
  return compilation.bundle;
}

/// A profiler reads the bundle after the run, so one that is not in the cache
/// moves to a folder that stays.
static std::string makeLasting(const std::string &bundle) {
  std::string root = CompileCache::getDefaultRoot();
  if (!root.empty() && bundle.rfind(root + "/bundles/", 0) == 0)
    return bundle;
  size_t slash = bundle.rfind('/');
  std::string folder = TemporaryFolder().keep();
  if (std::rename(bundle.substr(0, slash).c_str(), folder.c_str()) != 0)
    throwError(DISC_RAL_ERROR_FAILED, "cannot keep the bundle in '", folder,
               "': ", std::strerror(errno));
  tellUser("note", concat("the bundle stays in '", folder, "', for -g"));
  return folder + bundle.substr(slash);
}

Build::Build(const Source &source, const Options &options,
             const Context &context)
    : isCompiled(!source.isBundle), bundle(source.name),
      reproducersFolder(options.compile.get(OptionId::reproducersFolder)) {
  const CompileFlags &wanted = options.compile;
  bool hasDebugInfo = wanted.has(OptionId::debugInfo);
  if (source.isBundle) {
    if (!wanted.firstFlag.empty())
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, wanted.firstFlag,
                 " is for the compiler, but '", source.name,
                 "' is compiled already",
                 hasDebugInfo ? "; to debug or profile it, set "
                                "DISC_RAL_LOAD_IN_PLACE=1"
                              : "");
    return;
  }

  request.source = source.text;
  // A pipe cannot be read a second time.
  request.file = source.name == "-" || !isRegularFile(source.name) ? "-"
                 : hasDebugInfo ? makeAbsolute(source.name)
                                : source.name;
  request.compiler = findSiblingProgram("disc-compile");
  request.showsProgress = true;
  request.flags = wanted.spell(Effect::Code, makeAbsolute);
  addDeviceFlags(request.flags, context, options.device);

  std::vector<std::string> outputFlags = wanted.spell(Effect::Files);
  if (!outputFlags.empty()) {
    for (const disc_ral_files::Use &file : getOutputFiles(options))
      outputFlags.push_back("--keep=" + file.path);
    if (options.compare && !options.compare->path.empty())
      outputFlags.push_back("--keep=" + options.compare->path);
  }
  if (reproducersFolder.empty() && !options.capture.empty() &&
      !options.compare) {
    reproducersFolder = folders.emplace_back().getPath();
    outputFlags.push_back("--reproducers-dir=" + reproducersFolder);
  }
  if (outputFlags.empty())
    bundle =
        takeBundle(cache.emplace(CompileCache::getDefaultRoot()).get(request),
                   /*showWarnings=*/true);
  else
    bundle = compileUncached(outputFlags, /*showWarnings=*/true);
  if (hasDebugInfo)
    bundle = makeLasting(bundle);
}

std::string Build::compileUncached(const std::vector<std::string> &moreFlags,
                                   bool showWarnings) {
  CompileRequest wider = request;
  wider.flags.insert(wider.flags.end(), moreFlags.begin(), moreFlags.end());
  return takeBundle(compile(wider, folders.emplace_back().getPath()),
                    showWarnings);
}

Reproducer Build::findReproducer(const Record &record) {
  if (!isCompiled)
    return {"", {}, "the program was a bundle, not source"};
  if (reproducersFolder.empty()) {
    std::string folder = folders.emplace_back().getPath();
    compileUncached({"--reproducers-dir=" + folder}, /*showWarnings=*/false);
    reproducersFolder = folder;
  }
  if (!reproducers)
    reproducers.emplace(reproducersFolder);
  return reproducers->find(record);
}

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

static Module load(const Context &context, const std::string &path,
                   const Options &options) {
  Module module(context, disc_ral_load_options_t{
                             sizeof(disc_ral_load_options_t), path.c_str(),
                             nullptr, nullptr, options.skipsWeightsCheck});
  checkOutputsSpare(
      options,
      {"the weights",
       static_cast<runtime::Module *>(module.get())->getWeightsPath()});
  return module;
}

Program::Program(const Source &source, const Options &options)
    : options(options), context(createContext(options, &isSilent)),
      source(source), build(source, options, context),
      module(load(context, build.getBundle(), options)) {}

Program::Program(const std::string &file, const Options &options)
    : options(options), context(createContext(options, &isSilent)),
      source(Source::read(file)), build(source, options, context),
      module(load(context, build.getBundle(), options)) {}

uint32_t Program::findEntry() const {
  return module.findEntry(options.entry ? options.entry->c_str() : nullptr);
}

std::string Program::describeWay() const {
  std::string text =
      module.device() == DISC_RAL_DEVICE_CPU ? "--device cpu" : "--device cuda";
  for (const std::string &flag : options.compile.spell(Effect::Code)) {
    size_t equals = flag.find('=');
    text += " " + flag.substr(0, equals);
    if (equals != flag.npos)
      text += " " + quoteForShell(flag.substr(equals + 1));
  }
  return text;
}
