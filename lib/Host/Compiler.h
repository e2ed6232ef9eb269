//===- Compiler.h - Runs disc-compile ---------------------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_COMPILER_H
#define DISC_RAL_HOST_COMPILER_H

#include <functional>
#include <string>
#include <vector>

namespace disc_ral::host {

struct CompileRequest {
  /// The path of disc-compile.
  std::string compiler;
  /// As the user gave it, since locations repeat it. With "-", the compiler
  /// reads `source` from its standard input.
  std::string file;
  std::string source;
  std::vector<std::string> flags;
  /// The bundle's name.
  std::string name = "program";
  /// Lets the compiler show its progress, if standard error is a terminal.
  bool showsProgress = false;
  /// Called when a signal interrupts the wait for the compiler. If it returns
  /// true, the compiler is ended.
  std::function<bool()> shouldStop = nullptr;
};

struct Compilation {
  /// The path of the bundle's .so, or empty if the compiler refused the
  /// program. Its folder holds the bundle's other files, and nothing else.
  std::string bundle;
  /// Everything that the compiler printed.
  std::string diagnostics;
  /// Its diagnostics, each as a line of JSON.
  std::string diagnosticsJson;
  /// The files that shaped the bundle; empty if the compiler did not say.
  std::vector<std::string> dependencies;
};

/// Compiles into `folder`. Throws if the compiler cannot run, or dies.
Compilation compile(const CompileRequest &request, const std::string &folder);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_COMPILER_H
