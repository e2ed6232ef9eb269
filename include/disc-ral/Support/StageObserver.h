//===- StageObserver.h - A view of each compilation stage -----------------===//

#ifndef DISC_RAL_SUPPORT_STAGEOBSERVER_H
#define DISC_RAL_SUPPORT_STAGEOBSERVER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::disc_ral {

enum class Stage { Mlir, InitialLLVM, LinkedLLVM, OptimizedLLVM, Isa, Sass };

/// What LLVM compiles at once: the host code with the CPU kernels, or one
/// `gpu.module` for one CUDA architecture.
struct Unit {
  static constexpr llvm::StringLiteral kHost = "host";
  bool isHost() const { return arch.empty(); }

  StringRef name = kHost;
  StringRef arch = "";
};

/// An entry or a kernel, as compiled for one device.
struct CodeReport {
  /// An entry's name, or a kernel's "module::kernel".
  std::string name;
  Location loc;
  /// "cpu" or "cuda".
  StringRef device;
  Unit unit;
  /// In the unit's optimized LLVM IR and in its ISA.
  std::string symbol;
  /// Such as "registers" for CUDA, and "vector_width" for the CPU.
  llvm::MapVector<StringRef, int64_t> figures = {};
};

/// Callbacks come on the compiling thread, in the order of the stages, and must
/// not change what they are shown. One that fails has reported why, and ends
/// the compilation.
class StageObserver {
public:
  enum class Demand { None, IfPossible, Required };

  virtual ~StageObserver() = default;

  /// Some stages take time, so one that is not demanded is not shown. A
  /// required one that cannot be produced is an error.
  virtual Demand getDemand(Stage stage) const { return Demand::IfPossible; }
  bool wants(Stage stage) const { return getDemand(stage) != Demand::None; }

  /// The input, under the phase "input", and the module after each phase.
  virtual LogicalResult onMlir(StringRef phase, ModuleOp module) {
    return success();
  }
  /// As translated from MLIR.
  virtual LogicalResult onInitialLLVM(Unit unit, const llvm::Module &module) {
    return success();
  }
  /// With the linked libraries, or libdevice.
  virtual LogicalResult onLinkedLLVM(Unit unit, const llvm::Module &module) {
    return success();
  }
  virtual LogicalResult onOptimizedLLVM(Unit unit, const llvm::Module &module) {
    return success();
  }
  /// Assembly, or PTX.
  virtual LogicalResult onIsa(Unit unit, StringRef text) { return success(); }
  /// Needs `nvdisasm`.
  virtual LogicalResult onSass(Unit unit, StringRef text) { return success(); }

  virtual void onEntry(const CodeReport &entry) {}
  virtual void onKernel(const CodeReport &kernel) {}
  /// The last call, after a failure too, and before the bundle is written.
  virtual LogicalResult onEnd(bool hasSucceeded) { return success(); }
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_STAGEOBSERVER_H
