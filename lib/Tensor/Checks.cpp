//===- Checks.cpp - Asserts that accesses fit -----------------------------===//
//
// Upstream's runtime verification builds each message from the printed op, and
// its sums wrap for an offset or a stride that comes from the input.
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Tensor/Passes.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CHECKLINALGPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
/// Builds assertions in front of one op.
class Checker : ImplicitLocOpBuilder {
public:
  explicit Checker(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {
    if (isa<scf::InParallelOp>(op->getParentOp()))
      setInsertionPoint(op->getParentOp());
  }

  void checkIndices(Value shaped, ValueRange indices);
  void checkSlice(OffsetSizeAndStrideOpInterface op, Value whole);
  /// `dropped` are those of the `sizes` that `part` has no dimension for.
  void checkSizes(Value part, ArrayRef<OpFoldResult> sizes,
                  const llvm::SmallBitVector &dropped);
  void checkLoopSizes(linalg::LinalgOp op);
  void checkWindows(linalg::LinalgOp op);
  void checkPad(tensor::PadOp op);

private:
  Value index(OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), number);
  }
  Value index(int64_t number) { return index(getIndexAttr(number)); }
  Value dim(Value shaped, int64_t i) {
    return linalg::createOrFoldDimOp(*this, getLoc(), shaped, i);
  }
  Value test(Predicate predicate, Value a, Value b) {
    return createOrFold<arith::CmpIOp>(predicate, a, b);
  }
  Value sub(Value a, Value b) { return createOrFold<arith::SubIOp>(a, b); }
  /// In these two, a null `a` is left out.
  Value both(Value a, Value b) {
    return a ? createOrFold<arith::AndIOp>(a, b) : b;
  }
  Value either(Value a, Value b) {
    return a ? createOrFold<arith::OrIOp>(a, b) : b;
  }
  void require(Value holds, StringRef message) {
    if (holds && !matchPattern(holds, m_One()))
      cf::AssertOp::create(*this, holds, message);
  }

  Value fits(Value offset, Value size, Value stride, Value extent);
  Value getLoopSize(linalg::LinalgOp op, unsigned loop);
  Value fitsAtCorners(AffineExpr position, ArrayRef<Value> sizes, Value extent);
  void checkEachPoint(AffineExpr position, ArrayRef<Value> sizes, Value extent,
                      Value isEmpty);
};

struct CheckLinalgPass : disc_ral::impl::CheckLinalgPassBase<CheckLinalgPass> {
  void runOnOperation() override;
};
} // namespace

static constexpr llvm::StringLiteral kWindowLeaves =
    "a window or an index is out of the tensor's bounds";

void Checker::checkIndices(Value shaped, ValueRange indices) {
  Value holds;
  for (auto [i, position] : llvm::enumerate(indices))
    holds = both(holds, test(Predicate::ult, position, dim(shaped, i)));
  require(holds, "an index is out of the tensor's bounds");
}

/// A dimension without elements may start anywhere.
Value Checker::fits(Value offset, Value size, Value stride, Value extent) {
  Value zero = index(0), one = index(1);
  if (matchPattern(stride, m_One())) {
    Value isShort = test(Predicate::ule, size, extent);
    if (matchPattern(offset, m_Zero()))
      return isShort;
    return both(isShort,
                either(test(Predicate::eq, size, zero),
                       test(Predicate::ule, offset, sub(extent, size))));
  }
  Value isBackward = test(Predicate::slt, stride, zero);
  Value room = createOrFold<arith::SelectOp>(isBackward, offset,
                                             sub(sub(extent, one), offset));
  Value step =
      createOrFold<arith::SelectOp>(isBackward, sub(zero, stride), stride);
  Value steps = createOrFold<arith::DivUIOp>(
      room, createOrFold<arith::MaxUIOp>(step, one));
  Value endsInside = either(test(Predicate::eq, stride, zero),
                            test(Predicate::ule, sub(size, one), steps));
  return either(test(Predicate::eq, size, zero),
                both(both(test(Predicate::sgt, size, zero),
                          test(Predicate::ult, offset, extent)),
                     endsInside));
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface op, Value whole) {
  Value holds;
  for (auto [i, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides()))
    holds = both(
        holds, fits(index(offset), index(size), index(stride), dim(whole, i)));
  require(holds, "a slice is out of the tensor's bounds");
}

void Checker::checkSizes(Value part, ArrayRef<OpFoldResult> sizes,
                         const llvm::SmallBitVector &dropped) {
  int64_t next = 0;
  for (auto [i, size] : llvm::enumerate(sizes))
    if (!dropped[i])
      require(test(Predicate::eq, dim(part, next++), index(size)),
              kSizesDiffer);
}

Value Checker::getLoopSize(linalg::LinalgOp op, unsigned loop) {
  for (OpOperand &operand : op->getOpOperands())
    if (auto position = op.getMatchingIndexingMap(&operand).getResultPosition(
            getAffineDimExpr(loop)))
      return dim(operand.get(), *position);
  llvm_unreachable("the verifier has found an operand for each loop");
}

void Checker::checkLoopSizes(linalg::LinalgOp op) {
  SmallVector<Value> loops(op.getNumLoops());
  Value holds;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    for (auto [i, position] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(position);
      if (!loop)
        continue;
      Value size = dim(operand.get(), i);
      if (Value known = std::exchange(loops[loop.getPosition()], size))
        holds = both(holds, test(Predicate::eq, known, size));
    }
  }
  require(holds, kSizesDiffer);
}

/// For a `position` that is linear, in loops that are not empty.
Value Checker::fitsAtCorners(AffineExpr position, ArrayRef<Value> sizes,
                             Value extent) {
  AffineMap map = AffineMap::get(sizes.size(), 0, position);
  SmallVector<int64_t> point(sizes.size());
  int64_t start = map.compose(point)[0];
  Value low = index(start), high = low;
  for (auto [coordinate, size] : llvm::zip_equal(point, sizes)) {
    coordinate = 1;
    int64_t step = map.compose(point)[0] - start;
    coordinate = 0;
    Value &end = step < 0 ? low : high;
    end = createOrFold<arith::AddIOp>(
        end, createOrFold<arith::MulIOp>(sub(size, index(1)), index(step)));
  }
  return both(test(Predicate::sge, low, index(0)),
              test(Predicate::slt, high, extent));
}

/// Corners do not bound a remainder, so this runs the loops of `position`.
void Checker::checkEachPoint(AffineExpr position, ArrayRef<Value> sizes,
                             Value extent, Value isEmpty) {
  InsertionGuard guard(*this);
  Value zero = index(0), one = index(1);
  SmallVector<Value> loops(sizes.size(), zero);
  for (auto [i, size] : llvm::enumerate(sizes)) {
    if (!position.isFunctionOfDim(i))
      continue;
    auto loop = scf::ForOp::create(*this, zero, size, one);
    loops[i] = loop.getInductionVar();
    setInsertionPointToStart(loop.getBody());
  }
  Value at = affine::expandAffineExpr(*this, getLoc(), position, loops, {});
  require(either(isEmpty, test(Predicate::ult, at, extent)), kWindowLeaves);
}

void Checker::checkWindows(linalg::LinalgOp op) {
  SmallVector<Value> sizes;
  Value isEmpty, holds;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<RankedTensorType, MemRefType>(operand.get().getType()))
      continue;
    for (auto [i, position] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      if (isa<AffineDimExpr>(position) ||
          (position == 0 && op.getShape(&operand)[i] > 0))
        continue;
      while (sizes.size() < op.getNumLoops()) {
        sizes.push_back(getLoopSize(op, sizes.size()));
        isEmpty = either(isEmpty, test(Predicate::eq, sizes.back(), index(0)));
      }
      bool isLinear = position.isPureAffine();
      position.walk([&](AffineExpr part) {
        isLinear &= !isa<AffineBinaryOpExpr>(part) ||
                    part.getKind() <= AffineExprKind::Mul;
      });
      Value extent = dim(operand.get(), i);
      if (isLinear)
        holds = both(holds, fitsAtCorners(position, sizes, extent));
      else
        checkEachPoint(position, sizes, extent, isEmpty);
    }
  }
  if (holds)
    require(either(isEmpty, holds), kWindowLeaves);
}

void Checker::checkPad(tensor::PadOp op) {
  Value holds;
  for (OpFoldResult amount :
       llvm::concat<OpFoldResult>(op.getMixedLowPad(), op.getMixedHighPad()))
    holds = both(holds,
                 test(Predicate::ult, index(amount), index(int64_t{1} << 62)));
  require(holds, "this pad cannot be negative");
}

/// The body of a named op has no location, though a division there can fail.
static void locateBody(linalg::LinalgOp op) {
  for (Operation &nested : *op.getBlock())
    if (isa<UnknownLoc>(nested.getLoc()))
      nested.setLoc(op.getLoc());
}

void disc_ral::checkAccesses(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (op->getNumOperands() == 0)
      return;
    Checker checker(op);
    auto checkInHostCode = [&](auto access) {
      if (!op->getParentOfType<gpu::LaunchOp>())
        checker.checkIndices(access.getMemRef(), access.getIndices());
    };
    TypeSwitch<Operation *>(op)
        .Case([&](tensor::ExtractOp extract) {
          checker.checkIndices(extract.getTensor(), extract.getIndices());
        })
        .Case([&](tensor::InsertOp insert) {
          checker.checkIndices(insert.getDest(), insert.getIndices());
        })
        .Case<memref::LoadOp, memref::StoreOp>(checkInHostCode)
        .Case([&](tensor::ExtractSliceOp slice) {
          checker.checkSlice(slice, slice.getSource());
        })
        .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
            [&](auto slice) {
              checker.checkSlice(slice, slice.getDest());
              checker.checkSizes(slice.getSource(), slice.getMixedSizes(),
                                 slice.getDroppedDims());
            })
        .Case([&](bufferization::MaterializeInDestinationOp copy) {
          if (!isa<RankedTensorType>(copy.getSource().getType()))
            return;
          OpBuilder b(op);
          auto sizes = tensor::getMixedSizes(b, op->getLoc(), copy.getSource());
          checker.checkSizes(copy.getDest(), sizes,
                             llvm::SmallBitVector(sizes.size()));
        })
        .Case([&](linalg::LinalgOp structured) {
          locateBody(structured);
          if (!structured.hasPureBufferSemantics())
            checker.checkWindows(structured);
        });
  });
}

LogicalResult disc_ral::checkNoFusions(func::FuncOp function) {
  WalkResult result = function.walk([](FusionOp op) {
    emitError(op.getLoc(), "this pass must run before fusions are formed");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

void disc_ral::checkRemainingPads(func::FuncOp function) {
  function.walk([](tensor::PadOp op) { Checker(op).checkPad(op); });
}

void CheckLinalgPass::runOnOperation() {
  if (!getContextArgument(getOperation()))
    return markAllAnalysesPreserved();
  getOperation().walk([](linalg::LinalgOp op) {
    Checker checker(op);
    locateBody(op);
    checker.checkLoopSizes(op);
    checker.checkWindows(op);
  });
}
