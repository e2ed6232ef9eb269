//===- MatrixEmulation.cpp - The subgroup_mma ops without tensor cores ----===//

#include "MatrixEmulation.h"

#include "Matrices.h"
#include "Warps.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

using namespace mlir;
using namespace mlir::disc_ral;

void MatrixBuilder::forEachElement(
    gpu::MMAMatrixType type, function_ref<void(int64_t, Value, Value)> body) {
  Value columns = i64(type.getShape()[1]);
  for (int64_t k = 0;
       k < ShapedType::getNumElements(type.getShape()) / kWarpSize; ++k) {
    Value number = add(lane, i64(k * kWarpSize));
    Value row = LLVM::UDivOp::create(*this, number, columns);
    body(k, row, LLVM::URemOp::create(*this, number, columns));
  }
}

Value MatrixBuilder::locate(Value base, Type element, Value major,
                            int64_t pitch, Value minor) {
  return LLVM::GEPOp::create(*this, base.getType(), element, base,
                             ValueRange(add(mul(major, i64(pitch)), minor)));
}

Value MatrixBuilder::widen(Value value, Type from, Type to) {
  if (!isa<FloatType>(to))
    return resize(value, to, !from.isUnsignedInteger());
  return value.getType() == to ? value
                               : LLVM::FPExtOp::create(*this, to, value);
}

namespace {
/// Each `lower` returns the op's results, or fails before it builds anything.
template <typename Op>
struct MatrixLowering : ConvertOpToLLVMPattern<Op> {
  using Adaptor = typename Op::Adaptor;

  MatrixLowering(const LLVMTypeConverter &converter,
                 const std::shared_ptr<const MatrixDevice> &device)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2), device(device) {}

  LogicalResult
  matchAndRewrite(Op op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto isEmulated = [&](Type type) {
      auto matrix = dyn_cast<gpu::MMAMatrixType>(type);
      return matrix && device->emulates(matrix);
    };
    if (llvm::none_of(op->getOperandTypes(), isEmulated) &&
        llvm::none_of(op->getResultTypes(), isEmulated))
      return failure();
    Type type;
    for (Type result : op->getResultTypes()) {
      type = this->getTypeConverter()->convertType(result);
      if (!type)
        return failure();
    }
    MatrixBuilder b(op.getLoc(), rewriter);
    b.lane = device->getLane(b, op);
    FailureOr<Values> results = lower(b, op, adaptor, type);
    if (failed(results))
      return failure();
    rewriter.replaceOp(op, *results);
    return success();
  }

  /// Calls `body` with each k and the address of that element.
  void forEachAddress(MatrixBuilder &b, Op op, Adaptor adaptor, Value matrix,
                      Value memref, Value descriptor,
                      function_ref<void(int64_t, Type, Value)> body) const {
    Value base = LLVM::getStridedElementPtr(
        b, b.getLoc(), *this->getTypeConverter(),
        cast<MemRefType>(memref.getType()), descriptor, adaptor.getIndices());
    gpu::MMAMatrixType type = getMatrixType(matrix);
    Type element = this->getTypeConverter()->convertType(type.getElementType());
    device->joinLanes(b);
    b.forEachElement(type, [&](int64_t k, Value row, Value column) {
      if (op.getTranspose())
        std::swap(row, column);
      body(k, element,
           b.locate(base, element, row, op.getLeadDimension().getSExtValue(),
                    column));
    });
    device->joinLanes(b);
  }

  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaLoadMatrixOp op,
                          Adaptor adaptor, Type type) const {
    Value part = b.zero(type);
    forEachAddress(
        b, op, adaptor, op.getRes(), op.getSrcMemref(), adaptor.getSrcMemref(),
        [&](int64_t k, Type element, Value address) {
          part = b.insert(part, LLVM::LoadOp::create(b, element, address), k);
        });
    return Values{part};
  }

  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaStoreMatrixOp op,
                          Adaptor adaptor, Type) const {
    forEachAddress(b, op, adaptor, op.getSrc(), op.getDstMemref(),
                   adaptor.getDstMemref(), [&](int64_t k, Type, Value address) {
                     LLVM::StoreOp::create(b, b.extract(adaptor.getSrc(), k),
                                           address);
                   });
    return Values();
  }

  /// Sums in at least 32 bits, and rounds once.
  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaComputeOp op,
                          Adaptor adaptor, Type type) const {
    gpu::MMAMatrixType left = getMatrixType(op.getOpA()),
                       right = getMatrixType(op.getOpB()),
                       result = getMatrixType(op.getOpC());
    Type element = result.getElementType();
    Type wide = element.isF16() ? b.getF32Type() : element;
    for (Type operand : {left.getElementType(), right.getElementType()})
      if (isa<FloatType>(operand) != isa<FloatType>(wide) ||
          operand.getIntOrFloatBitWidth() > wide.getIntOrFloatBitWidth())
        return failure();

    Values sums;
    b.forEachElement(result, [&](int64_t k, Value, Value) {
      sums.push_back(b.widen(b.extract(adaptor.getOpC(), k), element, wide));
    });
    sums = device->accumulate(b, op, adaptor.getOpA(), adaptor.getOpB(),
                              std::move(sums));

    Value part = b.zero(type);
    for (auto [k, sum] : llvm::enumerate(sums))
      part = b.insert(
          part,
          wide == element ? sum : LLVM::FPTruncOp::create(b, element, sum), k);
    return Values{part};
  }

  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaConstantMatrixOp,
                          Adaptor adaptor, Type type) const {
    return Values{
        b.splat(adaptor.getValue(), cast<VectorType>(type).getNumElements())};
  }

  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaElementwiseOp op,
                          Adaptor adaptor, Type type) const {
    if (Value result = emitElementwise(b, op, adaptor.getArgs(), type))
      return Values{result};
    return failure();
  }

  FailureOr<Values> lower(MatrixBuilder &b,
                          gpu::SubgroupMmaExtractThreadLocalOp, Adaptor adaptor,
                          Type) const {
    if (adaptor.getIndices().size() != 1)
      return failure();
    return Values{LLVM::ExtractElementOp::create(b, adaptor.getMatrix(),
                                                 adaptor.getIndices()[0])};
  }

  FailureOr<Values> lower(MatrixBuilder &b, gpu::SubgroupMmaInsertThreadLocalOp,
                          Adaptor adaptor, Type) const {
    if (adaptor.getIndices().size() != 1)
      return failure();
    return Values{LLVM::InsertElementOp::create(
        b, adaptor.getMatrix(), adaptor.getValue(), adaptor.getIndices()[0])};
  }

  std::shared_ptr<const MatrixDevice> device;
};
} // namespace

void disc_ral::populateMatrixEmulation(
    LLVMTypeConverter &converter, RewritePatternSet &patterns,
    const std::shared_ptr<const MatrixDevice> &device) {
  converter.addConversion(
      [&converter, device](gpu::MMAMatrixType type) -> std::optional<Type> {
        if (!device->emulates(type))
          return std::nullopt;
        int64_t size = ShapedType::getNumElements(type.getShape());
        if (size == 0 || size % kWarpSize != 0)
          return Type();
        return VectorType::get(size / kWarpSize,
                               converter.convertType(type.getElementType()));
      });
  patterns.add<MatrixLowering<gpu::SubgroupMmaLoadMatrixOp>,
               MatrixLowering<gpu::SubgroupMmaStoreMatrixOp>,
               MatrixLowering<gpu::SubgroupMmaComputeOp>,
               MatrixLowering<gpu::SubgroupMmaConstantMatrixOp>,
               MatrixLowering<gpu::SubgroupMmaElementwiseOp>,
               MatrixLowering<gpu::SubgroupMmaExtractThreadLocalOp>,
               MatrixLowering<gpu::SubgroupMmaInsertThreadLocalOp>>(converter,
                                                                    device);
}
