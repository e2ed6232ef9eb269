//===- SystemLinker.cpp - From an object to a shared library --------------===//

#include "Steps.h"

#include "disc-ral/Support/Programs.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The names under which distributions ship a C compiler for `triple`.
static SmallVector<std::string> getCompilerNames(const llvm::Triple &triple) {
  if (triple.getArch() == llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    return {"cc", "gcc", "clang"};
  StringRef arch = triple.isThumb() ? "arm"
                   : triple.getArch() == llvm::Triple::x86
                       ? "i686"
                       : llvm::Triple::getArchTypeName(triple.getArch());
  StringRef environment =
      triple.hasEnvironment() ? triple.getEnvironmentName() : "gnu";
  return {(arch + "-linux-" + environment + "-gcc").str(),
          triple.str() + "-gcc"};
}

/// A C compiler knows where the target's libraries are, so it comes first.
FailureOr<SystemLinker> SystemLinker::find(Location loc,
                                           const llvm::Triple &triple) {
  if (!triple.isOSLinux())
    return emitError(loc) << "a bundle is for Linux, but the triple is '"
                          << triple.str() << "'"
                          << suggestTriple(
                                 (triple.getArchName() + "-linux-gnu").str());
  SmallVector<std::string> names = getCompilerNames(triple);
  for (const std::string &name : names)
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return SystemLinker{*path};
  for (StringRef name : {"ld.lld-22", "ld.lld"})
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return SystemLinker{*path, /*isLld=*/true};
  return emitError(loc) << "linking a bundle for " << triple.str()
                        << " needs a C compiler or lld, but there is neither '"
                        << names[0] << "' nor 'ld.lld' on the PATH";
}

static bool needsSymbol(const llvm::Module &module,
                        ArrayRef<StringRef> prefixes) {
  return llvm::any_of(module.global_values(),
                      [&](const llvm::GlobalValue &value) {
                        return value.isDeclaration() && !value.use_empty() &&
                               llvm::any_of(prefixes, [&](StringRef prefix) {
                                 return value.getName().starts_with(prefix);
                               });
                      });
}

/// Without the target's libraries, empty ones make the bundle name them.
static LogicalResult linkWithLld(Location loc, StringRef lld,
                                 const llvm::Module &module, bool isCxx,
                                 StringRef object, StringRef output) {
  SmallVector<StringRef> needed{"libc.so"};
  if (!module.getTargetTriple().isMusl())
    needed = {"libm.so.6", "libc.so.6", "libgcc_s.so.1"};
  if (needsSymbol(module, {"_ZGVb", "_ZGVc", "_ZGVd", "_ZGVe", "_ZGVn"}))
    needed.push_back("libmvec.so.1");
  if (isCxx)
    needed.push_back("libstdc++.so.6");

  TemporaryFolder stubs;
  if (failed(stubs.create(loc)) ||
      failed(writeFile(loc, stubs / "hide", "{ local: *; };\n")))
    return failure();
  SmallVector<std::string> command{lld.str(),    "-shared",        "-z",
                                   "lazy",       "--eh-frame-hdr", "-o",
                                   output.str(), object.str()};
  if (needsSymbol(module, {"__dso_handle"}))
    command.push_back("--defsym=__dso_handle=__ehdr_start");
  for (StringRef name : needed) {
    command.push_back(stubs / name);
    // The object tells lld the target, and none of it is kept.
    if (failed(runProgram(loc,
                          {lld, "-shared", "--gc-sections", "--version-script",
                           stubs / "hide", "--noinhibit-exec", "-soname", name,
                           "-o", command.back(), object},
                          "link the bundle")))
      return failure();
  }
  return runProgram(loc, llvm::to_vector_of<StringRef>(command),
                    "link the bundle");
}

LogicalResult SystemLinker::link(Location loc, const llvm::Module &module,
                                 StringRef object, StringRef output) const {
  bool isCxx = needsSymbol(
      module, {"_ZN", "_ZS", "_ZT", "_Zn", "_Zd", "__cxa_", "__gxx_"});
  if (isLld)
    return linkWithLld(loc, path, module, isCxx, object, output);

  // Lazy binding lets the runtime name a missing external function itself.
  SmallVector<StringRef> command{
      path, "-shared", "-Wl,-z,lazy,--as-needed", "-o", output, object, "-lm"};
  if (!needsSymbol(module, {"__dso_handle", "atexit"}))
    command.push_back("-nostartfiles");
  command.push_back(isCxx ? "-l:libstdc++.so.6" : "-static-libgcc");
  return runProgram(loc, command, "link the bundle");
}
