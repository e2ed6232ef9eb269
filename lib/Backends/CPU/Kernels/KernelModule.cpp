//===- KernelModule.cpp - What the passes on a module's kernels share -----===//

#include "KernelModule.h"

using namespace mlir;
using namespace mlir::disc_ral;

FailureOr<SmallVector<const llvm::TargetMachine *>>
MachineCache::get(Location loc, DeviceAttr device) {
  // The attribute's text outlives its context, which the pass may too.
  std::string key;
  llvm::raw_string_ostream out(key);
  for (StringAttr part : {device.getTriple(), device.getFeatures()})
    out << (part ? part.getValue() : "") << '\0';

  SmallVector<StringRef> chips = device.getChipNames();
  SmallVector<const llvm::TargetMachine *> found;
  for (size_t chip = 0; chip < std::max<size_t>(chips.size(), 1); ++chip) {
    if (!chips.empty())
      out << chips[chip] << '\0';
    std::shared_ptr<const llvm::TargetMachine> &machine = machines[key];
    if (!machine && !(machine = createCpuMachine(loc, device, chip)))
      return failure();
    if (!machine->getTargetTriple().isLittleEndian())
      return emitError(loc, "the CPU device needs a little-endian target");
    found.push_back(machine.get());
  }
  return found;
}

/// The pass that leaves kernels in `form`.
static StringRef getMaker(CpuKernelForm form) {
  switch (form) {
  case CpuKernelForm::Specialized:
    return "disc-cpu-specialize";
  case CpuKernelForm::Flat:
    return "disc-cpu-flatten";
  case CpuKernelForm::Checked:
    return "disc-cpu-insert-checks";
  case CpuKernelForm::Lowered:
    return "disc-cpu-lower-threads";
  case CpuKernelForm::Scalar:
    return "disc-cpu-scalarize";
  case CpuKernelForm::Grouped:
    return "disc-cpu-choose-lanes";
  case CpuKernelForm::Emitted:
    return "disc-cpu-emit-warps";
  }
  llvm_unreachable("all forms are listed");
}

LogicalResult KernelModule::require(CpuKernelForm form) {
  if (kernels.empty())
    for (auto function : op.getOps<FunctionOpInterface>())
      if (gpu::GPUDialect::isKernel(function))
        return emitError(function.getLoc())
               << "the kernel '" << function.getName()
               << "' has no 'disc_ral.cpu_kernel'; run '"
               << getMaker(CpuKernelForm::Specialized) << "' first";

  DenseSet<Attribute> seen;
  for (CpuKernelOp kernel : kernels) {
    if (kernel.getForm() != form)
      return emitError(kernel.getLoc())
             << "the kernel '" << kernel.getFunction() << "' is in the form '"
             << stringifyEnum(kernel.getForm()) << "', but this pass needs '"
             << stringifyEnum(form) << "', as '" << getMaker(form)
             << "' leaves it";
    if (!seen.insert(kernel.getFunctionAttr()).second)
      return emitError(kernel.getLoc())
             << "the kernel '" << kernel.getFunction()
             << "' has more than one 'disc_ral.cpu_kernel'";
  }
  return success();
}

void KernelModule::setForm(CpuKernelForm form) {
  for (CpuKernelOp kernel : kernels)
    kernel.setForm(form);
}

void KernelModule::replaceFunction(Operation *old, Operation *function) {
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    UnitAttr::get(op.getContext()));
  Block::iterator place = std::next(old->getIterator());
  symbols.erase(old);
  symbols.insert(function, place);
}

void KernelModule::eraseUnusedSymbols() {
  // Most modules have nothing but their kernels.
  if (op.getBody()->getOperations().size() == 2 * kernels.size())
    return;
  SetVector<Operation *> used(kernels.begin(), kernels.end());
  for (size_t i = 0; i < used.size(); ++i) {
    used[i]->walk([&](Operation *user) {
      user->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *symbol = symbols.lookup(name.getAttr()))
          used.insert(symbol);
      });
    });
  }
  for (Operation &other : llvm::make_early_inc_range(*op.getBody())) {
    if (used.contains(&other))
      continue;
    if (isa<SymbolOpInterface>(other))
      symbols.erase(&other);
    else if (other.getNumResults() == 0)
      other.erase();
  }
}

SmallVector<gpu::GPUModuleOp> disc_ral::getCpuModules(ModuleOp module) {
  return llvm::filter_to_vector<6>(
      module.getOps<gpu::GPUModuleOp>(),
      [](Operation *op) { return getKernelBackend(op) == &getCpuBackend(); });
}
