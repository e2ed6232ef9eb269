//===- Program.h - A source, compiled and loaded ----------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_PROGRAM_H
#define DISC_RAL_TOOLS_DISC_RUN_PROGRAM_H

#include "Host/Captures/Reproducers.h"
#include "Host/CompileCache.h"
#include "disc-ral/Runtime/Runtime.h"
#include "disc-run/Options.h"

namespace disc_ral::runner {

/// Thrown once the compiler has said why it refuses a program.
struct Refusal {};

/// MLIR, read once since it may come from a pipe, or the name of a bundle.
struct Source {
  static Source read(const std::string &name);

  std::string name;
  bool isBundle = false;
  std::string text;
};

/// A context for `options`, with its libraries loaded. Unless `isSilent` is
/// null, what programs print is dropped while it is true.
Context createContext(const Options &options, const bool *isSilent = nullptr);

/// A source's bundle, whose files last as long as this object.
class Build {
public:
  /// Compiles for the device that `context` would use.
  Build(const Source &source, const Options &options, const Context &context);

  const std::string &getBundle() const { return bundle; }
  /// Compiles again, if the first time left no reproducers.
  Reproducer findReproducer(const Record &record);

private:
  std::string compileUncached(const std::vector<std::string> &moreFlags,
                              bool showWarnings);

  bool isCompiled;
  CompileRequest request;
  std::optional<CompileCache> cache;
  std::list<TemporaryFolder> folders;
  std::string bundle, reproducersFolder;
  std::optional<Reproducers> reproducers;
};

class Program {
public:
  Program(const Source &source, const Options &options);
  /// Reads the file only once the device is known to work.
  Program(const std::string &file, const Options &options);

  const Source &getSource() const { return source; }
  const Module &getModule() const { return module; }
  /// The one that the options name.
  uint32_t findEntry() const;
  const disc_ral_entry_t &getEntry(uint32_t index) const {
    return *disc_ral_module_entry(module.get(), index);
  }
  Reproducer findReproducer(const Record &record) {
    return build.findReproducer(record);
  }

  /// The flags that would run a program as this one runs, for a shell.
  std::string describeWay() const;
  /// Drops what the program prints from now on.
  void silence() { isSilent = true; }

private:
  Options options;
  bool isSilent = false;
  Context context;
  Source source;
  Build build;
  Module module;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_PROGRAM_H
