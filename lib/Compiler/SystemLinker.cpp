//===- SystemLinker.cpp - From an object to a shared library --------------===//

#include "Steps.h"

#include "disc-ral/Support/Programs.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>
#include <link.h>

using namespace mlir;
using namespace mlir::disc_ral;
namespace fs = llvm::sys::fs;

using Command = SmallVector<std::string>;

static bool hasOwnArch(const llvm::Triple &triple) {
  return triple.getArch() ==
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

/// Whether the target's C library is the one that this process runs on.
static bool isNative(const llvm::Triple &triple) {
  llvm::Triple own(llvm::sys::getProcessTriple());
  return hasOwnArch(triple) && triple.isMusl() == own.isMusl() &&
         triple.isX32() == own.isX32() && !triple.isAndroid();
}

/// A wheel has lld, and what a C compiler would add to a link for this machine.
static std::string getOwnFile(StringRef name) {
  return (findOwnPrefix() + "/lib/disc-ral-linker/" + name).str();
}

/// The names under which distributions ship a C compiler for `triple`.
static SmallVector<std::string> getCompilerNames(const llvm::Triple &triple) {
  if (hasOwnArch(triple))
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

/// A wheel links for this machine alike whatever else is installed. Otherwise a
/// C compiler comes first, since it knows where the target's libraries are.
FailureOr<SystemLinker> SystemLinker::find(Location loc,
                                           const llvm::Triple &triple) {
  if (!triple.isOSLinux())
    return emitError(loc) << "a bundle is for Linux, but the triple is '"
                          << triple.str() << "'"
                          << suggestTriple(
                                 (triple.getArchName() + "-linux-gnu").str());
  SystemLinker own{getOwnFile("ld.lld"), /*isLld=*/true};
  bool hasOwn = fs::exists(own.path);
  if (hasOwn && hasOwnArch(triple))
    return own;
  SmallVector<std::string> names = getCompilerNames(triple);
  for (const std::string &name : names)
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return SystemLinker{*path};
  if (hasOwn)
    return own;
  for (StringRef name : {"ld.lld-22", "ld.lld"})
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return SystemLinker{*path, /*isLld=*/true};
  return emitError(loc) << "linking a bundle for " << triple.str()
                        << " needs a C compiler or lld, but there is neither '"
                        << names[0] << "' nor 'ld.lld' on the PATH";
}

namespace {
/// One link of an object, with what that object leaves undefined.
struct Link {
  Location loc;
  StringRef linker, object, output;
  const llvm::Triple &triple;
  std::vector<std::string> undefined = {};

  LogicalResult readUndefined();
  /// The first of the undefined symbols that has one of `prefixes`, or empty.
  StringRef find(ArrayRef<StringRef> prefixes) const;
  bool needs(ArrayRef<StringRef> prefixes) const {
    return !find(prefixes).empty();
  }
  bool isCxx() const {
    return needs({"_ZN", "_ZS", "_ZT", "_Zn", "_Zd", "__cxa_", "__gxx_"});
  }
  bool needsStartFiles() const { return needs({"__dso_handle", "atexit"}); }
  SmallVector<StringRef> listLibraries() const;

  LogicalResult run(const Command &command) const {
    return runProgram(loc, llvm::to_vector_of<StringRef>(command),
                      "link the bundle");
  }
  LogicalResult makeStub(const TemporaryFolder &folder, StringRef name) const;
  LogicalResult withLld() const;
  LogicalResult withCompiler() const;
};
} // namespace

LogicalResult Link::readUndefined() {
  auto file = llvm::object::ObjectFile::createObjectFile(object);
  if (!file)
    return emitError(loc) << "cannot read '" << object
                          << "': " << llvm::toString(file.takeError());
  for (llvm::object::SymbolRef symbol : file->getBinary()->symbols())
    if (cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined)
      undefined.push_back(cantFail(symbol.getName()).str());
  return success();
}

StringRef Link::find(ArrayRef<StringRef> prefixes) const {
  for (StringRef symbol : undefined)
    for (StringRef prefix : prefixes)
      if (symbol.starts_with(prefix))
        return symbol;
  return "";
}

SmallVector<StringRef> Link::listLibraries() const {
  SmallVector<StringRef> names;
  if (isCxx())
    names.push_back("libstdc++.so.6");
  if (triple.isMusl()) {
    names.push_back("libc.so");
    return names;
  }
  if (needs({"_ZGVb", "_ZGVc", "_ZGVd", "_ZGVe", "_ZGVn"}))
    names.push_back("libmvec.so.1");
  names.append({"libm.so.6", "libgcc_s.so.1", "libc.so.6"});
  return names;
}

/// The file that this process would load for `name`, or empty.
static std::string findSharedLibrary(StringRef name) {
  void *handle = dlopen(name.str().c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle)
    return "";
  link_map *loaded = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&loaded));
  std::string path = loaded->l_name;
  dlclose(handle);
  return path;
}

/// A reference without a version gets the oldest function of its name. For
/// these, glibc has a faster one, whose NaNs may also have another sign.
static StringRef findVersion(const llvm::Triple &triple, StringRef library,
                             StringRef symbol) {
  bool isX64 = triple.getArch() == llvm::Triple::x86_64 && !triple.isX32();
  if (library == "libc.so.6")
    return isX64 && symbol == "memcpy" ? "GLIBC_2.14" : "";
  bool hasOldOnes = triple.isX86() || triple.isAArch64() || triple.isARM() ||
                    triple.isThumb() || triple.isPPC() || triple.isSystemZ();
  if (library != "libm.so.6" || !hasOldOnes)
    return "";
  bool isFloat = symbol.consume_back("f");
  if (!llvm::is_contained({"exp", "exp2", "log", "log2", "pow"}, symbol))
    return "";
  return isFloat ? "GLIBC_2.27" : "GLIBC_2.29";
}

/// Without the target's library, a stub makes the bundle name it.
LogicalResult Link::makeStub(const TemporaryFolder &folder,
                             StringRef name) const {
  // The object tells lld the target, and none of it is kept.
  Command command{linker.str(),       "-shared",          "--gc-sections",
                  "--noinhibit-exec", "--version-script", folder / "versions",
                  "-soname",          name.str(),         "-o",
                  folder / name,      object.str()};
  std::map<StringRef, std::string> versions{{"UNUSED", "local: *;"}};
  for (const std::string &symbol : undefined)
    if (StringRef version = findVersion(triple, name, symbol);
        !version.empty()) {
      versions[version] += symbol + ";";
      command.push_back("--defsym=" + symbol + "=0");
    }
  std::string script;
  for (const auto &[version, symbols] : versions)
    script += (version + " { " + symbols + " };\n").str();
  if (failed(writeFile(loc, folder / "versions", script)))
    return failure();
  return run(command);
}

LogicalResult Link::withLld() const {
  Command command{linker.str(), "-shared", "-z",         "lazy",
                  "--build-id", "-o",      output.str(), "--eh-frame-hdr"};
  bool hasOwnFiles = isNative(triple) && fs::exists(getOwnFile("libgcc.a"));
  bool hasStartFiles = hasOwnFiles && needsStartFiles();
  if (hasStartFiles)
    command.push_back(getOwnFile("crtbeginS.o"));
  command.push_back(object.str());
  if (hasOwnFiles) {
    command.append({getOwnFile("libgcc.a"), getOwnFile("libc_nonshared.a")});
  } else if (StringRef symbol =
                 find({"__cpu_model", "__cpu_features", "__cpu_indicator_init",
                       "__aarch64_", "__sync_", "atexit", "at_quick_exit"});
             !symbol.empty()) {
    return emitError(loc) << "the bundle needs '" << symbol
                          << "', which only a C compiler can link; install '"
                          << getCompilerNames(triple)[0] << "'";
  } else if (needsStartFiles()) {
    // Nothing would run its destructors at an unload, so it stays until exit.
    command.append({"--defsym=__dso_handle=__ehdr_start", "-z", "nodelete"});
  }

  TemporaryFolder stubs;
  if (failed(stubs.create(loc)))
    return failure();
  for (StringRef name : listLibraries()) {
    std::string real = isNative(triple) ? findSharedLibrary(name) : "";
    if (!real.empty())
      command.append({"--as-needed", real});
    else if (succeeded(makeStub(stubs, name)))
      command.append({"--no-as-needed", stubs / name});
    else
      return failure();
  }
  if (hasStartFiles)
    command.push_back(getOwnFile("crtendS.o"));
  return run(command);
}

LogicalResult Link::withCompiler() const {
  Command command{linker.str(), "-shared",    "-Wl,-z,lazy,--as-needed",
                  "-o",         output.str(), object.str(),
                  "-lm"};
  if (!needsStartFiles())
    command.push_back("-nostartfiles");
  command.push_back(isCxx() ? "-l:libstdc++.so.6" : "-static-libgcc");
  return run(command);
}

/// Binding is lazy, so that the runtime can name a missing external function.
LogicalResult SystemLinker::link(Location loc, const llvm::Module &module,
                                 StringRef object, StringRef output) const {
  Link link{loc, path, object, output, module.getTargetTriple()};
  if (failed(link.readUndefined()))
    return failure();
  return isLld ? link.withLld() : link.withCompiler();
}
