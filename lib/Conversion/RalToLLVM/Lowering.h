//===- Lowering.h - What the patterns of one module share -----------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_LOWERING_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_LOWERING_H

#include "ModuleData.h"
#include "disc-ral/Conversion/Passes.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::disc_ral {

struct EntryRecord {
  StringAttr name;
  StringAttr function;
  FunctionType signature;
  DenseI32ArrayAttr access;
  Location loc;
};

struct KernelRecord {
  std::string name;
  Location loc;
  /// The `gpu.binary` or `gpu.module` that holds the kernel.
  Operation *container;
  StringAttr symbol;
  /// Null for a precompiled kernel.
  KernelOp compiled;
  DenseI32ArrayAttr parameters;
  std::optional<std::string> signature;
};

struct ImportRecord {
  Location firstUse;
  uint32_t flags = 0;
};

/// A constant global that is in the weights file.
struct WeightRecord {
  int64_t offset, bytes, alignment;
};

/// What the descriptor will say about a target or one of its levels.
struct TargetRecord {
  std::string triple, cpu, features;
};

/// What the descriptor will say about one device.
struct DeviceCode {
  SmallVector<EntryRecord> entries;
  /// By import index.
  llvm::MapVector<uint32_t, ImportRecord> imports;
  SmallVector<KernelRecord> kernels;
  /// Keyed by the kernel's symbol and its parameters.
  DenseMap<std::pair<Attribute, Attribute>, uint32_t> kernelIndices;
  /// The globals that have a copy on the device.
  llvm::MapVector<StringAttr, Memory> globals;
};

/// A function that takes a context, and so returns a status.
struct Frame {
  /// The argument as it was before conversion.
  Value context;
  /// The entry-block space that the function's runtime calls share.
  LLVM::AllocaOp pack;
  int64_t packBytes = 0;
  DeviceCode *device = nullptr;
};

/// Where the runtime calls of one type keep their values in a pack.
struct PackLayout {
  LLVM::LLVMFuncOp filler;
  int64_t bytes = 0;
  SmallVector<int32_t> resultOffsets;
};

struct ModuleLowering {
  ModuleLowering(ModuleOp module, const llvm::DataLayout &layout);

  /// The frame of the function around `op`, or null if it has no context.
  Frame *getFrame(Operation *op);

  ModuleOp module;
  const llvm::DataLayout &layout;
  SymbolTableCollection symbolTables;
  SymbolTable &symbols;
  ModuleData data;
  /// The declaration of `disc_ral_call`, once something calls it.
  LLVM::LLVMFuncOp callFunction;
  bool barePointers = false;
  TargetRecord target;
  SmallVector<TargetRecord> levels;
  DenseMap<StringAttr, WeightRecord> weights;
  WeightsOp weightsFile;
  /// By the reference that launches it.
  DenseMap<Attribute, KernelOp> kernels;

  DenseMap<StringAttr, Frame> frames;
  DenseMap<std::pair<Type, Attribute>, PackLayout> packLayouts;
  /// For a runtime call that is the only one in a loop, a place in front of the
  /// loop. Nothing else writes the pack from there on.
  DenseMap<Operation *, Operation *> preheaders;
  DeviceCode cpu, cuda;
  bool hasCpu = false, hasCuda = false;
  /// DISC_RAL_MODULE bits.
  uint32_t flags = 0;
  /// The names of external functions, each with its first use.
  llvm::MapVector<StringAttr, LocationAttr> externals;
};

/// A pattern that needs the module's shared state. It outranks upstream's.
template <typename Op>
struct RalPattern : ConvertOpToLLVMPattern<Op> {
  RalPattern(const LLVMTypeConverter &converter, ModuleLowering &lowering)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2),
        lowering(lowering) {}
  ModuleLowering &lowering;
};

using PopulateFn = void(const LLVMTypeConverter &, RewritePatternSet &,
                        ModuleLowering &);
PopulateFn populateDispatchPatterns, populateLaunchPatterns,
    populateMemoryPatterns, populateGlobalPatterns, populatePrintPatterns,
    populateLibmPatterns;

/// Whether `op` cannot be lowered without a call of the runtime.
bool needsRuntime(Operation *op);

/// Reports what no pattern will be able to lower, in the user's terms.
LogicalResult checkPreconditions(ModuleLowering &lowering);

/// Finds the entries and externals, and gives each function with a context its
/// frame and its status result.
LogicalResult prepareFunctions(ModuleLowering &lowering);

/// Takes the globals that are in the weights file out of the module.
void takeWeights(ModuleLowering &lowering);

/// After conversion: sizes `function`'s pack, and returns each failed status.
void finishFunction(ModuleLowering &lowering, LLVM::LLVMFuncOp function);

/// Shares constants, and drops descriptors that are built only to be taken
/// apart. That is most of a function, and it costs less than to print and
/// parse.
void removeRedundantOps(Region &region);

/// Embeds the binaries and emits the module's descriptor.
LogicalResult emitDescriptor(ModuleLowering &lowering);

/// Gives the name of each entry without inputs to a function that makes its own
/// context.
LogicalResult emitStandaloneEntries(ModuleLowering &lowering);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_LOWERING_H
