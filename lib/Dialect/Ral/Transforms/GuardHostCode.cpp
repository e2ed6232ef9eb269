//===- GuardHostCode.cpp - Errors instead of signals ----------------------===//

#include "HeapAllocas.h"
#include "disc-ral/Dialect/Ral/Transforms/Divisions.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_GUARDHOSTCODEPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr uint64_t kMaxStackBytes = 64 * 1024;

namespace {
struct GuardHostCodePass
    : disc_ral::impl::GuardHostCodePassBase<GuardHostCodePass> {
  void runOnOperation() override;
};
} // namespace

/// Asserts that `holds` is true, in every element if it is a vector.
static void require(ImplicitLocOpBuilder &builder, Value holds,
                    StringRef message) {
  if (auto type = dyn_cast<VectorType>(holds.getType())) {
    Value flat = builder.createOrFold<vector::ShapeCastOp>(
        VectorType::get(type.getNumElements(), builder.getI1Type()), holds);
    holds =
        vector::ReductionOp::create(builder, vector::CombiningKind::AND, flat);
  }
  cf::AssertOp::create(builder, holds, message);
}

void disc_ral::guardDivision(Operation *op) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                      arith::FloorDivSIOp, index::DivSOp, index::RemSOp,
                      index::CeilDivSOp, index::FloorDivSOp>(op);
  if (!isSigned && !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp,
                        index::DivUOp, index::RemUOp, index::CeilDivUOp>(op))
    return;
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  APInt constant;
  if (isa<TensorType>(divisor.getType()) ||
      (matchPattern(divisor, m_ConstantInt(&constant)) && !constant.isZero() &&
       !constant.isAllOnes()))
    return;

  Type element = getElementTypeOrSelf(divisor);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto differs = [&](Value value, const APInt &from) -> Value {
    TypedAttr constant = builder.getIntegerAttr(element, from);
    if (auto vector = dyn_cast<VectorType>(value.getType()))
      constant = DenseElementsAttr::get(vector, constant);
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, value,
                                 arith::ConstantOp::create(builder, constant));
  };
  require(builder, differs(divisor, APInt::getZero(width)),
          "integer division by zero");
  if (!isSigned)
    return;
  Value notMinimum = differs(dividend, APInt::getSignedMinValue(width));
  Value notMinusOne = differs(divisor, APInt::getAllOnes(width));
  require(builder, arith::OrIOp::create(builder, notMinimum, notMinusOne),
          "signed integer division overflows");
}

static bool fitsOnStack(memref::AllocaOp alloca) {
  MemRefType type = alloca.getType();
  Type element = type.getElementType();
  // What the data layout cannot size is a descriptor, which is small.
  uint64_t bytes = element.isIntOrIndexOrFloat() || isa<VectorType>(element)
                       ? DataLayout::closest(alloca).getTypeSize(element)
                       : uint64_t{64};
  for (int64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  return type.hasStaticShape() && bytes <= kMaxStackBytes;
}

void GuardHostCodePass::runOnOperation() {
  if (!getContextArgument(getOperation()))
    return markAllAnalysesPreserved();
  SmallVector<Operation *> ops;
  getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<gpu::LaunchOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : ops) {
    guardDivision(op);
    if (auto alloca = dyn_cast<memref::AllocaOp>(op);
        alloca && !fitsOnStack(alloca))
      moveToHeap(alloca);
  }
}
