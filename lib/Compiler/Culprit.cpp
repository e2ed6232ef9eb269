//===- Culprit.cpp - Which kernel a failure came from ---------------------===//

#include "Compilation.h"
#include "IndexedFolder.h"

#include "disc-ral/Compiler/Process.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::disc_ral;

static bool compiles(StringRef path, CompileOptions options,
                     const DialectRegistry &registry) {
  options.reproducersFolder = "";
  options.onStep = nullptr;
  options.configurePasses = nullptr;
  options.observer = nullptr;
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(path, &context);
  if (!module)
    return false;
  Compilation compilation(*module, options);
  return succeeded(compilation.outline()) && succeeded(compilation.generate());
}

static bool succeedsInChild(function_ref<bool()> action) {
  pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    _exit(action() ? 0 : 1);
  }
  int status = 0;
  return child < 0 || waitpid(child, &status, 0) < 0 || status == 0;
}

const Site *disc_ral::findCulprit(ArrayRef<Site> sites,
                                  const CompileOptions &options,
                                  const DialectRegistry &registry,
                                  bool isolate) {
  const Site *culprit = llvm::find_if_not(sites, [&](const Site &site) {
    auto compile = [&] { return compiles(site.path, options, registry); };
    return isolate ? succeedsInChild(compile) : compile();
  });
  return culprit == sites.end() ? nullptr : culprit;
}

void disc_ral::explainCrash(ModuleOp module, CompileOptions options) {
  SmallString<128> temporary;
  if (options.reproducersFolder.empty()) {
    if (llvm::sys::fs::createUniqueDirectory("disc-compile-crash", temporary))
      return;
    options.reproducersFolder = temporary.str();
  }
  options.observer = nullptr;
  Compilation compilation(module, options);
  if (failed(compilation.outline()))
    return;
  ArrayRef<Site> sites = compilation.getSites().getAll();
  const Site *culprit =
      findCulprit(sites, options, module.getContext()->getDialectRegistry(),
                  /*isolate=*/true);
  if (culprit)
    emitError(culprit->loc)
        << culprit->description << " causes this; its reproducer is "
        << culprit->path;
  else
    emitError(UnknownLoc::get(module.getContext()))
        << "each kernel and dispatch compiles alone, so the cause is in the "
           "host code, and "
           "the input is its reproducer";

  if (temporary.empty())
    return;
  for (StringRef file : {kIndexFile, kChecksumsFile})
    std::ignore = llvm::sys::fs::remove(temporary + "/" + file);
  for (const Site &site : sites)
    if (&site != culprit)
      std::ignore = llvm::sys::fs::remove(site.path);
  if (!culprit)
    std::ignore = llvm::sys::fs::remove(temporary);
}
