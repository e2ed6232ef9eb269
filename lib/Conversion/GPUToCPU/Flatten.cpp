//===- Flatten.cpp - A kernel as one structured LLVM function -------------===//

#include "../CorePatterns.h"
#include "Builder.h"
#include "LaunchLayout.h"
#include "ScalarKernel.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Printing.h"
#include "disc-ral/Support/Structure.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
class Flattener {
public:
  Flattener(gpu::GPUFuncOp kernel, const SymbolTable &kernelSymbols,
            Extents block, Extents grid, const llvm::DataLayout &layout);
  OwningOpRef<ModuleOp> run();

private:
  LogicalResult copyKernel();
  void copySymbols();
  void replaceId(Operation *op);
  LogicalResult replaceMemory(Operation *op);
  void replaceReport(Operation *op);
  void simplify();
  LogicalResult convert();

  Value getId(unsigned id, int64_t known = -1);
  FailureOr<Value> createBuffer(Location loc, MemRefType type,
                                Buffer::Kind kind, uint64_t alignment = 0);
  Value getString(StringRef text);
  Value bridge(Value value, Type type) {
    return value.getType() == type
               ? value
               : UnrealizedConversionCastOp::create(b, type, value)
                     .getResult(0);
  }

  gpu::GPUFuncOp kernel;
  const SymbolTable &kernelSymbols;
  Extents block, grid;
  KernelBuilder b;
  LLVMTypeConverter converter;
  OwningOpRef<ModuleOp> module;
  SymbolTableCollection symbolTables;
  SymbolTable &symbols;
  func::FuncOp function;
  /// The workgroup globals, by name.
  DenseMap<Attribute, Value> sharedBuffers;
  llvm::StringMap<LLVM::GlobalOp> strings;
};
} // namespace

static LowerToLLVMOptions getOptions(MLIRContext *context,
                                     const llvm::DataLayout &layout) {
  LowerToLLVMOptions options(context);
  options.dataLayout = layout;
  options.overrideIndexBitwidth(64);
  return options;
}

Flattener::Flattener(gpu::GPUFuncOp kernel, const SymbolTable &kernelSymbols,
                     Extents block, Extents grid,
                     const llvm::DataLayout &layout)
    : kernel(kernel), kernelSymbols(kernelSymbols), block(block), grid(grid),
      b(kernel.getLoc(), kernel.getContext()),
      converter(b.getContext(), getOptions(b.getContext(), layout)),
      module(ModuleOp::create(kernel.getLoc())),
      symbols(symbolTables.getSymbolTable(*module)) {
  mapAddressSpaces(converter, [](unsigned) -> unsigned { return 0; });
}

FailureOr<Value> Flattener::createBuffer(Location loc, MemRefType type,
                                         Buffer::Kind kind,
                                         uint64_t alignment) {
  SmallVector<int64_t> strides;
  int64_t last;
  Type element = converter.convertType(type.getElementType());
  if (!element || !type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, last)) || last < 0 ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return emitError(loc) << "a kernel's own memory needs a static shape and "
                             "layout, but this is a "
                          << type;
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += (size - 1) * stride;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  auto memory = LLVM::AllocaOp::create(
      b, loc, b.getPointerType(), element,
      b.i64(type.getNumElements() == 0 ? 0 : last + 1), alignment);
  memory->setAttr(kBufferKindAttr, b.getI32IntegerAttr(kind));
  return bridge(
      MemRefDescriptor::fromStaticShape(b, loc, converter, type, memory), type);
}

LogicalResult Flattener::copyKernel() {
  SmallVector<Type> types(kNumIds, b.getI64Type());
  types[kLaunch] = b.getPointerType();
  llvm::append_range(types, kernel.getArgumentTypes());
  function = func::FuncOp::create(kernel.getLoc(), kernel.getName(),
                                  b.getFunctionType(types, {}));
  symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());

  Values arguments(function.getArguments().drop_front(kNumIds));
  for (BlockArgument attribution :
       kernel.getArguments().drop_front(arguments.size())) {
    FailureOr<Value> buffer = createBuffer(
        kernel.getLoc(), cast<MemRefType>(attribution.getType()),
        attribution.getArgNumber() < kernel.getFirstPrivateAttributionIndex()
            ? Buffer::Workgroup
            : Buffer::Private);
    if (failed(buffer))
      return failure();
    arguments.push_back(*buffer);
  }

  IRMapping mapping;
  mapping.map(kernel.getArguments(), arguments);
  kernel.getBody().cloneInto(&function.getBody(), mapping);
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(mapping.lookup(&kernel.front()), &function.front());
  function.walk([&](gpu::ReturnOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(op);
  });
  return success();
}

/// Copies what the function still refers to once its calls are inlined.
void Flattener::copySymbols() {
  SmallVector<Operation *> pending{function};
  while (!pending.empty()) {
    pending.pop_back_val()->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        Operation *original = kernelSymbols.lookup(name.getAttr());
        if (original && !symbols.lookup(name.getAttr()))
          symbols.insert(pending.emplace_back(original->clone()));
      });
    });
  }
}

Value Flattener::getId(unsigned id, int64_t known) {
  if (known >= 0)
    return arith::ConstantIndexOp::create(b, known);
  return arith::IndexCastOp::create(b, b.getIndexType(),
                                    function.getArgument(id));
}

void Flattener::replaceId(Operation *op) {
  b.setInsertionPoint(op);
  auto position = [&](unsigned id, Extents sizes, gpu::Dimension dimension) {
    auto axis = static_cast<unsigned>(dimension);
    return getId(id + axis, sizes[axis] == 1 ? 0 : -1);
  };
  auto size = [&](unsigned id, Extents sizes, gpu::Dimension dimension) {
    auto axis = static_cast<unsigned>(dimension);
    return getId(id + axis, sizes[axis] > 0 ? sizes[axis] : -1);
  };
  auto cluster = [&](gpu::Dimension dimension) -> Value {
    return arith::IndexCastOp::create(
        b, b.getIndexType(),
        loadLaunchField(b, function.getArgument(kLaunch), LaunchField::Cluster,
                        static_cast<int32_t>(dimension)));
  };
  Value value =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](gpu::ThreadIdOp id) {
            return position(kThreadId, block, id.getDimension());
          })
          .Case([&](gpu::BlockIdOp id) {
            return position(kBlockId, grid, id.getDimension());
          })
          .Case([&](gpu::BlockDimOp id) {
            return size(kBlockDim, block, id.getDimension());
          })
          .Case([&](gpu::GridDimOp id) {
            return size(kGridDim, grid, id.getDimension());
          })
          .Case([&](gpu::ClusterDimBlocksOp id) {
            return cluster(id.getDimension());
          })
          .Case([&](gpu::ClusterDimOp id) -> Value {
            Value blocks = size(kGridDim, grid, id.getDimension());
            return arith::DivUIOp::create(b, blocks,
                                          cluster(id.getDimension()));
          })
          .Case([&](gpu::ClusterIdOp id) -> Value {
            Value own = position(kBlockId, grid, id.getDimension());
            return arith::DivUIOp::create(b, own, cluster(id.getDimension()));
          })
          .Case([&](gpu::ClusterBlockIdOp id) -> Value {
            Value own = position(kBlockId, grid, id.getDimension());
            return arith::RemUIOp::create(b, own, cluster(id.getDimension()));
          })
          .Case([&](gpu::LaneIdOp) { return getId(kLaneId); })
          .Case([&](gpu::SubgroupIdOp) { return getId(kWarpId); })
          .Default(nullptr);
  if (!value)
    return;
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

LogicalResult Flattener::replaceMemory(Operation *op) {
  b.setInsertionPoint(op);
  if (freesWorkgroupMemory(op)) {
    op->erase();
    return success();
  }
  if (!isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
           gpu::DynamicSharedMemoryOp>(op))
    return success();
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (!isWorkgroupMemory(type) && !isa<memref::AllocaOp>(op))
    return success();

  FailureOr<Value> buffer;
  if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = kernelSymbols.lookup<memref::GlobalOp>(get.getName());
    Value &shared = sharedBuffers[get.getNameAttr()];
    // An empty global stands for dynamic shared memory, as in CUDA.
    buffer = shared
                 ? shared
                 : createBuffer(op->getLoc(), type,
                                type.getNumElements() == 0 ? Buffer::Dynamic
                                                           : Buffer::Workgroup,
                                global.getAlignment().value_or(0));
    shared = buffer.value_or(nullptr);
  } else if (isa<gpu::DynamicSharedMemoryOp>(op)) {
    Value empty = *createBuffer(op->getLoc(), type.clone(ArrayRef<int64_t>{0}),
                                Buffer::Dynamic);
    MemRefDescriptor descriptor(empty.getDefiningOp()->getOperand(0));
    descriptor.setSize(b, b.getLoc(), 0, function.getArgument(kDynamicBytes));
    buffer = bridge(descriptor, type);
  } else {
    auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
    buffer = createBuffer(op->getLoc(), type,
                          isWorkgroupMemory(type) ? Buffer::Workgroup
                                                  : Buffer::Private,
                          alignment ? alignment.getInt() : 0);
  }
  if (failed(buffer))
    return failure();
  op->getResult(0).replaceAllUsesWith(*buffer);
  op->erase();
  return success();
}

Value Flattener::getString(StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Internal, "disc_ral_text",
        b.getStringAttr(text.str() + '\0'));
    symbols.insert(global);
  }
  return LLVM::AddressOfOp::create(b, global);
}

/// Prints and failed assertions call back into the runtime.
void Flattener::replaceReport(Operation *op) {
  if (!isa<gpu::PrintfOp, cf::AssertOp>(op))
    return;
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  Value launch = function.getArgument(kLaunch);
  auto callBack = [&](LaunchField field, Values operands) {
    operands.insert(operands.begin(), launch);
    auto type = LLVM::LLVMFunctionType::get(
        b.getType<LLVM::LLVMVoidType>(),
        llvm::to_vector(ValueRange(operands).getTypes()));
    operands.insert(operands.begin(), loadLaunchField(b, launch, field));
    return LLVM::CallOp::create(b, type, operands);
  };

  if (auto print = dyn_cast<gpu::PrintfOp>(op)) {
    std::string kinds;
    Value words = b.allocate(
        LLVM::LLVMArrayType::get(b.getI64Type(), print.getArgs().size() + 1));
    for (auto [i, value] : llvm::enumerate(print.getArgs())) {
      Type type = value.getType();
      Value word = widenForPrintf(b, b.getLoc(),
                                  bridge(value, converter.convertType(type)),
                                  type.isUnsignedInteger(), kinds);
      LLVM::StoreOp::create(b, word, b.offset(words, 8 * i));
    }
    callBack(LaunchField::Print,
             {getString(print.getFormat()), getString(kinds), words});
  } else {
    auto check = cast<cf::AssertOp>(op);
    std::string where = formatLocation(op->getLoc());
    Value holds = check.getArg();
    b.ifThen(b.compare(LLVM::ICmpPredicate::eq, holds, b.zero(holds.getType())),
             [&] {
               callBack(LaunchField::Fail,
                        {getString(check.getMsg()),
                         where.empty() ? b.zero(b.getPointerType())
                                       : getString(where)})
                   ->setAttr(kStopsAttr, b.getUnitAttr());
             });
  }
  op->erase();
}

/// Folds the known sizes in, and tidies what lifting the branches left.
void Flattener::simplify() {
  MLIRContext *context = b.getContext();
  RewritePatternSet patterns(context);
  for (StringRef dialect : {"arith", "scf"})
    for (RegisteredOperationName name :
         context->getRegisteredOperationsByDialect(dialect))
      name.getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(function, std::move(patterns));
}

LogicalResult Flattener::convert() {
  MLIRContext *context = b.getContext();
  RewritePatternSet patterns(context);
  populateCorePatterns(converter, patterns, symbolTables);
  populateMatrixEmulation(converter, patterns);
  LLVMConversionTarget target(*context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  // Math is lowered once it is widened.
  target.addLegalDialect<math::MathDialect>();
  target.addLegalOp<gpu::BarrierOp, gpu::ShuffleOp, gpu::SubgroupReduceOp,
                    gpu::SubgroupBroadcastOp>();
  target.addLegalOp<ModuleOp>();
  if (failed(applyPartialConversion(*module, target, std::move(patterns))))
    return failure();

  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, *module);
  return checkLowered(*module, "the CPU", [&](Operation *op) {
    // What is not inlined runs as one thread's code.
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
        op->getParentOfType<LLVM::LLVMFuncOp>().getName() != kernel.getName())
      return false;
    // Only the form that disc-expand-ops leaves.
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      return shuffle.getMode() == gpu::ShuffleMode::IDX &&
             shuffle.getValid().use_empty();
    return isa_and_present<LLVM::LLVMDialect, math::MathDialect>(
               op->getDialect()) ||
           isa<ModuleOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
               scf::ConditionOp, gpu::BarrierOp, gpu::SubgroupReduceOp,
               gpu::SubgroupBroadcastOp, UnrealizedConversionCastOp>(op);
  });
}

OwningOpRef<ModuleOp> Flattener::run() {
  // A recursive function is called lane by lane.
  if (failed(copyKernel()) || failed(liftToStructuredControlFlow(function)) ||
      failed(inlineCalls(
          function, kernelSymbols,
          [&](func::FuncOp f) { return !isRecursive(f, kernelSymbols); }, "")))
    return nullptr;
  function.walk([&](Operation *op) { replaceId(op); });
  simplify();
  if (function
          .walk([&](Operation *op) { return WalkResult(replaceMemory(op)); })
          .wasInterrupted())
    return nullptr;
  copySymbols();
  function.walk([&](Operation *op) { replaceReport(op); });
  if (failed(liftToStructuredControlFlow(*module)))
    return nullptr;
  normalizeControlFlow(*module);
  if (failed(convert()))
    return nullptr;
  return std::move(module);
}

OwningOpRef<ModuleOp> disc_ral::flatten(gpu::GPUFuncOp kernel,
                                        const SymbolTable &symbols,
                                        Extents block, Extents grid,
                                        const llvm::DataLayout &layout) {
  return Flattener(kernel, symbols, block, grid, layout).run();
}
