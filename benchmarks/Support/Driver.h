//===- Driver.h - What the benchmark programs share with run.py -*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_SUPPORT_DRIVER_H
#define DISC_RAL_BENCHMARKS_SUPPORT_DRIVER_H

#include "disc-ral/Runtime/Runtime.h"

#include <map>
#include <sstream>
#include <string>

namespace disc_ral::bench {

/// The command line, which is a list of `key=value`.
class Settings {
public:
  Settings(int argc, char **argv);

  const std::string &getText(const std::string &key) const;
  int getNumber(const std::string &key) const;

  /// A CPU context with `threads` threads.
  Context createContext() const;
  /// The compiled form of `stem.mlir`, in the folder `bundles`.
  std::string getBundle(const std::string &stem) const;

private:
  std::map<std::string, std::string> values;
};

/// One line of results: `key=value` fields, separated by tabs.
class Record {
public:
  template <typename T>
  Record &add(const char *key, const T &value) {
    line << key << '=' << value << '\t';
    return *this;
  }
  void print() const;

private:
  std::ostringstream line;
};

/// Runs `body`. What it throws becomes a message and exit status 1.
int runProgram(int argc, char **argv, void (*body)(const Settings &));

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_SUPPORT_DRIVER_H
