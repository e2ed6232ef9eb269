//===- FindDestinations.cpp - Computing in the caller's arrays ------------===//

#include "CopiedBuffers.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Dialect/Ral/IR/CallOps.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_FINDDESTINATIONSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// What code may assume of an allocation that states nothing: what `malloc`
/// gives it, or what the driver gives on a GPU.
static constexpr int64_t kHostAlignment = 16, kDeviceAlignment = 256;

namespace {
struct FindDestinationsPass
    : disc_ral::impl::FindDestinationsPassBase<FindDestinationsPass> {
  void runOnOperation() override;
  void findResults(func::FuncOp entry, ArrayRef<Transfer> transfers,
                   OriginFinder &origins);
  /// Puts the call `callName` in front of the origin's allocation, if it can.
  bool announce(StringRef callName, func::FuncOp entry, int64_t index,
                const Origin &origin);
  int64_t getAlignment(Operation *allocation);

  /// Zero until it is needed.
  int64_t assumedAlignment = 0;
};
} // namespace

static void createCall(Operation *before, StringRef callName,
                       ValueRange operands, ArrayAttr constants = nullptr) {
  OpBuilder b(before);
  CallOp::create(b, before->getLoc(), TypeRange(),
                 getContextArgument(before->getParentOfType<func::FuncOp>()),
                 b.getStringAttr(StringRef(getBuiltin(callName).callee)),
                 StringAttr(), constants, operands, HandlerFlagsAttr());
}

/// The most that any op of `module` assumes of a buffer that it is given.
static int64_t findAssumedAlignment(ModuleOp module) {
  int64_t most = kHostAlignment;
  module.walk([&](Operation *op) {
    if (isAllocation(op) || op->getNumOperands() == 0 ||
        isa<memref::AllocaOp, LLVM::AllocaOp>(op))
      return;
    if (auto stated = op->getAttrOfType<IntegerAttr>("alignment"))
      most = std::max(most, stated.getValue().getSExtValue());
    if (isa<memref::ViewOp, vector::TypeCastOp>(op))
      if (Type element = getElementTypeOrSelf(op->getResult(0));
          isa<VectorType>(element))
        most =
            std::max<int64_t>(most, DataLayout().getTypeABIAlignment(element));
  });
  return most;
}

int64_t FindDestinationsPass::getAlignment(Operation *allocation) {
  if (!assumedAlignment)
    assumedAlignment = findAssumedAlignment(getOperation());
  // The runtime also holds the array to what the allocation itself states.
  DeviceAttr device = getDevice(allocation->getParentOfType<func::FuncOp>());
  bool isOnDevice = !isa<memref::AllocOp>(allocation) &&
                    (!device || device.getBackend().hasOwnMemory());
  return isOnDevice && !allocation->hasAttr("alignment")
             ? std::max(assumedAlignment, kDeviceAlignment)
             : assumedAlignment;
}

bool FindDestinationsPass::announce(StringRef callName, func::FuncOp entry,
                                    int64_t index, const Origin &origin) {
  Operation *allocation = origin.back().getDefiningOp();
  auto function = allocation->getParentOfType<func::FuncOp>();
  if (!getContextArgument(function))
    return false;
  std::optional<SmallVector<Value>> sizes =
      computeSizes(origin, getAnalysis<DominanceInfo>());
  if (!sizes)
    return false;
  Builder b(entry);
  createCall(
      allocation, callName, *sizes,
      b.getArrayAttr({getEntry(entry).getName(), b.getI64IntegerAttr(index),
                      b.getI64IntegerAttr(getAlignment(allocation))}));
  return true;
}

void FindDestinationsPass::findResults(func::FuncOp entry,
                                       ArrayRef<Transfer> transfers,
                                       OriginFinder &origins) {
  // Null for a result that is sent in several places.
  llvm::SmallMapVector<int64_t, const Transfer *, 4> sends;
  for (const Transfer &transfer : transfers) {
    std::optional<int64_t> index = transfer.getConstantIndex();
    if (transfer.isInput || !index)
      continue;
    if (auto [found, added] = sends.try_emplace(*index, &transfer); !added)
      found->second = nullptr;
  }
  for (auto [index, send] : sends)
    if (send && send->op->getParentOp() == entry &&
        runsOnce(send->op->getBlock()))
      for (const Origin &origin : origins.find(send->value))
        announce(DISC_RAL_CALL_EXPECT_RESULT, entry, index, origin);
}

void FindDestinationsPass::runOnOperation() {
  ModuleOp module = getOperation();
  SymbolTableCollection symbols;
  TransferFinder finder(symbols.getSymbolTable(module));
  CallGraph calls(symbols.getSymbolTable(module));
  assumedAlignment = 0;
  SetVector<Operation *> hostCopies;
  for (auto entry : module.getOps<func::FuncOp>()) {
    if (!getEntry(entry) || entry.isExternal() ||
        (!calls.getUses(entry).empty() && calls.isRecursive(entry)))
      continue;
    SmallVector<Transfer> transfers = finder.getTransfers(entry);
    OriginFinder origins(entry, calls);
    findResults(entry, transfers, origins);
    for (const CopiedBuffer &copied :
         findCopiedBuffers(entry, transfers, origins, symbols))
      if (announce(DISC_RAL_CALL_EXPECT_COPY, entry, copied.input,
                   copied.source) &&
          isa<memref::CopyOp>(copied.copy))
        hostCopies.insert(copied.copy);
  }
  // The runtime skips a copy from a buffer to itself, which `memcpy` does not.
  for (Operation *copy : hostCopies) {
    createCall(copy, DISC_RAL_CALL_COPY_HOST,
               {copy->getOperand(1), copy->getOperand(0)});
    copy->erase();
  }
}
