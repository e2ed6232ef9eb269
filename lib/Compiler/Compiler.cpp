//===- Compiler.cpp - From a module to a bundle ---------------------------===//

#include "disc-ral/Compiler/Compiler.h"

#include "Compilation.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::disc_ral;

void disc_ral::registerCompilerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDialect(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

std::vector<std::string> CompileOptions::getFlags() const {
  std::vector<std::string> flags;
  auto add = [&](StringRef flag, StringRef value) {
    if (!value.empty())
      flags.push_back((flag + "=" + value).str());
  };
  auto addPath = [&](StringRef flag, SmallString<128> path) {
    if (!path.empty())
      std::ignore = llvm::sys::fs::make_absolute(path);
    add(flag, path);
  };
  add("--name", name);
  add("--device", llvm::join(devices, ","));
  add("--cuda-arch", llvm::join(cudaArchs, ","));
  addPath("--cuda-toolkit", StringRef(cudaToolkit));
  add("--target-triple", target.triple);
  add("--target-cpu", target.cpu);
  add("--target-features", target.features);
  add("--target-levels", llvm::join(levels, ","));
  add("--vendor-libraries", llvm::join(vendorLibraries, ","));
  for (StringRef library : libraries)
    addPath("--link", library);
  if (optLevel != CompileOptions().optLevel)
    flags.push_back("-O" + std::to_string(optLevel));
  for (auto [isOn, flag] :
       {std::pair(barePointers, "--kernel-bare-ptr-calling-convention"),
        {checked, "--checked"},
        {debugInfo, "-g"},
        {embedWeights, "--embed-weights"}})
    if (isOn)
      flags.emplace_back(flag);
  return flags;
}

LogicalResult disc_ral::compileBundle(ModuleOp module,
                                      const CompileOptions &options,
                                      StringRef folder,
                                      std::vector<std::string> *dependencies) {
  Compilation compilation(module, options);
  bool ok =
      succeeded(compilation.outline()) && succeeded(compilation.generate());
  if (options.observer && failed(options.observer->onEnd(ok)))
    return failure();
  if (!ok && compilation.needsCulprit() && !options.reproducersFolder.empty())
    if (const Site *site = findCulprit(
            compilation.getSites().getAll(), options,
            module.getContext()->getDialectRegistry(), /*isolate=*/false))
      emitError(site->loc) << site->description
                           << " fails alone too; its reproducer is "
                           << site->path;
  if (!ok || failed(compilation.write(folder)))
    return failure();
  if (dependencies)
    llvm::append_range(*dependencies, compilation.dependencies);
  return success();
}
