//===- Origins.cpp - The allocation that a memref is the whole of ---------===//

#include "Origins.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// These bound the work for one memref, which branches would multiply.
static constexpr size_t kMaxSteps = 256, kMaxOrigins = 16;

bool disc_ral::isAllocation(Operation *op) {
  return isa_and_present<AllocOp, gpu::AllocOp, memref::AllocOp>(op);
}

bool disc_ral::runsOnce(Block *block) {
  return block->isEntryBlock() || block->hasNoSuccessors();
}

/// The earliest memref that `memref` is the same as, without leaving `op`.
static Value followInside(Value memref, Operation *op) {
  while (memref.getDefiningOp() &&
         op->isProperAncestor(memref.getDefiningOp())) {
    Value same = getSameMemRef(memref);
    if (!same)
      break;
    memref = same;
  }
  return memref;
}

Value disc_ral::getSameMemRef(Value memref) {
  auto result = dyn_cast<OpResult>(memref);
  if (!result)
    return nullptr;
  Operation *op = result.getOwner();
  unsigned index = result.getResultNumber();
  if (isa<memref::AssumeAlignmentOp, memref::CastOp>(op))
    return isa<MemRefType>(op->getOperand(0).getType()) ? op->getOperand(0)
                                                        : nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return followInside(loop.getYieldedValues()[index], op) ==
                   loop.getRegionIterArg(index)
               ? loop.getInitArgs()[index]
               : nullptr;
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return nullptr;
  Value same = followInside(branch.thenYield().getOperand(index), op);
  return same == followInside(branch.elseYield().getOperand(index), op)
             ? same
             : nullptr;
}

/// What `memref` is a dense view of, from the start. Otherwise null.
static Value getReshaped(Value memref) {
  Operation *op = memref.getDefiningOp();
  auto bytes = dyn_cast_if_present<memref::ViewOp>(op);
  bool reshapes =
      isa_and_present<memref::CollapseShapeOp, memref::ExpandShapeOp,
                      memref::ReinterpretCastOp>(op) ||
      (bytes && isZeroInteger(bytes.getByteShift()));
  return reshapes &&
                 cast<MemRefType>(memref.getType()).getLayout().isIdentity() &&
                 isa<MemRefType>(op->getOperand(0).getType())
             ? op->getOperand(0)
             : nullptr;
}

bool OriginFinder::isOnlyCall(func::CallOp call) {
  Operation *callee = calls.getCallee(call);
  if (!isa_and_present<func::FuncOp>(callee) || callee == entry ||
      calls.getAddressed().contains(callee))
    return false;
  ArrayRef<Operation *> users = calls.getUses(callee);
  if (users.size() == 1)
    return true;
  if (reached.insert(entry))
    calls.addCallees(reached);
  return llvm::none_of(users, [&](Operation *user) {
    return user != call &&
           reached.contains(user->getParentOfType<FunctionOpInterface>());
  });
}

SmallVector<Origin> OriginFinder::find(Value memref) {
  SmallVector<Origin> found;
  if (isa<MemRefType>(memref.getType()))
    trace(memref, {}, {}, nullptr, found);
  return found;
}

void OriginFinder::trace(Value memref, Origin origin,
                         SmallVector<func::CallOp> stack, Block *scope,
                         SmallVectorImpl<Origin> &found) {
  for (Value next = memref; next;) {
    origin.push_back(memref = next);
    next = getSameMemRef(memref);
    next = next ? next : getReshaped(memref);
  }
  if (origin.size() > kMaxSteps || found.size() == kMaxOrigins)
    return;

  auto result = dyn_cast<OpResult>(memref);
  Block *block = memref.getParentBlock();
  // What is made before a branch is taken may or may not be the memref.
  if (!runsOnce(block) || (scope && block != scope))
    return;
  if (!result) {
    // A callee returns what it was given.
    if (stack.empty() || !block->isEntryBlock() ||
        !isa<func::FuncOp>(block->getParentOp()))
      return;
    func::CallOp call = stack.pop_back_val();
    return trace(call.getOperand(cast<BlockArgument>(memref).getArgNumber()),
                 origin, stack, call->getBlock(), found);
  }

  Operation *op = result.getOwner();
  unsigned index = result.getResultNumber();
  if (isAllocation(op))
    return found.push_back(origin);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      trace(yield.getOperand(index), origin, stack, yield->getBlock(), found);
  } else if (auto call = dyn_cast<func::CallOp>(op); call && isOnlyCall(call)) {
    auto exits = llvm::to_vector(
        cast<func::FuncOp>(calls.getCallee(call)).getOps<func::ReturnOp>());
    stack.push_back(call);
    for (func::ReturnOp exit : exits)
      trace(exit.getOperand(index), origin, stack,
            exits.size() > 1 ? exit->getBlock() : nullptr, found);
  }
}

namespace {
/// Repeats, in front of an allocation, what computes sizes after it. Each
/// method returns null if it cannot.
class SizeHoister : public OpBuilder::Listener {
public:
  SizeHoister(const Origin &origin, DominanceInfo &dominance)
      : origin(origin), allocation(origin.back().getDefiningOp()),
        dominance(dominance), b(allocation->getLoc(), allocation, this) {}

  Value getSize(Value memref, int64_t axis);
  void undo() {
    for (Operation *op : llvm::reverse(created))
      op->erase();
  }

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    created.push_back(op);
  }
  bool isAtHand(Value value) const {
    return value.getParentRegion()->getParentOfType<func::FuncOp>() ==
               allocation->getParentOfType<func::FuncOp>() &&
           dominance.properlyDominates(value, allocation);
  }
  Value hoist(OpFoldResult number);

  const Origin &origin;
  Operation *allocation;
  DominanceInfo &dominance;
  ImplicitLocOpBuilder b;
  IRMapping hoisted;
  SmallVector<Operation *> created;
  size_t steps = 0;
};
} // namespace

Value SizeHoister::hoist(OpFoldResult number) {
  auto value = dyn_cast<Value>(number);
  if (!value)
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), number);
  if (Value known = isAtHand(value) ? value : hoisted.lookupOrNull(value))
    return known;
  Operation *op = value.getDefiningOp();
  if (!op || ++steps > kMaxSteps)
    return nullptr;
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    return axis ? getSize(dim.getSource(), *axis) : nullptr;
  }
  if (!isPure(op) || op->getNumRegions() != 0)
    return nullptr;
  for (Value operand : op->getOperands()) {
    Value early =
        operand.getType().isIntOrIndexOrFloat() ? hoist(operand) : nullptr;
    if (!early)
      return nullptr;
    hoisted.map(operand, early);
  }
  b.clone(*op, hoisted);
  return hoisted.lookup(value);
}

Value SizeHoister::getSize(Value memref, int64_t axis) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || axis < 0 || axis >= type.getRank() || ++steps > kMaxSteps)
    return nullptr;
  if (!type.isDynamicDim(axis))
    return hoist(b.getIndexAttr(type.getDimSize(axis)));
  if (isAtHand(memref))
    return memref::DimOp::create(b, memref, axis);

  Operation *op = memref.getDefiningOp();
  unsigned position = type.getDynamicDimIndex(axis);
  if (auto own = dyn_cast_if_present<gpu::AllocOp>(op))
    return hoist(own.getDynamicSizes()[position]);
  if (isAllocation(op))
    return hoist(op->getOperand(position));
  if (auto bytes = dyn_cast_if_present<memref::ViewOp>(op))
    return hoist(bytes.getSizes()[position]);
  if (auto view = dyn_cast_if_present<memref::ReinterpretCastOp>(op))
    return hoist(view.getMixedSizes()[axis]);
  if (auto expand = dyn_cast_if_present<memref::ExpandShapeOp>(op))
    return hoist(expand.getMixedOutputShape()[axis]);
  if (auto collapse = dyn_cast_if_present<memref::CollapseShapeOp>(op)) {
    Value product;
    ReassociationIndices group = collapse.getReassociationIndices()[axis];
    for (int64_t part : group) {
      Value size = getSize(collapse.getSrc(), part);
      if (!size)
        return nullptr;
      product = product ? arith::MulIOp::create(b, product, size) : size;
    }
    return product;
  }
  // Any other step of the origin keeps the shape.
  const Value *step = llvm::find(origin, memref);
  Value same = step != origin.end() ? step[1] : getSameMemRef(memref);
  return same ? getSize(same, axis) : nullptr;
}

std::optional<SmallVector<Value>>
disc_ral::computeSizes(const Origin &origin, DominanceInfo &dominance) {
  SizeHoister hoister(origin, dominance);
  SmallVector<Value> sizes;
  for (int64_t axis :
       llvm::seq(cast<MemRefType>(origin[0].getType()).getRank()))
    if (!sizes.emplace_back(hoister.getSize(origin[0], axis))) {
      hoister.undo();
      return std::nullopt;
    }
  return sizes;
}
