//===- CopiedBuffers.cpp - Allocations that are copied to an input --------===//

#include "CopiedBuffers.h"

#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Support/CoreDialects.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Searches one function.
class Search {
public:
  Search(OriginFinder &origins, SymbolTableCollection &symbols)
      : origins(origins), symbols(symbols) {}

  void run(func::FuncOp function, SmallVectorImpl<CopiedBuffer> &found);
  /// The index of the input that `memref` is the whole of.
  std::optional<int64_t> findInput(Value memref) const;

  /// The values of the function that are inputs.
  DenseMap<Value, int64_t> inputs;

private:
  /// The input, allocation or global that `memref` is a view of, or null.
  Value getRoot(Value memref);
  bool isOnlyRead(OpOperand &use, unsigned depth = 0);
  bool checksDestination(cf::AssertOp check) const;
  bool mayFail(Operation *op, unsigned depth = 0);
  bool canBeInPlace(Operation *copy, Value allocation, int64_t input);

  OriginFinder &origins;
  SymbolTableCollection &symbols;
  DenseMap<Value, Value> roots;
  DenseMap<Operation *, bool> failing;
};
} // namespace

std::optional<int64_t> Search::findInput(Value memref) const {
  for (; memref; memref = getSameMemRef(memref))
    if (auto found = inputs.find(memref); found != inputs.end())
      return found->second;
  return std::nullopt;
}

/// One step toward the root, or null.
static Value getViewed(Value memref) {
  if (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    return view.getViewSource();
  auto argument = dyn_cast<BlockArgument>(memref);
  auto loop = dyn_cast<scf::ForOp>(memref.getParentBlock()->getParentOp());
  return getSameMemRef(argument && loop ? loop.getTiedLoopResult(argument)
                                        : memref);
}

Value Search::getRoot(Value memref) {
  auto [found, added] = roots.try_emplace(memref);
  if (!added)
    return found->second;
  while (Value viewed = getViewed(memref))
    memref = viewed;
  Operation *op = memref.getDefiningOp();
  bool isKnown =
      inputs.contains(memref) || isAllocation(op) ||
      isa_and_present<GetGlobalOp, memref::AllocaOp, memref::GetGlobalOp>(op);
  return found->second = isKnown ? memref : nullptr;
}

bool Search::isOnlyRead(OpOperand &use, unsigned depth) {
  Operation *op = use.getOwner();
  auto allRead = [&](Value value) {
    return depth < 16 &&
           llvm::all_of(
               value.getUses(),
               [&](OpOperand &next) { return isOnlyRead(next, depth + 1); });
  };
  auto readsIn = [&](SymbolRefAttr name, unsigned index) {
    auto callee =
        symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, name);
    return callee && !callee.isExternal() && allRead(callee.getArgument(index));
  };
  if (isa<ViewLikeOpInterface>(op))
    return llvm::all_of(op->getResults(), allRead);
  if (auto call = dyn_cast<func::CallOp>(op))
    return readsIn(call.getCalleeAttr(), use.getOperandNumber());
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return readsIn(launch.getKernel(),
                   use.getOperandNumber() -
                       launch.getKernelOperands().getBeginOperandIndex());
  // The context is the first operand.
  if (auto dispatch = dyn_cast<DispatchOp>(op))
    return dispatch.onlyReads(use.getOperandNumber() - 1);
  if (isa<CopyOp, memref::CopyOp>(op))
    return use.getOperandNumber() == 0;
  // A scheduled function takes an address only to test its alignment.
  return isa<memref::DimOp, memref::LoadOp, memref::PrefetchOp,
             vector::GatherOp, vector::LoadOp, vector::MaskedLoadOp,
             vector::TransferReadOp>(op) ||
         (isa<memref::ExtractAlignedPointerAsIndexOp>(op) &&
          op->getParentOfType<FunctionOpInterface>()->hasAttr(kScheduledAttr));
}

/// Whether something that is no memref may come to stand for `memref`.
static bool escapes(Value memref) {
  return llvm::any_of(memref.getUsers(), [&](Operation *user) {
    if (auto store = dyn_cast<memref::StoreOp>(user))
      return store.getValue() == memref;
    if (isa<memref::DimOp, memref::LoadOp>(user))
      return false;
    return llvm::any_of(user->getResults(), [](Value result) {
      return !isa<BaseMemRefType>(result.getType()) || escapes(result);
    });
  });
}

/// Whether `check` is a copy's own, on a size of its destination. An array of
/// another size never takes an allocation's place.
bool Search::checksDestination(cf::AssertOp check) const {
  auto test = check.getArg().getDefiningOp<arith::CmpIOp>();
  return test && llvm::any_of(test.getOperands(), [&](Value size) {
           auto dim = size.getDefiningOp<memref::DimOp>();
           return dim && findInput(dim.getSource()) &&
                  llvm::any_of(dim.getSource().getUsers(), [&](Operation *op) {
                    return isa<CopyOp, memref::CopyOp>(op) &&
                           op->getLoc() == check.getLoc();
                  });
         });
}

/// Whether the program's own logic may end the run in `op`.
bool Search::mayFail(Operation *op, unsigned depth) {
  auto failsIn = [&](Operation *user, SymbolRefAttr name) {
    Operation *callee = symbols.lookupNearestSymbolFrom(user, name);
    // A recursive call finds this first guess.
    if (callee && failing.try_emplace(callee, true).second && depth < 16) {
      bool result = mayFail(callee, depth + 1);
      failing[callee] = result;
    }
    return failing.lookup(callee);
  };
  auto fails = [&](Operation *each) {
    if (auto call = dyn_cast<func::CallOp>(each))
      return failsIn(call, call.getCalleeAttr());
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(each))
      return failsIn(launch, launch.getKernel());
    // Those of a schedule come before it writes.
    if (!isa<cf::AssertOp, DispatchOp>(each) ||
        each->getParentOfType<FunctionOpInterface>()->hasAttr(kScheduledAttr))
      return false;
    auto check = dyn_cast<cf::AssertOp>(each);
    return !check || !checksDestination(check);
  };
  return op
      ->walk([&](Operation *each) { return WalkResult(failure(fails(each))); })
      .wasInterrupted();
}

bool Search::canBeInPlace(Operation *copy, Value allocation, int64_t input) {
  if (allocation.getParentBlock() != copy->getBlock() ||
      llvm::any_of(inputs, [&](auto known) {
        return known.second == input && escapes(known.first);
      }))
    return false;

  bool isUsed = false, isCopied = false;
  auto isHarmless = [&](OpOperand &use) {
    if (!isa<BaseMemRefType>(use.get().getType()))
      return true;
    Value root = getRoot(use.get());
    isUsed |= root == allocation &&
              !isa<memref::DimOp, ViewLikeOpInterface>(use.getOwner());
    if (root == allocation)
      return !isCopied || isOnlyRead(use);
    return (root && inputs.lookup_or(root, -1) != input) ||
           isa<memref::DimOp, ViewLikeOpInterface>(use.getOwner());
  };
  for (Operation *op = allocation.getDefiningOp(); op; op = op->getNextNode()) {
    if (isa<memref::DeallocOp>(op) && getRoot(op->getOperand(0)) == allocation)
      return isCopied;
    isCopied |= op == copy;
    if (op != copy && op->walk([&](Operation *nested) {
                          return WalkResult(success(llvm::all_of(
                              nested->getOpOperands(), isHarmless)));
                        }).wasInterrupted())
      return false;
    // A run that fails before the copy must leave the input as it was.
    if (isUsed && !isCopied && mayFail(op))
      return false;
  }
  return false;
}

void Search::run(func::FuncOp function, SmallVectorImpl<CopiedBuffer> &found) {
  if (inputs.empty())
    return;
  function.walk([&](Operation *copy) {
    if (!isa<CopyOp, memref::CopyOp>(copy))
      return;
    std::optional<int64_t> input = findInput(copy->getOperand(1));
    if (!input)
      return;
    for (const Origin &origin : origins.find(copy->getOperand(0)))
      if (canBeInPlace(copy, origin.back(), *input))
        found.push_back({copy, *input, origin});
  });
}

SmallVector<CopiedBuffer>
disc_ral::findCopiedBuffers(func::FuncOp entry, ArrayRef<Transfer> transfers,
                            OriginFinder &origins,
                            SymbolTableCollection &symbols) {
  Search own(origins, symbols);
  for (const Transfer &transfer : transfers) {
    if (!transfer.isInput || !isa<MemRefType>(transfer.value.getType()))
      continue;
    // A callee that receives an input could touch it unseen.
    std::optional<int64_t> index = transfer.getConstantIndex();
    if (!index || !entry->isAncestor(transfer.op))
      return {};
    own.inputs[transfer.value] = *index;
  }
  SmallVector<CopiedBuffer> found;
  own.run(entry, found);

  // Only behind a wrapper can no input have escaped before the call.
  auto calls = llvm::to_vector(entry.getOps<func::CallOp>());
  if (calls.size() != 1 || !origins.isOnlyCall(calls[0]))
    return found;
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
      entry, calls[0].getCalleeAttr());
  if (callee.isExternal())
    return found;
  Search inner(origins, symbols);
  for (auto [operand, argument] :
       llvm::zip_equal(calls[0].getOperands(), callee.getArguments()))
    if (auto input = own.inputs.find(operand);
        input != own.inputs.end() && operand.hasOneUse())
      inner.inputs[argument] = input->second;
  inner.run(callee, found);
  return found;
}
