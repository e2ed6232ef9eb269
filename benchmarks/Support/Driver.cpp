//===- Driver.cpp - What the benchmark programs share with run.py ---------===//

#include "Support/Driver.h"

#include <cstdio>

using namespace disc_ral;
using namespace disc_ral::bench;

Settings::Settings(int argc, char **argv) {
  for (int i = 1; i < argc; ++i) {
    std::string argument = argv[i];
    size_t equals = argument.find('=');
    if (equals == std::string::npos)
      throw std::runtime_error("expected key=value, not '" + argument + "'");
    values[argument.substr(0, equals)] = argument.substr(equals + 1);
  }
}

const std::string &Settings::getText(const std::string &key) const {
  auto found = values.find(key);
  if (found == values.end())
    throw std::runtime_error("missing " + key + "=...; start this with run.py");
  return found->second;
}

int Settings::getNumber(const std::string &key) const {
  return std::stoi(getText(key));
}

Context Settings::createContext() const {
  disc_ral_context_options_t options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  options.threads = getNumber("threads");
  return Context(options);
}

std::string Settings::getBundle(const std::string &stem) const {
  return getText("bundles") + "/lib" + stem + ".so";
}

void Record::print() const {
  std::puts(line.str().c_str());
  std::fflush(stdout);
}

int bench::runProgram(int argc, char **argv, void (*body)(const Settings &)) {
  try {
    body(Settings(argc, argv));
    return 0;
  } catch (const std::exception &exception) {
    std::fprintf(stderr, "error: %s\n", exception.what());
    return 1;
  }
}
