//===- Options.cpp - disc-run's command line ------------------------------===//

#include "disc-run/Options.h"
#include "Host/Files.h"
#include "disc-run/Flags.h"
#include "disc-run/Zip.h"

#include <charconv>
#include <cmath>

using namespace disc_ral::runner;
using Use = Flag::Use;

static int32_t parseDevice(const std::string &name) {
  if (name == "auto")
    return DISC_RAL_DEVICE_AUTO;
  if (name == "cpu")
    return DISC_RAL_DEVICE_CPU;
  if (name == "cuda")
    return DISC_RAL_DEVICE_CUDA;
  reject("unknown device '", name, "'; expected auto, cpu or cuda");
}

/// Reads "O2" or "-O2".
static std::optional<int> parseLevel(std::string_view text) {
  text.remove_prefix(text.substr(0, 1) == "-");
  if (text.size() == 2 && text[0] == 'O' && text[1] >= '0' && text[1] <= '3')
    return text[1] - '0';
  return std::nullopt;
}

static int32_t parseCount(const Use &use) {
  int32_t count = 0;
  const char *end = use.value.data() + use.value.size();
  if (std::from_chars(use.value.data(), end, count).ptr != end || count < 1)
    reject(use.name, " needs a positive integer, not '", use.value, "'");
  return count;
}

static double parseTolerance(const Use &use) {
  double value = -1;
  const char *end = use.value.data() + use.value.size();
  if (std::from_chars(use.value.data(), end, value).ptr != end ||
      !std::isfinite(value) || value < 0)
    reject(use.name, " needs a number that is not negative, not '", use.value,
           "'");
  return value;
}

static void addOutput(Options &options, const std::string &path) {
  if (!options.outputs.empty() && endsWith(options.outputs.back(), ".npz"))
    reject("--output '", options.outputs.back(),
           "' takes all the results that "
           "are left, so there is none for '",
           path, "'");
  if (endsWith(path, ".npz"))
    requireZip();
  options.outputs.push_back(path);
}

static void addToReference(Options::Other &other, const std::string &word) {
  bool isDevice = word == "cpu" || word == "cuda";
  std::optional<int> level = parseLevel(word);
  if (isDevice ? other.device.has_value()
      : level  ? other.level.has_value()
               : !other.path.empty())
    reject("--compare can have only one reference, but '", word,
           "' would make a second");
  if (isDevice)
    other.device = parseDevice(word);
  else if (level)
    other.level = level;
  else if (exists(word))
    other.path = word;
  else
    reject("--compare needs cpu, cuda, O0 to O3, a program or a capture, but "
           "there is no '",
           word, "'");
}

static auto turnOn(bool &field) {
  return [&field](const Use &) { field = true; };
}

template <typename T>
static auto assign(T &field) {
  return [&field](const Use &use) { field = use.value; };
}

template <typename T, typename Parsed>
static auto assign(T &field, Parsed (*parse)(const Use &)) {
  return [&field, parse](const Use &use) { field = parse(use); };
}

static auto append(std::vector<std::string> &field) {
  return [&field](const Use &use) { field.push_back(use.value); };
}

static std::vector<Flag> getRunFlags(Options &to) {
  return {
      {"entry", Flag::Single, "NAME",
       "The function to call (default: main, else the only one)",
       assign(to.entry)},
      {"device", Flag::Single, "D", "auto, cpu or cuda (default: auto)",
       [&](const Use &use) { to.device = parseDevice(use.value); }},
      {"threads", Flag::Single, "N",
       "Threads per CPU launch (default: every allowed CPU)",
       assign(to.threads, parseCount)},
      {"input", Flag::Repeated, "X",
       "The next argument: a .npy file, or a value such as 2x2xf32=1,2,3,4 or "
       "i32=7. NAME=X gives it by name, as an .npz archive does for several",
       append(to.inputs)},
      {"output", Flag::Repeated, "R.npy",
       "Where the next result goes, or with .npz, all that are left; the "
       "others are printed",
       [&](const Use &use) { addOutput(to, use.value); }},
      {"load", Flag::Repeated, "LIB.so",
       "A library of handlers or external functions", append(to.libraries)},
      {"skip-weights-check", Flag::Switch, "",
       "Trust the weights file, and do not read it at load",
       turnOn(to.skipsWeightsCheck)},
      {"describe", Flag::Switch, "",
       "List the entries, kernels, targets and imports; run nothing",
       turnOn(to.describe)},
      {"clear-cache", Flag::Switch, "",
       "Empty the compile cache first; needs no FILE", turnOn(to.clearCache)},
      {"help", Flag::Switch, "", "Print this, as -h does", turnOn(to.help)},
      {"h", Flag::Switch, "", nullptr, turnOn(to.help)},
      {"version", Flag::Switch, "", "Print the version", turnOn(to.version)}};
}

static std::vector<Flag> getFaultFlags(Options &to) {
  return {
      {"compare", Flag::Repeated, "WHAT",
       "Name the first call that differs from a reference, or makes a NaN: "
       "cpu, cuda, O0 to O3, another program, or a capture",
       [&](const Use &use) {
         addToReference(to.compare ? *to.compare : to.compare.emplace(),
                        use.value);
       }},
      {"rtol", Flag::Single, "R", "Results may differ by A + R * |reference|",
       assign(to.tolerance.relative, parseTolerance)},
      {"atol", Flag::Single, "A", "The absolute part of that tolerance",
       assign(to.tolerance.absolute, parseTolerance)},
      {"allow-nan", Flag::Switch, "", "Accept a NaN that the reference has too",
       turnOn(to.tolerance.allowNan)},
      {"capture", Flag::Single, "DIR",
       "Record calls; with --compare, only the one that it names",
       assign(to.capture)},
      {"capture-limit", Flag::Single, "N",
       "The most calls to record (default: 1000)",
       assign(to.captureLimit, parseCount)},
      {"calls", Flag::Repeated, "WHICH",
       "Only these: 3, 0,5-9, a name, 'matmul*', or NAME@2 for the third call "
       "of that name",
       append(to.calls)}};
}

static std::vector<Flag> getTimingFlags(Options &to) {
  return {{"benchmark", Flag::Switch, "",
           "Repeat the run, and print a table by kernel and handler",
           turnOn(to.benchmark)},
          {"repetitions", Flag::Single, "N",
           "How often (default: for about 0.3 s)",
           assign(to.repetitions, parseCount)},
          {"trace", Flag::Single, "FILE",
           "Write each call's time, for Perfetto", assign(to.trace)}};
}

static std::vector<Flag> getCompileFlags(CompileFlags &to) {
  using disc_ral_options::Kind;
  std::vector<Flag> flags;
  for (const disc_ral_options::Option &option : disc_ral_options::all) {
    if (!option.isForRun)
      continue;
    Flag::Kind kind = option.kind == Kind::Switch  ? Flag::Switch
                      : option.kind == Kind::Level ? Flag::Level
                      : option.mayRepeat()         ? Flag::Repeated
                                                   : Flag::Single;
    flags.push_back(
        {option.flag, kind, option.value, option.help, [&](const Use &use) {
           to.add(option.id, use.value);
           if (to.firstFlag.empty())
             to.firstFlag = use.name;
         }});
  }
  return flags;
}

static std::vector<FlagGroup> getFlags(Options &to) {
  return {
      {"Running", getRunFlags(to)},
      {"Finding faults (a call is a launch or a dispatch)", getFaultFlags(to)},
      {"Timing", getTimingFlags(to)},
      {"Passed on to disc-compile", getCompileFlags(to.compile)}};
}

std::string Options::usage() {
  Options unused;
  return R"(usage: disc-run FILE [options]

Runs an entry of FILE: MLIR text or bytecode ('-' for stdin), or a bundle's .so.
If FILE is a capture, or one call's folder in it, replays that.
)" + formatHelp(getFlags(unused));
}

/// Refuses a flag that would do nothing, and settles the device.
static void reconcile(Options &options, const std::set<std::string> &given) {
  auto require = [&](const char *flag, bool isMet, const char *need) {
    if (given.count(flag) && !isMet)
      reject(flag, " ", need);
  };
  bool captures = !options.capture.empty(), compares = !!options.compare;
  require("--calls", captures || compares, "needs --capture or --compare");
  require("--capture-limit", captures && !compares,
          "needs --capture, without --compare");
  for (const char *flag : {"--rtol", "--atol", "--allow-nan"})
    require(flag, compares || isFolder(options.file),
            "needs --compare, or a capture to replay");
  require("--repetitions", options.benchmark, "needs --benchmark");
  for (const char *flag : {"--dump", "--dump-only"})
    require(flag, given.count("--dump-dir"), "needs --dump-dir");
  for (const char *flag : {"--capture", "--compare", "--benchmark", "--trace",
                           "--entry", "--input", "--output"})
    require(flag, !options.describe, "does nothing with --describe");
  require("--checked", options.device != DISC_RAL_DEVICE_CUDA,
          "works only on the CPU");
  if (compares && isFolder(options.compare->path) &&
      (options.compare->device || options.compare->level))
    reject("--compare names a capture, which has no device or level to choose");

  if (options.device == DISC_RAL_DEVICE_AUTO &&
      (options.compile.has(OptionId::checked) ||
       (compares && options.compare->device == DISC_RAL_DEVICE_CUDA)))
    options.device = DISC_RAL_DEVICE_CPU;
}

Options Options::parse(const std::vector<std::string> &arguments) {
  Options options;
  auto [files, given] = CommandLine(getFlags(options), arguments);
  if (options.help || options.version ||
      (options.clearCache && arguments.size() == 1))
    return options;
  if (files.empty() || files.front().empty())
    reject("no file to run");
  if (files.size() > 1)
    reject("more than one file to run: '", files[0], "' and '", files[1], "'");
  options.file = files.front();
  reconcile(options, given);
  return options;
}
