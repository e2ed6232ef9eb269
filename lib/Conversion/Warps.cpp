//===- Warps.cpp - What both devices know about warps ---------------------===//

#include "Warps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

/// Whether `values` are computed only from what all threads of a block share.
static bool areBlockUniform(ValueRange values) {
  SetVector<Value> sources(values.begin(), values.end());
  for (size_t i = 0; i < sources.size(); ++i) {
    Value value = sources[i];
    if (Operation *op = value.getDefiningOp()) {
      bool isShared =
          isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp>(op) ||
          op->hasTrait<OpTrait::ConstantLike>();
      if (!isShared &&
          (op->getNumOperands() == 0 || op->getNumRegions() != 0 ||
           !isMemoryEffectFree(op) || isa<gpu::GPUDialect>(op->getDialect())))
        return false;
      sources.insert_range(op->getOperands());
    } else if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
      sources.insert_range(
          ArrayRef<Value>{loop.getLowerBound(), loop.getStep()});
    } else {
      Block *block = value.getParentBlock();
      auto kernel = dyn_cast<gpu::GPUFuncOp>(block->getParentOp());
      if (!kernel || !block->isEntryBlock() ||
          cast<BlockArgument>(value).getArgNumber() >=
              kernel.getFirstPrivateAttributionIndex())
        return false;
    }
  }
  return true;
}

bool disc_ral::isConvergent(Operation *op) {
  if (op->hasAttr("uniform"))
    return true;
  for (; op->getBlock()->isEntryBlock(); op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    if (isa<gpu::GPUFuncOp>(parent))
      return true;
    if (auto loop = dyn_cast<scf::ForOp>(parent)) {
      if (!areBlockUniform(
              {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}))
        return false;
    } else if (!isa<scf::IfOp>(parent) ||
               !areBlockUniform(parent->getOperands())) {
      return false;
    }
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
