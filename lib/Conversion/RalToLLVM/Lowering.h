//===- Lowering.h - What the patterns of one module share -----------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_LOWERING_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_LOWERING_H

#include "Conversion/Blobs/Formats.h"
#include "Conversion/DeviceKind.h"
#include "Images.h"
#include "ModuleData.h"
#include "Target.h"
#include "disc-ral/Dialect/Ral/IR/CallOps.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::disc_ral {

struct EntryRecord {
  StringAttr name;
  StringAttr function;
  FunctionType signature;
  DenseI32ArrayAttr access;
  Location loc;
  /// See kNamesAttr; null if no value has a name.
  ArrayAttr valueNames;
  /// What `function` calls, if other entries share that.
  StringAttr body = nullptr;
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
  /// Names the code for a reader; see kLaunchesAttr.
  Attribute code;
};

struct ImportRecord {
  Location firstUse;
  uint32_t flags = 0;
};

/// A constant global that is in the weights file.
struct WeightRecord {
  int64_t offset, bytes, alignment;
};

/// What the descriptor will say about one device.
struct DeviceCode {
  DeviceKind kind;
  SmallVector<EntryRecord> entries;
  /// By name.
  DenseMap<StringAttr, uint32_t> entryIndices;
  /// By import index.
  llvm::MapVector<uint32_t, ImportRecord> imports;
  SmallVector<KernelRecord> kernels;
  /// Keyed by the kernel's symbol and its parameters.
  DenseMap<std::pair<Attribute, Attribute>, uint32_t> kernelIndices;
  /// The images of each container that it launches from.
  llvm::MapVector<Operation *, SmallVector<BinaryImage, 1>> binaries;
  /// The globals that have a copy on the device.
  llvm::MapVector<StringAttr, Memory> globals;
};

/// Space in a function's entry block, for the arguments of runtime calls.
struct Pack {
  LLVM::AllocaOp space;
  int64_t bytes = 0;
};

/// A function that takes a context, and so returns a status.
struct Frame {
  /// The argument as it was before conversion.
  Value context;
  /// For the calls that have results, and for one that is alone in a loop.
  Pack pack;
  /// If a call counts on having `pack` to itself in a loop, the calls that
  /// patterns create share this one.
  Pack sparePack;
  DeviceCode *device = nullptr;
  /// Whether it is the function of several entries.
  bool isShared = false;
};

/// Where the runtime calls of one type keep their values in a pack.
struct PackLayout {
  LLVM::LLVMFuncOp filler;
  int64_t bytes = 0;
  SmallVector<int32_t> resultOffsets;
};

struct ModuleLowering {
  ModuleLowering(ModuleOp module, const LoweringTarget &target,
                 const llvm::DataLayout &layout);

  /// The frame of the function around `op`, or null if it has no context.
  Frame *getFrame(Operation *op);
  /// The code of the device whose kernels are host code, or null.
  const DeviceCode *findHostDevice() const;
  /// The one symbol that the module exports.
  std::string getDescriptorName() const {
    return (prefix.empty() ? "" : prefix + "_") + DISC_RAL_MODULE_SYMBOL;
  }
  /// For a pattern that has reported an error: makes the conversion fail.
  LogicalResult fail() {
    hasFailed = true;
    return failure();
  }

  ModuleOp module;
  const LoweringTarget &target;
  const llvm::DataLayout &layout;
  SymbolTableCollection symbolTables;
  SymbolTable &symbols;
  ModuleData data;
  /// The declaration of `disc_ral_call`, once something calls it.
  LLVM::LLVMFuncOp callFunction;
  /// The module's name as an identifier, or empty.
  std::string prefix;
  bool barePointers = false;
  bool hasFailed = false;
  DenseMap<StringAttr, WeightRecord> weights;
  WeightsOp weightsFile;
  /// By the reference that launches it.
  DenseMap<Attribute, KernelOp> kernels;
  /// What each blob that has been launched from holds, by its content.
  DenseMap<StringAttr, std::vector<ImageListing>> listings;

  DenseMap<StringAttr, Frame> frames;
  DenseMap<std::pair<Type, Attribute>, PackLayout> packLayouts;
  /// The functions that store some of a kernel's arguments, by their types.
  DenseMap<TupleType, LLVM::LLVMFuncOp> spillers;
  /// The function that makes a call, by the import index, the filler and the
  /// function's type.
  DenseMap<std::tuple<uint32_t, Operation *, Type>, LLVM::LLVMFuncOp> callers;
  /// Their names.
  DenseSet<StringAttr> callerNames;
  /// Has each call that no pattern created. For one that is the only one in a
  /// loop, it has a place in front of the loop. Nothing else writes the pack
  /// from there on.
  DenseMap<Operation *, Operation *> preheaders;
  /// By DISC_RAL_DEVICE number. There is at least one.
  std::map<int32_t, DeviceCode> devices;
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
PopulateFn populateCallPatterns, populateCastPatterns, populateLibmPatterns,
    populateWeightPatterns;

/// These report what no pattern will be able to lower, in the user's terms: in
/// the module's own ops, in one op of a function, and in one call.
LogicalResult checkModule(ModuleLowering &lowering);
LogicalResult checkOp(ModuleLowering &lowering, Operation *op);
LogicalResult checkCall(ModuleLowering &lowering, CallOp call);

/// Gives each device the records of its entries.
LogicalResult collectEntries(ModuleLowering &lowering);

/// Keeps one of the entries' functions that do the same but for the function
/// that they call.
void shareEntryFunctions(ModuleLowering &lowering);

/// After conversion: makes such a `function` take its callee as an argument.
void finishSharedFunction(ModuleLowering &lowering, LLVM::LLVMFuncOp function);

/// Expands the ops that have no direct lowering, as the pipeline does. A module
/// whose functions have devices has been through that, and is left as it is.
LogicalResult expandHostCode(ModuleOp module);

/// Takes the globals that are in the weights file out of the module.
LogicalResult takeWeights(ModuleLowering &lowering);

/// Finds the externals, and gives each function with a context its packs and
/// its status result.
LogicalResult prepareFunctions(ModuleLowering &lowering);

/// Null unless `call` is a launch.
SymbolRefAttr getLaunchedKernel(CallOp call);

/// Makes a value for each of the kernel's parameters from the `converted`
/// operands that `launch` has for it. If they do not fit a precompiled kernel,
/// reports that and makes the conversion fail.
SmallVector<Value> getKernelArguments(ModuleLowering &lowering, CallOp launch,
                                      const LLVMTypeConverter &converter,
                                      OpBuilder &builder, ValueRange converted);

/// Finds or adds the record of the kernel, whose parameters have the LLVM
/// `types`, on the launching function's device. Embeds its images.
uint32_t getKernelIndex(ModuleLowering &lowering, CallOp launch,
                        TypeRange types);

/// A call name says only a memref's rank, so this asserts that the descriptor
/// `value` has the sizes and the layout that the code takes `result` to have.
void checkHandlerResult(OpBuilder &builder, OpResult result, Value value,
                        StringRef target);

/// After conversion: sizes `function`'s packs, and returns each failed status.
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
