//===- PlaceBuffers.cpp - Where the buffers of host code live -------------===//

#include "disc-ral/Dialect/Ral/Transforms/PlaceBuffers.h"

#include "HeapAllocas.h"
#include "disc-ral/Analysis/BufferClasses.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Dialect/Ral/Transforms/Waits.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Rewrites one device's host code by what BufferClasses found.
class Placement {
public:
  Placement(ArrayRef<func::FuncOp> functions, SymbolTableCollection &symbols);

  void recordInputs(func::FuncOp entry, ArrayRef<Transfer> transfers);
  bool usesStream(Operation *op) const;
  bool needsWait(Operation *op) const;
  void registerForeignBuffers();
  LogicalResult copyDeviceResults();
  /// The memory of what `op` allocates, gets or copies, if not the host's.
  std::optional<Memory> decide(Operation *op) const;

private:
  /// Whether the stream may be using memory that `buffer` refers to.
  bool isOnStream(Value buffer) const;
  bool isStreamCopy(Operation *op) const;
  /// Nothing if the buffer stays on the host.
  std::optional<Memory> getMemory(Value buffer) const;

  BufferClasses buffers;
  SymbolTableCollection &symbols;
  /// Inputs that no kernel is given, but which may overlap one that is.
  DenseSet<unsigned> mayOverlap;
  /// The buffers of resident copies that host code does not touch.
  DenseSet<unsigned> resident;
};

struct PlaceBuffersPass
    : disc_ral::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  void runOnOperation() override;
};
} // namespace

Placement::Placement(ArrayRef<func::FuncOp> functions,
                     SymbolTableCollection &symbols)
    : buffers(functions, symbols), symbols(symbols) {
  for (func::FuncOp function : functions)
    function.walk([&](memref::CopyOp op) {
      for (Value buffer : op->getOperands())
        if (op->hasAttr(kResidentAttr) &&
            !(buffers.getAccess(buffer) & kHostBits))
          resident.insert(buffers.getClass(buffer));
    });
}

bool Placement::isOnStream(Value buffer) const {
  return getMemory(buffer) || (buffers.contains(buffer) &&
                               mayOverlap.contains(buffers.getClass(buffer)));
}

bool Placement::isStreamCopy(Operation *op) const {
  return isa<memref::CopyOp>(op) &&
         llvm::any_of(op->getOperands(),
                      [&](Value operand) { return isOnStream(operand); });
}

bool Placement::usesStream(Operation *op) const {
  if (auto dispatch = dyn_cast<DispatchOp>(op))
    return !dispatch.isOnHost();
  if (auto call = dyn_cast<func::CallOp>(op))
    return llvm::any_of(call.getOperandTypes(), llvm::IsaPred<ContextType>);
  return isa<CopyOp, TakeOp, gpu::LaunchFuncOp, gpu::MemcpyOp, gpu::MemsetOp>(
             op) ||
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

std::optional<Memory> Placement::getMemory(Value buffer) const {
  uint32_t access = buffers.getAccess(buffer);
  if (!(access & kKernelBits) && !(buffers.contains(buffer) &&
                                   resident.contains(buffers.getClass(buffer))))
    return std::nullopt;
  return access & kHostBits ? Memory::managed : Memory::device;
}

/// Whether `input` is passed to an argument that has the attribute `name`.
static bool isMarked(Value input, StringRef name,
                     SymbolTableCollection &symbols) {
  return llvm::any_of(input.getUses(), [&](OpOperand &use) {
    auto call = dyn_cast<func::CallOp>(use.getOwner());
    return call && symbols
                       .lookupNearestSymbolFrom<func::FuncOp>(
                           call, call.getCalleeAttr())
                       .getArgAttr(use.getOperandNumber(), name);
  });
}

/// A buffer's class may be written although the buffer is not.
static int32_t withoutWrites(uint32_t access) {
  return (access & kKernelBits ? DISC_RAL_ACCESS_KERNEL_READ : 0) |
         (access & kHostBits ? DISC_RAL_ACCESS_HOST_READ : 0);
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
    uint32_t bits = buffers.getAccess(transfer.value);
    access[*index] |= isMarked(transfer.value, kReadOnlyAttr, symbols)
                          ? withoutWrites(bits)
                          : bits;
    if (isMarked(transfer.value, kExclusiveAttr, symbols))
      access[*index] |= DISC_RAL_ACCESS_EXCLUSIVE;
    all |= access[*index];
    inputs.push_back(transfer.value);
  }
  MLIRContext *context = entry.getContext();
  EntryAttr known = getEntry(entry);
  setEntry(entry, EntryAttr::get(context, known.getName(), known.getSignature(),
                                 DenseI32ArrayAttr::get(context, access)));
  if (all & kKernelBits)
    for (Value input : inputs)
      mayOverlap.insert(buffers.getClass(input));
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
    SmallVector<Value> sizes;
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      if (type.isDynamicDim(axis))
        sizes.push_back(memref::DimOp::create(builder, buffer, axis));
    Value copy = AllocOp::create(
        builder, MemRefType(MemRefType::Builder(type).setLayout({})),
        *getMemory(buffer), sizes, nullptr);
    CopyOp::create(builder, buffer, copy);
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

std::optional<Memory> Placement::decide(Operation *op) const {
  if (isStreamCopy(op))
    return Memory::device;
  if (isa<TakeOp, memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
          gpu::AllocOp>(op))
    return getMemory(op->getResult(0));
  return std::nullopt;
}

static LogicalResult placeAll(Placement &placement,
                              ArrayRef<func::FuncOp> functions) {
  // Decide first: the classes do not follow the values that are replaced.
  SmallVector<std::pair<Operation *, Memory>> decisions;
  SmallVector<Operation *> waits;
  for (func::FuncOp function : functions) {
    function.walk([&](Operation *op) {
      if (std::optional<Memory> memory = placement.decide(op))
        decisions.emplace_back(op, *memory);
      else if (waitsForAll(op))
        waits.push_back(op);
    });
    for (Block &block : function)
      insertWaits(
          block, /*pending=*/true,
          [&](Operation *op) { return placement.needsWait(op); },
          [&](Operation *op) { return placement.usesStream(op); });
  }
  placement.registerForeignBuffers();
  if (failed(placement.copyDeviceResults()))
    return failure();
  for (auto [op, memory] : decisions) {
    auto alloca = dyn_cast<memref::AllocaOp>(op);
    placeIn(alloca ? moveToHeap(alloca) : op, memory);
  }
  for (Operation *op : waits)
    IRRewriter(op).replaceOpWithNewOp<WaitOp>(op);
  return success();
}

LogicalResult disc_ral::placeBuffersOf(ArrayRef<func::FuncOp> functions,
                                       bool hasOwnMemory,
                                       const TransferFinder &finder,
                                       SymbolTableCollection &symbols) {
  // Where nothing moves, a caller still needs to know what is written.
  Placement placement(functions, symbols);
  for (func::FuncOp function : functions)
    if (getEntry(function))
      placement.recordInputs(function, finder.getTransfers(function));
  return hasOwnMemory ? placeAll(placement, functions) : success();
}

void PlaceBuffersPass::runOnOperation() {
  ModuleOp module = getOperation();
  SymbolTableCollection symbols;
  TransferFinder finder(symbols.getSymbolTable(module));
  llvm::MapVector<const Backend *, SmallVector<func::FuncOp>> code;
  for (auto function : module.getOps<func::FuncOp>())
    if (DeviceAttr device = getDevice(function);
        device && getContextArgument(function))
      code[&device.getBackend()].push_back(function);

  for (const auto &[backend, functions] : code)
    if (failed(placeBuffersOf(functions, backend->hasOwnMemory(), finder,
                              symbols)))
      return signalPassFailure();
}
