//===- HostTarget.cpp - The machine that host code runs on ----------------===//

#include "disc-ral/Support/HostTarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;
using namespace mlir::disc_ral;

void disc_ral::initializeLLVMTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
}

std::string disc_ral::suggest(StringRef wrong, ArrayRef<StringRef> choices) {
  StringRef best;
  size_t bestDistance = wrong.size() / 3 + 2;
  for (StringRef choice : choices) {
    size_t distance = wrong.edit_distance_insensitive(choice);
    if (distance < bestDistance) {
      best = choice;
      bestDistance = distance;
    }
  }
  return best.empty() ? "" : ("; did you mean '" + best + "'?").str();
}

template <typename Table>
static SmallVector<StringRef> getKeys(const Table &table) {
  return llvm::map_to_vector(table,
                             [](auto &row) { return StringRef(row.Key); });
}

/// Sorted, so that the same machine gives the same output.
static SmallVector<std::string> getHostFeatures() {
  SmallVector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  return features;
}

std::unique_ptr<llvm::TargetMachine>
HostTarget::createMachine(Location loc) const {
  initializeLLVMTargets();
  llvm::Triple parsed(llvm::Triple::normalize(
      triple.empty() ? llvm::sys::getProcessTriple() : triple));
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(parsed, error);
  if (!target || parsed.isGPU()) {
    emitError(loc) << "unknown host triple '" << triple
                   << "'; expected one such as 'x86_64-linux-gnu' or "
                      "'aarch64-linux-gnu'";
    return nullptr;
  }

  // LLVM only warns about what it does not know, so check first.
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      target->createMCSubtargetInfo(parsed, "", ""));
  bool native = triple.empty() && (cpu.empty() || cpu == "native");
  std::string cpuName = native ? llvm::sys::getHostCPUName().str() : cpu;
  if (!cpuName.empty() && !info->isCPUStringValid(cpuName)) {
    emitError(loc) << "unknown CPU '" << cpuName << "' for " << parsed.str()
                   << suggest(cpuName,
                              getKeys(info->getAllProcessorDescriptions()));
    return nullptr;
  }

  SmallVector<std::string> enabled;
  if (native)
    enabled = getHostFeatures();
  SmallVector<StringRef> known = getKeys(info->getAllProcessorFeatures());
  for (StringRef feature : llvm::split(features, ',')) {
    feature = feature.trim();
    if (feature.empty())
      continue;
    bool off = feature.consume_front("-");
    if (!off)
      feature.consume_front("+");
    if (!llvm::is_contained(known, feature)) {
      emitError(loc) << "unknown feature '" << feature << "' for "
                     << parsed.str() << suggest(feature, known);
      return nullptr;
    }
    enabled.push_back(((off ? "-" : "+") + feature).str());
  }

  std::string featureString = llvm::join(enabled, ",");
  if (parsed.getArch() == llvm::Triple::x86_64) {
    if (cpuName.empty())
      cpuName = "x86-64";
    info.reset(target->createMCSubtargetInfo(parsed, cpuName, featureString));
    if (!info->checkFeatures("+64bit,+sse2")) {
      emitError(loc) << "the CPU '" << cpuName << "' with these features "
                     << "cannot run " << parsed.str()
                     << " code, which needs '64bit' and 'sse2'";
      return nullptr;
    }
  }
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      parsed, cpuName, featureString, llvm::TargetOptions(), llvm::Reloc::PIC_,
      std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

void disc_ral::setTargetAttributes(LLVM::LLVMFuncOp function,
                                   const llvm::TargetMachine &machine) {
  if (!machine.getTargetCPU().empty())
    function.setTargetCpu(machine.getTargetCPU());
  if (!machine.getTargetFeatureString().empty())
    function.setTargetFeaturesAttr(LLVM::TargetFeaturesAttr::get(
        function.getContext(), machine.getTargetFeatureString()));
}
