//===- Options.cpp - disc-run's command line ------------------------------===//

#include "Runner/Options.h"
#include "Core/Error.h"

#include <algorithm>
#include <charconv>

using namespace disc_ral::runner;

const char *Options::usage() {
  return R"(usage: disc-run FILE [options]

Runs an entry of FILE: MLIR text or bytecode ('-' for stdin), or a bundle's .so.

  --entry NAME    the function to call (default: main, else the only one)
  --device D      auto, cpu or cuda (default: auto)
  --threads N     threads per CPU launch (default: every allowed CPU)
  --input X       the next argument: a .npy file, or a value such as
                  2x2xf32=1,2,3,4 or i32=7
  --output R.npy  where the next result goes; the others are printed
  --load LIB.so   a library of handlers or external functions
  --describe      list the entries, kernels, targets and imports; run nothing
  --help, --version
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

static int32_t parseThreads(const std::string &text) {
  int32_t threads = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, threads).ptr != end || threads < 1)
    reject("--threads needs a positive integer, not '", text, "'");
  return threads;
}

static void addOutput(Options &options, const std::string &path) {
  if (std::count(options.outputs.begin(), options.outputs.end(), path) != 0)
    reject("--output names '", path, "' twice");
  options.outputs.push_back(path);
}

Options Options::parse(const std::vector<std::string> &arguments) {
  Options options;
  std::vector<std::string> files;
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

    size_t equals = argument.find('=');
    std::string flag = argument.substr(0, equals);
    auto takeValue = [&] {
      std::string value;
      if (equals != std::string::npos)
        value = argument.substr(equals + 1);
      else if (index + 1 < arguments.size())
        value = arguments[++index];
      if (value.empty())
        reject(flag, " needs a value");
      return value;
    };
    if (flag == "--help" || flag == "-h")
      options.help = true;
    else if (flag == "--version")
      options.version = true;
    else if (flag == "--describe")
      options.describe = true;
    else if (flag == "--entry")
      options.entry = takeValue();
    else if (flag == "--device")
      options.device = parseDevice(takeValue());
    else if (flag == "--threads")
      options.threads = parseThreads(takeValue());
    else if (flag == "--input")
      options.inputs.push_back(takeValue());
    else if (flag == "--output")
      addOutput(options, takeValue());
    else if (flag == "--load")
      options.libraries.push_back(takeValue());
    else
      reject("unknown option '", flag, "'");
  }

  if (options.help || options.version)
    return options;
  if (files.empty())
    reject("no file to run");
  if (files.size() > 1)
    reject("more than one file to run: '", files[0], "' and '", files[1], "'");
  options.file = files.front();
  return options;
}
