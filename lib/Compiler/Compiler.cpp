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

namespace {
/// Spells each option that is not at its default.
struct FlagList {
  using Option = disc_ral_options::Option;

  void add(const Option &option, bool isOn) {
    if (isOn)
      flags.push_back(option.spell(""));
  }
  void add(const Option &option, unsigned level) {
    if (level != disc_ral_options::defaultLevel)
      flags.push_back(option.spell(std::to_string(level)));
  }
  void add(const Option &option, const std::string &value) {
    if (value.empty() || option.effect != disc_ral_options::Effect::Code)
      return;
    SmallString<128> text(value);
    if (option.isPath())
      std::ignore = llvm::sys::fs::make_absolute(text);
    flags.push_back(option.spell(std::string(text)));
  }
  void add(const Option &option, const std::vector<std::string> &values) {
    if (!option.isPath())
      return add(option, llvm::join(values, ","));
    for (const std::string &path : values)
      add(option, path);
  }

  std::vector<std::string> flags;
};
} // namespace

std::vector<std::string> CompileOptions::getFlags() const {
  using disc_ral_options::Id;
  FlagList list;
#define DISC_RAL_OPTION(FIELD, ...) list.add(get(Id::FIELD), FIELD);
#define DISC_RAL_TARGET_OPTION(NAME, FIELD, ...)                               \
  list.add(get(Id::FIELD), target.FIELD);
#include "disc-ral/Options.def"
  return list.flags;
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
