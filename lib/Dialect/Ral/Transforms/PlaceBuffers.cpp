//===- PlaceBuffers.cpp - Where the buffers of CUDA host code live --------===//

#include "BufferClasses.h"
#include "HeapAllocas.h"
#include "disc-ral/Dialect/Ral/IR/Entries.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Rewrites CUDA host code by what BufferClasses found.
class Placement {
public:
  Placement(ArrayRef<func::FuncOp> functions, SymbolTableCollection &symbols)
      : buffers(functions, symbols), symbols(symbols) {}

  void recordInputs(func::FuncOp entry, ArrayRef<Transfer> transfers);
  void insertWaits(Block &block, bool &pending);
  void registerForeignBuffers();
  LogicalResult copyDeviceResults();
  /// The kMemoryAttr that `op` needs, or null.
  StringAttr decide(Operation *op) const;

private:
  /// Whether the stream may be using memory that `buffer` refers to.
  bool isOnStream(Value buffer) const;
  bool isStreamCopy(Operation *op) const;
  bool usesStream(Operation *op) const;
  bool needsWait(Operation *op) const;
  /// "device" or "managed", or null if the buffer stays on the host.
  StringAttr getMemory(Value buffer) const;

  BufferClasses buffers;
  SymbolTableCollection &symbols;
  /// Inputs that no kernel is given, but which may overlap one that is.
  DenseSet<unsigned> mayOverlap;
};

struct PlaceBuffersPass
    : disc_ral::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  void runOnOperation() override;
};
} // namespace

bool Placement::isOnStream(Value buffer) const {
  return (buffers.getAccess(buffer) & kKernelBits) ||
         (buffers.contains(buffer) &&
          mayOverlap.contains(buffers.getClass(buffer)));
}

bool Placement::isStreamCopy(Operation *op) const {
  return isa<memref::CopyOp>(op) &&
         llvm::any_of(op->getOperands(),
                      [&](Value operand) { return isOnStream(operand); });
}

bool Placement::usesStream(Operation *op) const {
  if (auto dispatch = dyn_cast<DispatchOp>(op))
    return dispatch.getDeviceOrDefault() != kCpuDevice;
  if (auto call = dyn_cast<func::CallOp>(op))
    return llvm::any_of(call.getOperandTypes(), llvm::IsaPred<ContextType>);
  return isa<gpu::LaunchFuncOp, gpu::MemcpyOp, gpu::MemsetOp>(op) ||
         isStreamCopy(op);
}

bool Placement::needsWait(Operation *op) const {
  if (llvm::any_of(buffers.getHostOperands(op),
                   [&](Value buffer) { return isOnStream(buffer); }))
    return true;
  // An escaped address may come back as any pointer or integer.
  return buffers.hasEscapes() && !usesStream(op) && !Transfer::match(op) &&
         (isa<CallOpInterface, DispatchOp>(op) ||
          (op->getName().getDialectNamespace() == "llvm" &&
           !isMemoryEffectFree(op)));
}

StringAttr Placement::getMemory(Value buffer) const {
  uint32_t access = buffers.getAccess(buffer);
  if (!(access & kKernelBits))
    return nullptr;
  return StringAttr::get(buffer.getContext(),
                         access & kHostBits ? kManagedMemory : kDeviceMemory);
}

static bool isExclusive(Value input, SymbolTableCollection &symbols) {
  return llvm::any_of(input.getUses(), [&](OpOperand &use) {
    auto call = dyn_cast<func::CallOp>(use.getOwner());
    return call && symbols
                       .lookupNearestSymbolFrom<func::FuncOp>(
                           call, call.getCalleeAttr())
                       .getArgAttr(use.getOperandNumber(), kExclusiveAttr);
  });
}

void Placement::recordInputs(func::FuncOp entry, ArrayRef<Transfer> transfers) {
  SmallVector<int32_t> access;
  SmallVector<Value> inputs;
  uint32_t all = 0;
  for (const Transfer &transfer : transfers) {
    std::optional<int64_t> index = transfer.getConstantIndex();
    if (!transfer.isInput || !index || !buffers.contains(transfer.value))
      continue;
    access.resize(std::max<size_t>(access.size(), *index + 1));
    access[*index] |= buffers.getAccess(transfer.value);
    if (isExclusive(transfer.value, symbols))
      access[*index] |= DISC_RAL_ACCESS_EXCLUSIVE;
    all |= access[*index];
    inputs.push_back(transfer.value);
  }
  entry->setAttr(kAccessAttr,
                 DenseI32ArrayAttr::get(entry.getContext(), access));
  if (all & kKernelBits)
    for (Value input : inputs)
      mayOverlap.insert(buffers.getClass(input));
}

/// A dispatch, because canonicalization erases a `gpu.wait` without operands.
static void createWaitBefore(Operation *op) {
  OpBuilder builder(op);
  Value context = getContextArgument(op->getParentOfType<func::FuncOp>());
  DispatchOp::create(builder, op->getLoc(), TypeRange(), context, ValueRange(),
                     builder.getStringAttr("ral_wait"),
                     builder.getStringAttr("gpu"), nullptr, nullptr);
}

/// Puts a wait before each host access that may follow work on the stream.
/// `pending` says whether there may be such work, before and after `block`.
void Placement::insertWaits(Block &block, bool &pending) {
  for (Operation &op : block) {
    bool accesses = false, enqueues = false;
    op.walk([&](Operation *nested) {
      accesses |= needsWait(nested);
      enqueues |= usesStream(nested);
    });
    // One wait serves a whole loop that puts nothing on the stream.
    bool isLoop = isa<LoopLikeOpInterface>(op);
    if (pending && (needsWait(&op) || (accesses && isLoop && !enqueues))) {
      createWaitBefore(&op);
      pending = false;
    }
    if (accesses) {
      for (Region &region : op.getRegions()) {
        for (Block &nested : region) {
          bool inside =
              pending || (enqueues && (isLoop || !region.hasOneBlock()));
          insertWaits(nested, inside);
        }
      }
    }
    auto wait = dyn_cast<gpu::WaitOp>(op);
    pending = enqueues ||
              (pending &&
               !(wait && wait->getNumOperands() + wait->getNumResults() == 0));
  }
}

/// Host memory that others allocated cannot be moved, so it is registered.
void Placement::registerForeignBuffers() {
  for (Value buffer : buffers.getForeignBuffers()) {
    if (!getMemory(buffer))
      continue;
    ImplicitLocOpBuilder builder(buffer.getLoc(), buffer.getContext());
    builder.setInsertionPointAfterValue(buffer);
    auto type = cast<BaseMemRefType>(buffer.getType());
    if (type.hasRank())
      buffer = memref::CastOp::create(
          builder,
          UnrankedMemRefType::get(type.getElementType(), type.getMemorySpace()),
          buffer);
    gpu::HostRegisterOp::create(builder, buffer);
  }
}

/// The host sees what a "gpu" handler returns through a copy.
LogicalResult Placement::copyDeviceResults() {
  for (Value buffer : buffers.getDeviceResults()) {
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (!type || !(buffers.getAccess(buffer) & kHostBits))
      continue;
    ImplicitLocOpBuilder builder(buffer.getLoc(), buffer.getContext());
    builder.setInsertionPointAfterValue(buffer);
    SmallVector<OpOperand *> uses =
        llvm::to_vector(llvm::make_pointer_range(buffer.getUses()));
    Value copy = memref::AllocOp::create(
        builder, memref::getMixedSizes(builder, builder.getLoc(), buffer),
        type.getElementType(), type.getMemorySpace());
    copy.getDefiningOp()->setAttr(kMemoryAttr, getMemory(buffer));
    memref::CopyOp::create(builder, buffer, copy)
        ->setAttr(kMemoryAttr, builder.getStringAttr(kDeviceMemory));
    if (!memref::CastOp::areCastCompatible(copy.getType(), type))
      return emitError(buffer.getLoc())
             << "the host reads this handler's result through a dense copy, "
                "which cannot have the type "
             << type;
    copy = builder.createOrFold<memref::CastOp>(type, copy);
    for (OpOperand *use : uses)
      use->set(copy);
  }
  return success();
}

StringAttr Placement::decide(Operation *op) const {
  if (isStreamCopy(op))
    return StringAttr::get(op->getContext(), kDeviceMemory);
  if (isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp, gpu::AllocOp>(
          op))
    return getMemory(op->getResult(0));
  return nullptr;
}

void PlaceBuffersPass::runOnOperation() {
  ModuleOp module = getOperation();
  SymbolTableCollection symbols;
  TransferFinder finder(module, symbols.getSymbolTable(module));
  SmallVector<func::FuncOp> functions;
  auto analyze = [&](StringRef device) {
    functions = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [&](func::FuncOp f) {
          return getAssignedDevice(f) == device && getContextArgument(f);
        });
    Placement placement(functions, symbols);
    for (func::FuncOp function : functions)
      if (function->hasAttr(kEntryAttr))
        placement.recordInputs(function, finder.getTransfers(function));
    return placement;
  };
  // On the CPU nothing moves, but a caller needs to know what is written.
  analyze(kCpuDevice);
  Placement placement = analyze(kCudaDevice);

  SmallVector<Operation *> ops;
  for (func::FuncOp function : functions)
    function.walk([&](Operation *op) { ops.push_back(op); });
  for (func::FuncOp function : functions) {
    for (Block &block : function) {
      bool pending = true;
      placement.insertWaits(block, pending);
    }
  }
  // Decide first: the classes do not follow the values that are replaced.
  SmallVector<std::pair<Operation *, StringAttr>> decisions;
  for (Operation *op : ops)
    if (StringAttr memory = placement.decide(op))
      decisions.emplace_back(op, memory);
  placement.registerForeignBuffers();
  if (failed(placement.copyDeviceResults()))
    return signalPassFailure();
  for (auto [op, memory] : decisions) {
    auto alloca = dyn_cast<memref::AllocaOp>(op);
    (alloca ? moveToHeap(alloca) : op)->setAttr(kMemoryAttr, memory);
  }
}
