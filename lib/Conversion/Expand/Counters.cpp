//===- Counters.cpp - Loops whose counter could wrap around ---------------===//

#include "StructuredOps.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

static bool isKnownToFit(scf::ForOp loop) {
  APInt upper, step;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)))
    return false;
  if (step.isOne())
    return true;
  if (!matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    return false;
  bool overflows = false;
  std::ignore = loop.getUnsignedCmp() ? upper.uadd_ov(step - 1, overflows)
                                      : upper.sadd_ov(step - 1, overflows);
  return !overflows;
}

/// Gives `loop` other bounds, from whose counter `getOld` computes the old one.
static void recount(ImplicitLocOpBuilder &b, scf::ForOp loop,
                    ArrayRef<Value> bounds, function_ref<Value(Value)> getOld) {
  loop->setOperands(0, bounds.size(), bounds);
  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  counter.setType(bounds[0].getType());
  b.setInsertionPointToStart(loop.getBody());
  Value old = getOld(counter);
  for (OpOperand *use : uses)
    use->set(old);
}

static void keepInRange(scf::ForOp loop) {
  if (isKnownToFit(loop))
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound(),
        step = loop.getStep();
  Type type = step.getType();
  bool isUnsigned = loop.getUnsignedCmp();
  if (!type.isIndex() && type.getIntOrFloatBitWidth() < 64) {
    auto widen = [&](Value value) -> Value {
      return isUnsigned ? b.createOrFold<arith::ExtUIOp>(b.getI64Type(), value)
                        : b.createOrFold<arith::ExtSIOp>(b.getI64Type(), value);
    };
    return recount(b, loop, {widen(lower), widen(upper), widen(step)},
                   [&](Value wide) -> Value {
                     return arith::TruncIOp::create(b, type, wide);
                   });
  }

  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  };
  // A division for each thread would cost more than many a loop. There, an
  // index that is not a constant is a size or a position, far below 2^63.
  APInt bound;
  if (type.isIndex() && loop->getParentOfType<gpu::GPUModuleOp>() &&
      (!matchPattern(upper, m_ConstantInt(&bound)) || bound.isSignedIntN(62)))
    return;
  Value zero = constant(0), one = constant(1);
  Value turns = arith::SelectOp::create(
      b,
      arith::CmpIOp::create(
          b, isUnsigned ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
          lower, upper),
      arith::CeilDivUIOp::create(b, arith::SubIOp::create(b, upper, lower),
                                 step),
      zero);
  loop.setUnsignedCmp(true);
  recount(b, loop, {zero, turns, one}, [&](Value turn) -> Value {
    return arith::AddIOp::create(b, lower,
                                 arith::MulIOp::create(b, turn, step));
  });
}

void disc_ral::keepCountersInRange(Operation *root) {
  // Parallel loops run in order anyway. In a kernel they count indices.
  if (!isa<gpu::GPUModuleOp>(root))
    root->walk([](LoopLikeOpInterface loop) {
      if (isa<scf::ParallelOp, scf::ForallOp>(*loop) &&
          !areAllConstantIntValue(*loop.getLoopSteps(), 1))
        std::ignore = serializeLoop(loop);
    });
  root->walk(keepInRange);
}
