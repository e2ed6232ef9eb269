//===- KernelModule.h - What the passes on a module's kernels share -------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELMODULE_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELMODULE_H

#include "Backends/CPU/Target.h"
#include "disc-ral/Backends/CPU/Passes.h"
#include "disc-ral/Dialect/Ral/IR/CpuOps.h"

namespace mlir::disc_ral {

/// Keeps the machines that a pass has made, since a program may have thousands
/// of modules for one device.
class MachineCache {
public:
  /// One for each of the device's chips. Reports at `loc` what is wrong.
  FailureOr<SmallVector<const llvm::TargetMachine *>> get(Location loc,
                                                          DeviceAttr device);

private:
  llvm::StringMap<std::shared_ptr<const llvm::TargetMachine>> machines;
};

/// A `gpu.module` of the CPU.
struct KernelModule {
  explicit KernelModule(gpu::GPUModuleOp op)
      : op(op), device(getDevice(op)), symbols(op),
        kernels(op.getOps<CpuKernelOp>()) {}

  /// Reports a kernel that is not in `form`.
  LogicalResult require(CpuKernelForm form);
  void setForm(CpuKernelForm form);

  template <typename Op>
  Op getFunction(CpuKernelOp kernel) const {
    return symbols.lookup<Op>(kernel.getFunction());
  }
  /// Puts `function` in the place of `old`, whose name it has, as a kernel.
  void replaceFunction(Operation *old, Operation *function);
  /// Erases all that the kernels cannot reach.
  void eraseUnusedSymbols();

  gpu::GPUModuleOp op;
  DeviceAttr device;
  SymbolTable symbols;
  SmallVector<CpuKernelOp> kernels;
};

/// The `gpu.module`s of `module` whose device is the CPU.
SmallVector<gpu::GPUModuleOp> getCpuModules(ModuleOp module);

/// A pass that takes the kernels of a module from one form to the next. `Base`
/// is its generated class.
template <typename Base>
class KernelPass : public Base {
protected:
  /// The target's machine, and then those of the levels.
  using Machines = ArrayRef<const llvm::TargetMachine *>;

  virtual CpuKernelForm getInputForm(DeviceAttr device) const = 0;
  virtual LogicalResult runOnKernels(KernelModule &module,
                                     Machines machines) = 0;

private:
  void runOnOperation() final {
    if (getKernelBackend(this->getOperation()) != &getCpuBackend())
      return this->markAllAnalysesPreserved();
    KernelModule module(this->getOperation());
    if (failed(module.require(getInputForm(module.device))))
      return this->signalPassFailure();
    if (module.kernels.empty())
      return this->markAllAnalysesPreserved();
    auto machines = cache.get(module.op.getLoc(), module.device);
    if (failed(machines) || failed(runOnKernels(module, *machines)))
      this->signalPassFailure();
  }

  MachineCache cache;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELMODULE_H
