//===- Dumps.cpp - Every stage, as a file ---------------------------------===//

#include "disc-ral/Compiler/Dumps.h"

#include "DumpFilter.h"
#include "IndexedFolder.h"
#include "disc-ral/Pipelines/Pipelines.h"
#include "disc-ral/Support/HostTarget.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <bitset>

using namespace mlir;
using namespace mlir::disc_ral;
namespace json = llvm::json;

/// In the order of `Stage`.
static constexpr StringRef kStageNames[] = {
    "mlir", "llvm-initial", "llvm-linked", "llvm-optimized", "isa", "sass"};

/// Weights would otherwise be written again at each phase.
static constexpr int64_t kMaxElements = 4096;

namespace {
class DumpObserver final : public StageObserver {
public:
  explicit DumpObserver(MLIRContext *context)
      : nowhere(UnknownLoc::get(context)) {}
  LogicalResult open(const DumpOptions &options);

  Demand getDemand(Stage stage) const override {
    if (required[size_t(stage)])
      return Demand::Required;
    // The filter follows its function through each stage before the ISA.
    return required.none() || (filter && stage < Stage::Isa)
               ? Demand::IfPossible
               : Demand::None;
  }
  LogicalResult onMlir(StringRef phase, ModuleOp module) override;
  LogicalResult onInitialLLVM(Unit unit, const llvm::Module &module) override {
    return dump(Stage::InitialLLVM, unit, module);
  }
  LogicalResult onLinkedLLVM(Unit unit, const llvm::Module &module) override {
    return dump(Stage::LinkedLLVM, unit, module);
  }
  LogicalResult onOptimizedLLVM(Unit unit,
                                const llvm::Module &module) override {
    return dump(Stage::OptimizedLLVM, unit, module);
  }
  LogicalResult onIsa(Unit unit, StringRef text) override {
    return dump(Stage::Isa, unit, unit.isHost() ? "s" : "ptx",
                filter ? filter->filterIsa(unit, text) : text);
  }
  LogicalResult onSass(Unit unit, StringRef text) override {
    return dump(Stage::Sass, unit, "sass",
                filter ? filter->filterSass(unit, text) : text);
  }
  void onEntry(const CodeReport &entry) override { entries.push_back(entry); }
  void onKernel(const CodeReport &kernel) override {
    kernels.push_back(kernel);
  }
  LogicalResult onEnd(bool hasSucceeded) override;

private:
  struct File {
    std::string name;
    Stage stage;
    Unit unit;
    StringRef phase;
  };

  LogicalResult dump(Stage stage, Unit unit, const llvm::Module &module);
  LogicalResult dump(Stage stage, Unit unit, StringRef extension,
                     StringRef text) {
    return text.empty() ? success()
                        : write({"", stage, unit, ""}, extension,
                                [&](raw_ostream &out) { out << text; });
  }
  LogicalResult write(File file, StringRef extension,
                      function_ref<void(raw_ostream &)> print);
  LogicalResult writeIndex() const;

  Location nowhere;
  IndexedFolder folder;
  std::bitset<std::size(kStageNames)> required, written;
  std::optional<DumpFilter> filter;
  SmallVector<File, 0> files;
  SmallVector<CodeReport, 0> entries, kernels;
};
} // namespace

LogicalResult DumpObserver::open(const DumpOptions &options) {
  for (StringRef name : options.stages) {
    const StringRef *found = llvm::find(kStageNames, name);
    if (found == std::end(kStageNames))
      return emitError(nowhere)
             << "unknown stage '" << name << "'; the stages are "
             << llvm::join(ArrayRef(kStageNames), ", ")
             << suggest(name, kStageNames);
    required.set(found - kStageNames);
  }
  if (!options.only.empty())
    filter.emplace(options.only);
  return success(succeeded(folder.open(nowhere, options.folder,
                                       "^[0-9]{3,}-.*\\.(mlir|ll|s|ptx|sass)$",
                                       options.keptFiles)) &&
                 succeeded(writeIndex()));
}

LogicalResult DumpObserver::write(File file, StringRef extension,
                                  function_ref<void(raw_ostream &)> print) {
  if (required.any() && !required[size_t(file.stage)])
    return success();
  std::string label =
      file.phase.empty() ? toFileName(file.unit.name) : file.phase.str();
  if (!file.unit.isHost())
    label += "-" + file.unit.arch.str();
  if (extension == "ll")
    label += kStageNames[size_t(file.stage)].drop_front(strlen("llvm"));
  std::string stem = llvm::formatv("{0:d3}-{1}", files.size(), label);
  file.name = folder.claim(stem, extension) + "." + extension.str();
  if (failed(folder.write(file.name, print)))
    return failure();
  written.set(size_t(file.stage));
  files.push_back(file);
  // After a crash, the index lacks at most the files of the GPU modules.
  return file.unit.isHost() ? writeIndex() : success();
}

LogicalResult DumpObserver::onMlir(StringRef phase, ModuleOp module) {
  OwningOpRef<ModuleOp> part;
  if (filter) {
    part = filter->filter(module);
    if (!part)
      return phase == kOutlinePhase ? filter->reportUnknown(module) : success();
    module = *part;
  }
  return write({"", Stage::Mlir, {}, phase}, "mlir", [&](raw_ostream &out) {
    module.print(out, OpPrintingFlags()
                          .assumeVerified()
                          .elideLargeElementsAttrs(kMaxElements)
                          .elideLargeResourceString(8 * kMaxElements));
    out << "\n";
  });
}

LogicalResult DumpObserver::dump(Stage stage, Unit unit,
                                 const llvm::Module &module) {
  std::unique_ptr<llvm::Module> part =
      filter ? filter->filter(unit, module) : nullptr;
  if (filter && !part)
    return success();
  return write({"", stage, unit, ""}, "ll",
               [&](raw_ostream &out) { out << (part ? *part : module); });
}

LogicalResult DumpObserver::writeIndex() const {
  auto addUnit = [](json::Object &object, Unit unit) {
    object["unit"] = toText(unit.name);
    if (!unit.isHost())
      object["arch"] = unit.arch;
  };
  json::Array list;
  DenseMap<std::pair<StringRef, StringRef>, json::Array> byUnit;
  for (const File &file : files) {
    json::Object object{{"file", file.name},
                        {"stage", kStageNames[size_t(file.stage)]}};
    addUnit(object, file.unit);
    if (file.stage == Stage::Mlir)
      object["phase"] = file.phase;
    else
      byUnit[{file.unit.name, file.unit.arch}].push_back(file.name);
    list.push_back(std::move(object));
  }
  auto describe = [&](ArrayRef<CodeReport> reports) {
    json::Array array;
    for (const CodeReport &report : reports) {
      bool isShown = !filter || filter->shows(report.unit, report.symbol);
      json::Object object{{"name", toText(report.name)},
                          {"location", toJson(report.loc)},
                          {"device", report.device},
                          {"symbol", toText(report.symbol)},
                          {"files", isShown ? byUnit.lookup({report.unit.name,
                                                             report.unit.arch})
                                            : json::Array()}};
      addUnit(object, report.unit);
      for (auto [name, figure] : report.figures)
        object[name] = figure;
      array.push_back(std::move(object));
    }
    return array;
  };
  return folder.updateIndex(json::Object{{"files", std::move(list)},
                                         {"entries", describe(entries)},
                                         {"kernels", describe(kernels)}});
}

LogicalResult DumpObserver::onEnd(bool hasSucceeded) {
  if (failed(writeIndex()))
    return failure();
  for (auto [index, name] : llvm::enumerate(kStageNames))
    if (hasSucceeded && filter && required[index] && !written[index])
      return emitError(nowhere)
             << "the stage '" << name << "' has nothing of '"
             << filter->getName()
             << "': it has no code there, or is inlined into a kernel";
  return success();
}

std::unique_ptr<StageObserver>
disc_ral::createDumpObserver(MLIRContext *context, const DumpOptions &options) {
  auto observer = std::make_unique<DumpObserver>(context);
  return succeeded(observer->open(options)) ? std::move(observer) : nullptr;
}
