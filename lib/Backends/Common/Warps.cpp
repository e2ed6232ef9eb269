//===- Warps.cpp - What both devices know about warps ---------------------===//

#include "Warps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

/// The values that decide which way `op` goes, if it is a branch or a loop.
static std::optional<SmallVector<Value, 3>> getControls(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {{loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {{loop.getConditionOp().getCondition()}};
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return {{op->getOperand(0)}};
  return std::nullopt;
}

/// Adds the values that `result` is a function of. Returns false if it depends
/// on the thread in some other way.
static bool addSources(OpResult result, SetVector<Value> &sources) {
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto controls = getControls(op)) {
    sources.insert_range(*controls);
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      sources.insert(loop.getAfterArguments()[number]);
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      sources.insert(loop.getRegionIterArg(number));
    else
      for (Region &region : op->getRegions())
        sources.insert(region.front().getTerminator()->getOperand(number));
    return true;
  }
  if (isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp>(op) ||
      op->hasTrait<OpTrait::ConstantLike>())
    return true;
  sources.insert_range(op->getOperands());
  return op->getNumOperands() != 0 && op->getNumRegions() == 0 &&
         isMemoryEffectFree(op) && !isa<LLVM::InlineAsmOp>(op) &&
         !llvm::is_contained({"gpu", "nvvm"},
                             op->getName().getDialectNamespace());
}

static bool addSources(BlockArgument argument, SetVector<Value> &sources) {
  Block *block = argument.getOwner();
  unsigned number = argument.getArgNumber();
  if (auto loop = dyn_cast<scf::ForOp>(block->getParentOp())) {
    if (argument == loop.getInductionVar())
      sources.insert_range(
          ArrayRef<Value>{loop.getLowerBound(), loop.getStep()});
    else
      sources.insert_range(
          ArrayRef<Value>{loop.getTiedLoopInit(argument)->get(),
                          loop.getTiedLoopYieldedValue(argument)->get()});
    return true;
  }
  if (auto loop = dyn_cast<scf::WhileOp>(block->getParentOp())) {
    if (block == loop.getAfterBody())
      sources.insert(loop.getConditionOp().getArgs()[number]);
    else
      sources.insert_range(ArrayRef<Value>{
          loop.getInits()[number], loop.getYieldOp().getOperand(number)});
    return true;
  }
  auto kernel = dyn_cast<gpu::GPUFuncOp>(block->getParentOp());
  return kernel && block->isEntryBlock() &&
         number < kernel.getFirstPrivateAttributionIndex();
}

bool disc_ral::isUniformBranch(Operation *op) {
  auto controls = getControls(op);
  if (!controls)
    return false;
  SetVector<Value> sources(controls->begin(), controls->end());
  for (size_t i = 0; i < sources.size(); ++i) {
    auto result = dyn_cast<OpResult>(sources[i]);
    if (result ? !addSources(result, sources)
               : !addSources(cast<BlockArgument>(sources[i]), sources))
      return false;
  }
  return true;
}

bool disc_ral::isConvergent(Operation *op) {
  if (op->hasAttr("uniform"))
    return true;
  for (; op->getBlock()->isEntryBlock(); op = op->getParentOp()) {
    if (isa<gpu::GPUFuncOp>(op->getParentOp()))
      return true;
    if (!isUniformBranch(op->getParentOp()))
      return false;
  }
  return false;
}

Value disc_ral::combine(OpBuilder &builder, Location loc,
                        gpu::AllReduceOperation kind, Value lhs, Value rhs) {
  return vector::makeArithReduction(builder, loc,
                                    gpu::convertReductionKind(kind), lhs, rhs);
}

ValueRange
disc_ral::forEachBit(ImplicitLocOpBuilder &b, Value bits, ValueRange initial,
                     function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  Value zero = arith::ConstantIntOp::create(b, bits.getType(), 0);
  Value one = arith::ConstantIntOp::create(b, bits.getType(), 1);
  SmallVector<Value> state{bits};
  llvm::append_range(state, initial);
  auto loop = scf::WhileOp::create(
      b, ValueRange(state).getTypes(), state,
      [&](OpBuilder &, Location, ValueRange values) {
        scf::ConditionOp::create(
            b,
            arith::CmpIOp::create(b, arith::CmpIPredicate::ne, values[0], zero),
            values);
      },
      [&](OpBuilder &, Location, ValueRange values) {
        Value left = values[0];
        SmallVector<Value> next = body(
            math::CountTrailingZerosOp::create(b, left), values.drop_front());
        next.insert(next.begin(),
                    arith::AndIOp::create(b, left,
                                          arith::SubIOp::create(b, left, one)));
        scf::YieldOp::create(b, next);
      });
  return loop.getResults().drop_front();
}
