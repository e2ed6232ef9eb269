//===- Options.cpp - disc-run's command line ------------------------------===//

#include "disc-run/Options.h"
#include "Core/Error.h"
#include "Host/Files.h"

#include <charconv>
#include <cmath>
#include <set>

using namespace disc_ral::runner;

const char *Options::usage() {
  return R"(usage: disc-run FILE [options]

Runs an entry of FILE: MLIR text or bytecode ('-' for stdin), or a bundle's .so.
If FILE is a capture, or one call's folder in it, replays that.

  --entry NAME    the function to call (default: main, else the only one)
  --device D      auto, cpu or cuda (default: auto)
  --threads N     threads per CPU launch (default: every allowed CPU)
  --input X       the next argument: a .npy file, or a value such as
                  2x2xf32=1,2,3,4 or i32=7
  --output R.npy  where the next result goes; the others are printed
  --load LIB.so   a library of handlers or external functions
  --skip-weights-check  trust the weights file, and do not read it at load
  --describe      list the entries, kernels, targets and imports; run nothing
  --clear-cache   empty the compile cache first; needs no FILE
  --help, --version

Finding faults (a call is a launch or a dispatch):
  --compare WHAT     name the first call that differs from a reference, or makes
                     a NaN: cpu, cuda, O0 to O3, another program, or a capture
  --rtol R, --atol A results may differ by A + R * |reference|
  --allow-nan        accept a NaN that the reference has too
  --capture DIR      record calls; with --compare, only the one that it names
  --capture-limit N  the most calls to record (default: 1000)
  --calls WHICH      only these: 3, 0,5-9, a name, 'matmul*', or NAME@2 for the
                     third call of that name

Timing:
  --benchmark        repeat the run, and print a table by kernel and handler
  --repetitions N    how often (default: for about 0.3 s)
  --trace FILE       write each call's time, for Perfetto

Passed on to disc-compile:
  -O0 to -O3, -g, --checked, --link LIB.bc, --vendor-libraries LIST,
  --dump-dir DIR, --dump STAGES, --dump-only FUNCTION, --reproducers-dir DIR
)";
}

template <typename... Ts>
[[noreturn]] static void reject(const Ts &...pieces) {
  disc_ral::runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, pieces...,
                                " (see disc-run --help)");
}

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

namespace {
/// One option, and the arguments that may hold its value.
class Flag {
public:
  /// `given` has the names of the earlier ones.
  Flag(const std::vector<std::string> &arguments, size_t &index,
       const std::set<std::string> &given)
      : name(arguments[index].substr(0, arguments[index].find('='))),
        arguments(arguments), index(index),
        hasValue(name.size() < arguments[index].size()),
        isRepeated(given.count(name) != 0) {}

  std::string takeValue() {
    if (isRepeated)
      reject(name, " takes one value, but is given more than once");
    return takeItem();
  }

  /// The value of an option that may be repeated.
  std::string takeItem() {
    std::string value;
    if (hasValue)
      value = arguments[index].substr(name.size() + 1);
    else if (index + 1 < arguments.size())
      value = arguments[++index];
    if (value.empty())
      reject(name, " needs a value");
    return value;
  }

  bool takeSwitch() const {
    if (hasValue)
      reject(name, " takes no value");
    return true;
  }

  int32_t takeCount() {
    std::string text = takeValue();
    int32_t count = 0;
    const char *end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count < 1)
      reject(name, " needs a positive integer, not '", text, "'");
    return count;
  }

  double takeTolerance() {
    std::string text = takeValue();
    double value = -1;
    const char *end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end ||
        !std::isfinite(value) || value < 0)
      reject(name, " needs a number that is not negative, not '", text, "'");
    return value;
  }

  const std::string name;

private:
  const std::vector<std::string> &arguments;
  size_t &index;
  bool hasValue, isRepeated;
};
} // namespace

static void addOutput(Options &options, const std::string &path) {
  if (endsWith(path, ".npz"))
    reject("--output writes one array as a .npy file, but '", path,
           "' names an .npz archive");
  options.outputs.push_back(path);
}

/// Each of these returns whether the flag is its own.
static bool parseRunFlag(Flag &flag, Options &options) {
  if (flag.name == "--help" || flag.name == "-h")
    options.help = flag.takeSwitch();
  else if (flag.name == "--version")
    options.version = flag.takeSwitch();
  else if (flag.name == "--describe")
    options.describe = flag.takeSwitch();
  else if (flag.name == "--clear-cache")
    options.clearCache = flag.takeSwitch();
  else if (flag.name == "--entry")
    options.entry = flag.takeValue();
  else if (flag.name == "--device")
    options.device = parseDevice(flag.takeValue());
  else if (flag.name == "--threads")
    options.threads = flag.takeCount();
  else if (flag.name == "--input")
    options.inputs.push_back(flag.takeItem());
  else if (flag.name == "--output")
    addOutput(options, flag.takeItem());
  else if (flag.name == "--load")
    options.libraries.push_back(flag.takeItem());
  else if (flag.name == "--skip-weights-check")
    options.skipsWeightsCheck = flag.takeSwitch();
  else
    return false;
  return true;
}

static bool parseCompileFlag(Flag &flag, CompileOptions &options) {
  if (parseLevel(flag.name) && options.level)
    reject("-O takes one value, but is given more than once");
  if (parseLevel(flag.name) && flag.takeSwitch())
    options.level = parseLevel(flag.name);
  else if (flag.name == "-g")
    options.debugInfo = flag.takeSwitch();
  else if (flag.name == "--checked")
    options.checked = flag.takeSwitch();
  else if (flag.name == "--link")
    options.links.push_back(flag.takeItem());
  else if (flag.name == "--vendor-libraries")
    options.vendorLibraries +=
        (options.vendorLibraries.empty() ? "" : ",") + flag.takeItem();
  else if (flag.name == "--dump-dir")
    options.dumpDir = flag.takeValue();
  else if (flag.name == "--dump")
    options.dumps.push_back(flag.takeItem());
  else if (flag.name == "--dump-only")
    options.dumpOnly = flag.takeValue();
  else if (flag.name == "--reproducers-dir")
    options.reproducersDir = flag.takeValue();
  else
    return false;
  if (options.firstFlag.empty())
    options.firstFlag = flag.name;
  return true;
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

static bool parseDebugFlag(Flag &flag, Options &options) {
  if (flag.name == "--compare")
    addToReference(options.compare ? *options.compare
                                   : options.compare.emplace(),
                   flag.takeItem());
  else if (flag.name == "--rtol")
    options.tolerance.relative = flag.takeTolerance();
  else if (flag.name == "--atol")
    options.tolerance.absolute = flag.takeTolerance();
  else if (flag.name == "--allow-nan")
    options.tolerance.allowNan = flag.takeSwitch();
  else if (flag.name == "--capture")
    options.capture = flag.takeValue();
  else if (flag.name == "--capture-limit")
    options.captureLimit = flag.takeCount();
  else if (flag.name == "--calls")
    options.calls.push_back(flag.takeItem());
  else if (flag.name == "--benchmark")
    options.benchmark = flag.takeSwitch();
  else if (flag.name == "--repetitions")
    options.repetitions = flag.takeCount();
  else if (flag.name == "--trace")
    options.trace = flag.takeValue();
  else
    return false;
  return true;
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
      (options.compile.checked ||
       (compares && options.compare->device == DISC_RAL_DEVICE_CUDA)))
    options.device = DISC_RAL_DEVICE_CPU;
}

Options Options::parse(const std::vector<std::string> &arguments) {
  Options options;
  std::vector<std::string> files;
  std::set<std::string> given;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string &argument = arguments[index];
    if (argument == "--") {
      files.insert(files.end(), arguments.begin() + index + 1, arguments.end());
      break;
    }
    if (argument.size() < 2 || argument[0] != '-') {
      files.push_back(argument);
      continue;
    }
    Flag flag(arguments, index, given);
    if (!parseRunFlag(flag, options) &&
        !parseCompileFlag(flag, options.compile) &&
        !parseDebugFlag(flag, options))
      reject("unknown option '", flag.name, "'");
    given.insert(flag.name);
  }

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
