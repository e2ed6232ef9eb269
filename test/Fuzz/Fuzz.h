//===- Fuzz.h - A parser under libFuzzer ------------------------*- C++ -*-===//

#ifndef DISC_RAL_TEST_FUZZ_FUZZ_H
#define DISC_RAL_TEST_FUZZ_FUZZ_H

#include <string>
#include <vector>

namespace disc_ral::fuzz {

struct Target {
  const char *name;
  /// Returns inputs that `run` accepts, and may put files in `getFolder()`.
  std::vector<std::string> (*prepare)();
  /// Refuses an input by throwing a `runtime::Error`. Any other exception,
  /// `bad_alloc` included, is a fault.
  void (*run)(const std::string &input);
};

std::vector<Target> getFileTargets();
std::vector<Target> getTextTargets();
std::vector<Target> getPtxTargets();

/// A scratch folder of this process.
const std::string &getFolder();

/// Ends the process, for libFuzzer to save the input, unless `holds`.
void expect(bool holds, const char *claim);

} // namespace disc_ral::fuzz

#endif // DISC_RAL_TEST_FUZZ_FUZZ_H
