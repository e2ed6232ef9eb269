//===- Backend.h - What the compiler knows of a device --------------------===//

#ifndef DISC_RAL_BACKENDS_BACKEND_H
#define DISC_RAL_BACKENDS_BACKEND_H

#include "mlir/IR/BuiltinOps.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::disc_ral {

struct CompileOptions;
struct LowerToLLVMPipelineOptions;
class TensorBackend;

/// A device's folder has one object of this class, which `getBackends` lists.
/// Shared passes reach it through the DeviceAttr of the code at hand.
class Backend {
public:
  /// The places in the pipeline at which a back end adds its passes. They run
  /// on the whole module, and change only the code of their own device.
  enum class Point {
    /// Fills in the DeviceAttr, once code has been given one.
    Configure,
    /// Replaces each `disc_ral.fusion` by a `disc_ral.compute`.
    Schedule,
    /// Compiles each `gpu.module`, and adds a `disc_ral.kernel` per kernel.
    Kernels,
  };

  virtual ~Backend() = default;

  /// As users write it.
  virtual StringRef getName() const = 0;
  /// Its DISC_RAL_DEVICE number.
  virtual int32_t getRuntimeDevice() const = 0;

  virtual void registerPasses() const = 0;
  virtual void addPasses(Point point, OpPassManager &pm,
                         const LowerToLLVMPipelineOptions &options) const = 0;

  /// Whether kernels run on a stream, and in memory other than the host's.
  virtual bool hasOwnMemory() const = 0;
  /// Whether kernels are loaded from binaries, and so may be precompiled.
  virtual bool runsBinaries() const = 0;
  virtual const TensorBackend &getTensorBackend() const = 0;

  /// Ops of kernels that `disc-expand-ops` expands unless the back end keeps
  /// them for its own passes.
  enum class Kept { Views, AtomicLoops, BFloatFma };
  virtual bool keeps(Kept ops) const = 0;

  /// Fills in the devices and the chips, where `options` name none, for a
  /// machine whose GPU is `gpu`. Adds the files that decided to `dependencies`.
  virtual LogicalResult
  adaptToGpu(ModuleOp module, StringRef gpu, CompileOptions &options,
             std::vector<std::string> &dependencies) const {
    return success();
  }
  /// The driver calls these two once the kernels have their devices. The first
  /// reports the `options` that ask for what `module` does not have.
  virtual LogicalResult checkOptions(ModuleOp module,
                                     const CompileOptions &options) const {
    return success();
  }
  /// The second adds the files that the back end's passes will read or run.
  virtual void addDependencies(ModuleOp module, const CompileOptions &options,
                               std::vector<std::string> &dependencies) const {}
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_BACKEND_H
