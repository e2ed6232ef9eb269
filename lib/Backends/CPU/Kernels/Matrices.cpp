//===- Matrices.cpp - Products of matrices on the CPU ---------------------===//

#include "Backends/Common/Matrices.h"

#include "Backends/Common/MatrixEmulation.h"
#include "Backends/Common/Warps.h"
#include "ThreadLowering.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Lays the whole matrix out in memory of `function`, as `wide` elements.
static Value share(MatrixBuilder &b, FunctionOpInterface function,
                   gpu::MMAMatrixType type, Value part, Type wide) {
  Value memory;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.front());
    memory = CpuBufferOp::create(
        b, b.getPointerType(), CpuBufferKind::Workgroup,
        ShapedType::getNumElements(type.getShape()), wide, /*alignment=*/1);
  }
  b.forEachElement(type, [&](int64_t k, Value, Value) {
    LLVM::StoreOp::create(
        b, b.widen(b.extract(part, k), type.getElementType(), wide),
        b.locate(memory, wide, b.i64(k), kWarpSize, b.lane));
  });
  return memory;
}

namespace {
struct CpuMatrices final : MatrixDevice {
  bool emulates(gpu::MMAMatrixType) const override { return true; }

  Value getLane(MatrixBuilder &, Operation *op) const override {
    return op->getParentOfType<FunctionOpInterface>().getArgument(kLaneId);
  }

  /// The lanes of a warp are in step here, and warps take turns.
  void joinLanes(MatrixBuilder &) const override {}

  Values accumulate(MatrixBuilder &b, gpu::SubgroupMmaComputeOp op,
                    Value leftPart, Value rightPart,
                    Values state) const override {
    gpu::MMAMatrixType left = getMatrixType(op.getOpA()),
                       right = getMatrixType(op.getOpB());
    Type wide = state[0].getType();
    auto addProduct = [&](Value x, Value y, Value sum) -> Value {
      if (!isa<FloatType>(wide))
        return b.add(b.mul(x, y), sum);
      // A product of halves is exact, so a CPU without FMA need not fuse it.
      if (left.getElementType().isF16() && right.getElementType().isF16())
        return LLVM::FMulAddOp::create(b, x, y, sum);
      return math::FmaOp::create(b, x, y, sum);
    };

    auto function = op->getParentOfType<FunctionOpInterface>();
    Value lefts = share(b, function, left, leftPart, wide);
    Value rights = share(b, function, right, rightPart, wide);
    int64_t depth = left.getShape()[1];
    state.insert(state.begin(), b.i64(0));
    state = b.whileLoop(
        state,
        [&](ValueRange sums) {
          Value i = sums[0], next = b.add(i, b.i64(1));
          Values passed{b.compare(LLVM::ICmpPredicate::slt, next, b.i64(depth)),
                        next};
          b.forEachElement(
              getMatrixType(op), [&](int64_t k, Value row, Value column) {
                Value x = LLVM::LoadOp::create(
                    b, wide, b.locate(lefts, wide, row, depth, i));
                Value y = LLVM::LoadOp::create(
                    b, wide,
                    b.locate(rights, wide, i, right.getShape()[1], column));
                passed.push_back(addProduct(x, y, sums[k + 1]));
              });
          return passed;
        },
        [](ValueRange sums) { return Values(sums); });
    state.erase(state.begin());
    return state;
  }
};
} // namespace

void disc_ral::populateMatrixEmulation(LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns) {
  populateMatrixEmulation(converter, patterns, std::make_shared<CpuMatrices>());
}
