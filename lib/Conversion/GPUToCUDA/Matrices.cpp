//===- Matrices.cpp - The MMA ops that upstream lacks for NVVM ------------===//

#include "../Matrices.h"

#include "GPUToCUDA.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The scalars of a fragment, which is one, or a struct of them or of pairs.
static SmallVector<Value> split(ImplicitLocOpBuilder &b, Value fragment) {
  SmallVector<Value> scalars;
  if (auto type = dyn_cast<LLVM::LLVMStructType>(fragment.getType())) {
    for (size_t i = 0; i < type.getBody().size(); ++i)
      llvm::append_range(
          scalars, split(b, LLVM::ExtractValueOp::create(b, fragment, i)));
  } else if (auto type = dyn_cast<VectorType>(fragment.getType())) {
    for (int64_t i = 0; i < type.getNumElements(); ++i)
      scalars.push_back(LLVM::ExtractElementOp::create(
          b, fragment, LLVM::ConstantOp::create(b, b.getI32Type(), i)));
  } else {
    scalars.push_back(fragment);
  }
  return scalars;
}

/// Builds a `type` from the front of `scalars`.
static Value join(ImplicitLocOpBuilder &b, Type type,
                  ArrayRef<Value> &scalars) {
  if (type.isIntOrFloat())
    return scalars.consume_front();
  Value whole = LLVM::PoisonOp::create(b, type);
  if (auto vector = dyn_cast<VectorType>(type)) {
    for (int64_t i = 0; i < vector.getNumElements(); ++i)
      whole = LLVM::InsertElementOp::create(
          b, whole, scalars.consume_front(),
          LLVM::ConstantOp::create(b, b.getI32Type(), i));
    return whole;
  }
  for (auto [i, field] :
       llvm::enumerate(cast<LLVM::LLVMStructType>(type).getBody()))
    whole = LLVM::InsertValueOp::create(b, whole, join(b, field, scalars), i);
  return whole;
}

namespace {
struct ElementwiseLowering
    : ConvertOpToLLVMPattern<gpu::SubgroupMmaElementwiseOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaElementwiseOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto operands = llvm::map_to_vector(
        adaptor.getArgs(), [&](Value fragment) { return split(b, fragment); });
    SmallVector<Value> results;
    for (size_t i = 0; i < operands[0].size(); ++i) {
      auto scalars =
          llvm::map_to_vector(operands, [&](auto &all) { return all[i]; });
      results.push_back(emitElementwise(b, op, scalars, scalars[0].getType()));
      if (!results.back())
        return op.emitOpError(
            "has an operation that does not fit its operands");
    }
    ArrayRef<Value> rest = results;
    rewriter.replaceOp(op, join(b, adaptor.getArgs()[0].getType(), rest));
    return success();
  }
};

template <typename Op>
struct ThreadLocalLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // The fragments of A and B hold elements twice, or packed.
    if (getMatrixType(op.getMatrix()).getOperand() != "COp" ||
        op.getIndices().size() != 1)
      return failure();
    constexpr bool inserts =
        std::is_same_v<Op, gpu::SubgroupMmaInsertThreadLocalOp>;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> scalars = split(b, adaptor.getMatrix());
    Value found = scalars[0];
    for (auto [i, scalar] : llvm::enumerate(scalars)) {
      Value isHere = LLVM::ICmpOp::create(
          b, LLVM::ICmpPredicate::eq, adaptor.getIndices()[0],
          LLVM::ConstantOp::create(b, b.getI64Type(), i));
      if constexpr (inserts)
        scalar = LLVM::SelectOp::create(b, isHere, adaptor.getValue(), scalar);
      else
        found = LLVM::SelectOp::create(b, isHere, scalar, found);
    }
    ArrayRef<Value> rest = scalars;
    rewriter.replaceOp(
        op, inserts ? join(b, adaptor.getMatrix().getType(), rest) : found);
    return success();
  }
};
} // namespace

void disc_ral::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns) {
  patterns.add<ElementwiseLowering,
               ThreadLocalLowering<gpu::SubgroupMmaExtractThreadLocalOp>,
               ThreadLocalLowering<gpu::SubgroupMmaInsertThreadLocalOp>>(
      converter, /*benefit=*/2);
}

/// Whether the tensor cores have this fragment.
static bool isNative(gpu::MMAMatrixType type) {
  Type element = type.getElementType();
  int64_t rows = type.getShape()[0], columns = type.getShape()[1];
  if (type.getOperand() == "COp")
    return element.isF64() ? rows == 8 && columns == 8
                           : !element.isInteger(8) && rows * columns == 256 &&
                                 rows >= 8 && columns >= 8;
  if (type.getOperand() == "BOp")
    std::swap(rows, columns);
  if (element.isF64() || element.isF32())
    return element.isF64() ? rows == 8 && columns == 4
                           : rows == 16 && columns == 8;
  // Upstream mistranslates a fragment of one register, as 8 x 16 bytes are.
  if (element.isInteger(8) && rows == 8)
    return false;
  return !element.isInteger(32) && columns == 16 &&
         llvm::is_contained({8, 16, 32}, rows);
}

LogicalResult disc_ral::checkMatrices(gpu::GPUModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type);
          matrix && !isNative(matrix))
        return op->emitOpError()
               << "makes a " << type << ", which is not supported on CUDA";
    auto elementwise = dyn_cast<gpu::SubgroupMmaElementwiseOp>(op);
    if (elementwise &&
        (elementwise.getArgs().empty() ||
         elementwise.getType() != elementwise.getArgs()[0].getType() ||
         getMatrixType(elementwise).getElementType().isInteger(8)))
      return op->emitOpError("on CUDA cannot change the type, or work on 8-bit "
                             "elements, since their layout is not documented");
    return success();
  });
  return failure(result.wasInterrupted());
}
