//===- BufferClasses.cpp - Which buffers alias, and who touches them ------===//

#include "disc-ral/Analysis/BufferClasses.h"

#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/TensorMaps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr uint64_t kMaxTestedAlignment = 256;

/// A TMA descriptor counts as a view of the buffer that it describes.
static bool isBuffer(Value value) { return refersToBuffer(value.getType()); }

/// Whether the code that is given `buffer` may write it, or a view of it.
static bool mayWrite(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<memref::PrefetchOp, nvgpu::TmaFenceOp, nvgpu::TmaPrefetchOp>(user))
      return false;
    if (!isa<MemoryEffectOpInterface>(user) || user->getNumRegions() != 0 ||
        user->hasTrait<OpTrait::IsTerminator>() ||
        isa<memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp>(
            user) ||
        hasEffect<MemoryEffects::Write>(user, buffer) ||
        (isa<memref::StoreOp>(user) && user->getOperand(0) == buffer))
      return true;
    return llvm::any_of(user->getResults(), [](Value result) {
      return isBuffer(result) && mayWrite(result);
    });
  });
}

BufferClasses::BufferClasses(ArrayRef<func::FuncOp> functions,
                             SymbolTableCollection &symbols)
    : symbols(symbols), known(functions.begin(), functions.end()) {
  for (func::FuncOp function : functions)
    function.walk([&](Operation *op) { visit(op); });

  classes.compress();
  SmallVector<uint32_t> joined(classes.getNumClasses());
  for (auto [node, bits] : llvm::enumerate(access))
    joined[classes[node]] |= bits;
  access = std::move(joined);
}

unsigned BufferClasses::getClass(Value buffer) const {
  return classes[nodes.at(buffer.getAsOpaquePointer())];
}

uint32_t BufferClasses::getAccess(Value buffer) const {
  return contains(buffer) ? access[getClass(buffer)] : 0;
}

ArrayRef<Value> BufferClasses::getHostOperands(Operation *op) const {
  auto found = hostOperands.find(op);
  return found == hostOperands.end() ? ArrayRef<Value>() : found->second;
}

unsigned BufferClasses::addNode() {
  access.push_back(0);
  classes.grow(access.size());
  return access.size() - 1;
}

unsigned BufferClasses::getNode(const void *key) {
  auto [found, added] = nodes.try_emplace(key);
  if (added)
    found->second = addNode();
  return found->second;
}

void BufferClasses::join(ValueRange values) {
  std::optional<unsigned> first;
  for (Value value : llvm::make_filter_range(values, isBuffer)) {
    unsigned node = getNode(value);
    first = first ? classes.join(*first, node) : node;
  }
}

void BufferClasses::joinPairs(ValueRange a, ValueRange b) {
  for (auto [left, right] : llvm::zip(a, b))
    join({left, right});
}

void BufferClasses::touch(Value buffer, uint32_t bits) {
  if (!isBuffer(buffer))
    return;
  unsigned node = getNode(buffer);
  access[node] |= bits;
}

void BufferClasses::touchOnHost(Operation *op, Value buffer, uint32_t bits) {
  if (!isBuffer(buffer))
    return;
  touch(buffer, bits);
  hostOperands[op].push_back(buffer);
}

void BufferClasses::escape(Value buffer) {
  if (!isBuffer(buffer))
    return;
  escapes = true;
  touch(buffer, kHostBits | kKernelBits);
  classes.join(getNode(buffer), getNode(this));
}

void BufferClasses::visit(Operation *op) {
  for (Value result : op->getResults())
    touch(result, 0);

  if (std::optional<Transfer> transfer = Transfer::match(op))
    return touch(transfer->value, 0);
  if (auto call = dyn_cast<func::CallOp>(op))
    return visitCall(call);
  if (isa<CallOpInterface>(op))
    return visitForeignCall(op, op->getOperands());
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return visitLaunch(launch);
  if (isa<DispatchOp>(op))
    return visitDispatch(op);
  // The runtime copies the source from memory of any kind, if it has to.
  if (auto take = dyn_cast<TakeOp>(op))
    return touch(take, take.getMemory() ? DISC_RAL_ACCESS_KERNEL_READ : 0);
  if (isa<GetGlobalOp, memref::GetGlobalOp>(op)) {
    classes.join(getNode(op->getResult(0)),
                 getNode(op->getAttr("name").getAsOpaquePointer()));
    return;
  }
  if (isa<CopyOp, memref::CopyOp, gpu::MemcpyOp, gpu::MemsetOp>(op)) {
    // The runtime copies between memory of any kind.
    for (Value operand : op->getOperands())
      touch(operand, hasEffect<MemoryEffects::Write>(op, operand)
                         ? DISC_RAL_ACCESS_COPY_WRITE
                         : 0);
    return;
  }
  if (isa<gpu::HostRegisterOp, gpu::HostUnregisterOp>(op))
    return touch(op->getOperand(0), 0);
  if (createsTensorMap(op))
    return join({op->getOperand(0), op->getResult(0)});
  if (isa<gpu::AllocOp>(op))
    return touch(op->getResult(0), DISC_RAL_ACCESS_KERNEL_READ);
  if (isa<RegionBranchOpInterface, func::FuncOp>(op) ||
      op->hasTrait<OpTrait::IsTerminator>())
    return visitControlFlow(op);
  visitOther(op);
}

void BufferClasses::visitControlFlow(Operation *op) {
  if (auto regions = dyn_cast<RegionBranchOpInterface>(op)) {
    RegionBranchSuccessorMapping mapping;
    regions.getSuccessorOperandInputMapping(mapping);
    for (auto &[operand, inputs] : mapping)
      for (Value input : inputs)
        join({operand->get(), input});
  } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    for (auto [i, successor] : llvm::enumerate(op->getSuccessors()))
      joinPairs(branch.getSuccessorOperands(i).getForwardedOperands(),
                successor->getArguments());
  } else if (isa<func::ReturnOp>(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (isBuffer(operand.get()))
        classes.join(
            getNode(operand.get()),
            getResultNode(op->getParentOp(), operand.getOperandNumber()));
  }
}

unsigned BufferClasses::getResultNode(Operation *function, unsigned index) {
  auto [found, added] = resultNodes.try_emplace({function, index});
  if (added)
    found->second = addNode();
  return found->second;
}

void BufferClasses::visitCall(func::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (!known.contains(callee))
    return visitForeignCall(call, call.getOperands());
  joinPairs(call.getOperands(), callee.getArguments());
  for (OpResult result : call.getResults())
    if (isBuffer(result))
      classes.join(getNode(result),
                   getResultNode(callee, result.getResultNumber()));
}

/// Code that we cannot see reads and writes its operands on the host. It may
/// return one of them, or memory of its own.
void BufferClasses::visitForeignCall(Operation *op, ValueRange operands) {
  for (Value operand : operands)
    touchOnHost(op, operand, kHostBits);
  for (Value result : llvm::make_filter_range(op->getResults(), isBuffer))
    addForeignBuffer(result, operands);
}

void BufferClasses::addForeignBuffer(Value result, ValueRange operands) {
  touch(result, kHostBits);
  if (!isTensorMap(result.getType()))
    foreign.push_back(result);
  for (Value operand : operands)
    join({result, operand});
}

void BufferClasses::visitDispatch(Operation *op) {
  auto dispatch = cast<DispatchOp>(op);
  // BladeDISC's types say where each operand is.
  bool hasSpaces = llvm::any_of(op->getOperandTypes(), isInNamedGpuSpace);
  for (auto [position, operand] : llvm::enumerate(dispatch.getArgs())) {
    bool isRead = dispatch.onlyReads(position);
    // "gpu" says where the operands are. Of another device we know nothing.
    if (dispatch.getDeviceOrDefault() != kKernelDispatch ||
        (hasSpaces && !isInNamedGpuSpace(operand.getType())))
      touchOnHost(op, operand, isRead ? DISC_RAL_ACCESS_HOST_READ : kHostBits);
    if (!dispatch.isOnHost())
      touch(operand,
            isRead ? uint32_t{DISC_RAL_ACCESS_KERNEL_READ} : kKernelBits);
  }
  for (Value result : llvm::make_filter_range(op->getResults(), isBuffer)) {
    if (!dispatch.isOnHost()) {
      touch(result, kKernelBits);
      deviceResults.push_back(result);
    } else if (!isOnlyTaken(result)) {
      addForeignBuffer(result, dispatch.getArgs());
    }
  }
}

void BufferClasses::visitLaunch(gpu::LaunchFuncOp launch) {
  auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  for (auto [i, operand] : llvm::enumerate(launch.getKernelOperands())) {
    if (!isBuffer(operand))
      continue;
    bool writes = !kernel || mayWrite(kernel.getArgument(i));
    touch(operand,
          writes ? kKernelBits : uint32_t{DISC_RAL_ACCESS_KERNEL_READ});
  }
}

/// Whether `op` takes an address only to see how it is aligned.
static bool testsAlignment(Operation *op) {
  return isa<memref::ExtractAlignedPointerAsIndexOp>(op) &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           APInt divisor;
           return isa<arith::RemUIOp>(user) &&
                  matchPattern(user->getOperand(1), m_ConstantInt(&divisor)) &&
                  divisor.ule(kMaxTestedAlignment);
         });
}

void BufferClasses::visitOther(Operation *op) {
  if (testsAlignment(op))
    return touch(op->getOperand(0), 0);
  if (auto store = dyn_cast<memref::StoreOp>(op))
    escape(store.getValue());
  if (isa<memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp,
          memref::LoadOp>(op)) {
    if (!isa<memref::LoadOp>(op))
      for (Value operand : op->getOperands())
        escape(operand);
    for (Value result : op->getResults())
      escape(result);
  } else if (auto reshape = dyn_cast<memref::ReshapeOp>(op)) {
    join({reshape.getSource(), reshape.getResult()});
    touchOnHost(op, reshape.getShape(), DISC_RAL_ACCESS_HOST_READ);
  } else if (llvm::any_of(op->getResults(), isBuffer)) {
    join(llvm::to_vector(
        llvm::concat<Value>(op->getOperands(), op->getResults())));
  }

  bool known = isa<MemoryEffectOpInterface>(op);
  for (Value operand : op->getOperands()) {
    if (!known || hasEffect<MemoryEffects::Write>(op, operand))
      touchOnHost(op, operand, kHostBits);
    else if (hasEffect<MemoryEffects::Read>(op, operand))
      touchOnHost(op, operand, DISC_RAL_ACCESS_HOST_READ);
  }
}
