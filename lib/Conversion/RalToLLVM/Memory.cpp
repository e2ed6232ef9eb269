//===- Memory.cpp - Lowers allocations, copies and globals ----------------===//

#include "RuntimeCall.h"
#include "Tokens.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Support/Allocas.h"

using namespace mlir;
using namespace mlir::disc_ral;

static StringRef getAllocCall(memref::AllocOp) {
  return DISC_RAL_CALL_ALLOC_HOST;
}

static StringRef getAllocCall(gpu::AllocOp op) {
  return op.getHostShared() ? DISC_RAL_CALL_ALLOC_MANAGED
                            : DISC_RAL_CALL_ALLOC_DEVICE;
}

static StringRef getAllocCall(AllocOp op) {
  return op.getMemory() == Memory::managed ? DISC_RAL_CALL_ALLOC_MANAGED
                                           : DISC_RAL_CALL_ALLOC_DEVICE;
}

/// The product of `bytes` and `sizes`, or -1 if one is negative or it
/// overflows.
static Value multiplyChecked(ImplicitLocOpBuilder &b, Value bytes,
                             ValueRange sizes) {
  Type i64 = b.getI64Type();
  auto pair =
      LLVM::LLVMStructType::getLiteral(b.getContext(), {i64, b.getI1Type()});
  Value zero = LLVM::ConstantOp::create(b, i64, 0);
  Value bad = LLVM::ConstantOp::create(b, b.getBoolAttr(false));
  for (Value size : sizes) {
    Value product = LLVM::SMulWithOverflowOp::create(b, pair, bytes, size);
    bytes = LLVM::ExtractValueOp::create(b, product, 0);
    bad =
        LLVM::OrOp::create(b, bad, LLVM::ExtractValueOp::create(b, product, 1));
    bad = LLVM::OrOp::create(
        b, bad, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::slt, size, zero));
  }
  return LLVM::SelectOp::create(b, bad, LLVM::ConstantOp::create(b, i64, -1),
                                bytes);
}

namespace {
template <typename Op>
struct MemoryPattern : RalPattern<Op> {
  using RalPattern<Op>::RalPattern;

  /// Adds the element's size and the rank of the memref `value`.
  void addShape(RuntimeCall &call, ConversionPatternRewriter &rewriter,
                Value original, Value value) const {
    auto type = cast<BaseMemRefType>(original.getType());
    Location loc = original.getLoc();
    call.add(this->getSizeInBytes(loc, type.getElementType(), rewriter));
    if (type.hasRank())
      call.addInteger(64, type.getRank());
    else
      call.add(UnrankedMemRefDescriptor(value).rank(rewriter, loc));
  }

  /// Adds the address of the ranked descriptor of the memref `value`.
  void addDescriptor(RuntimeCall &call, ConversionPatternRewriter &rewriter,
                     Value original, Value value) const {
    if (isa<MemRefType>(original.getType()))
      call.addArray(value);
    else
      call.add(UnrankedMemRefDescriptor(value).memRefDescPtr(
          rewriter, original.getLoc()));
  }
};

template <typename Op>
struct AllocLowering : RalPattern<Op> {
  using RalPattern<Op>::RalPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getType();
    Location loc = op.getLoc();
    SmallVector<Value> sizes, strides;
    Value unchecked;
    this->getMemRefDescriptorSizes(loc, type, adaptor.getDynamicSizes(),
                                   rewriter, sizes, strides, unchecked);
    ImplicitLocOpBuilder builder(loc, rewriter);
    Value bytes = multiplyChecked(
        builder, this->getSizeInBytes(loc, type.getElementType(), rewriter),
        sizes);

    uint64_t alignment = 0;
    if constexpr (!std::is_same_v<Op, gpu::AllocOp>)
      alignment = op.getAlignment().value_or(0);
    if (isa<VectorType>(type.getElementType()))
      alignment = std::max(
          alignment, DataLayout().getTypeABIAlignment(type.getElementType()));

    AsyncScope scope(this->lowering, op, rewriter);
    Value pointer = RuntimeCall(this->lowering, op, rewriter)
                        .add(bytes)
                        .addInteger(64, alignment)
                        .emit(getAllocCall(op), this->getPtrType())[0];
    scope.replace({this->createMemRefDescriptor(loc, type, pointer, pointer,
                                                sizes, strides, rewriter)});
    return success();
  }
};

template <typename Op>
struct DeallocLowering : RalPattern<Op> {
  using RalPattern<Op>::RalPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Value memref = adaptor.getMemref();
    Value pointer;
    if (isa<MemRefType>(Value(op.getMemref()).getType()))
      pointer = MemRefDescriptor(memref).allocatedPtr(rewriter, loc);
    else
      pointer = LLVM::LoadOp::create(
          rewriter, loc, this->getPtrType(),
          UnrankedMemRefDescriptor(memref).memRefDescPtr(rewriter, loc));
    AsyncScope scope(this->lowering, op, rewriter);
    RuntimeCall(this->lowering, op, rewriter)
        .add(pointer)
        .emit(DISC_RAL_CALL_DEALLOC);
    scope.replace();
    return success();
  }
};

template <typename Op>
struct CopyLowering : MemoryPattern<Op> {
  using MemoryPattern<Op>::MemoryPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    bool onStream = std::is_same_v<Op, CopyOp>;
    bool isMemcpy = llvm::all_of(op->getOperandTypes(), [](Type type) {
      auto memref = dyn_cast<MemRefType>(type);
      return memref && memref.hasStaticShape() &&
             memref.getLayout().isIdentity();
    });
    if (isMemcpy && !onStream)
      return rewriter.notifyMatchFailure(op, "upstream emits llvm.memcpy");
    if (!this->lowering.getFrame(op))
      return failure();

    RuntimeCall call(this->lowering, op, rewriter);
    this->addShape(call, rewriter, op.getTarget(), adaptor.getTarget());
    this->addDescriptor(call, rewriter, op.getTarget(), adaptor.getTarget());
    this->addDescriptor(call, rewriter, op.getSource(), adaptor.getSource());
    call.emit(onStream ? DISC_RAL_CALL_COPY : DISC_RAL_CALL_COPY_HOST);
    rewriter.eraseOp(op);
    return success();
  }
};

struct MemcpyLowering : MemoryPattern<gpu::MemcpyOp> {
  using MemoryPattern::MemoryPattern;

  LogicalResult
  matchAndRewrite(gpu::MemcpyOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    AsyncScope scope(lowering, op, rewriter);
    RuntimeCall call(lowering, op, rewriter);
    addShape(call, rewriter, op.getDst(), adaptor.getDst());
    addDescriptor(call, rewriter, op.getDst(), adaptor.getDst());
    addDescriptor(call, rewriter, op.getSrc(), adaptor.getSrc());
    call.emit(DISC_RAL_CALL_COPY);
    scope.replace();
    return success();
  }
};

struct MemsetLowering : MemoryPattern<gpu::MemsetOp> {
  using MemoryPattern::MemoryPattern;

  LogicalResult
  matchAndRewrite(gpu::MemsetOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    AsyncScope scope(lowering, op, rewriter);
    RuntimeCall call(lowering, op, rewriter);
    addShape(call, rewriter, op.getDst(), adaptor.getDst());
    addDescriptor(call, rewriter, op.getDst(), adaptor.getDst());
    call.addArray(adaptor.getValue()).emit(DISC_RAL_CALL_FILL);
    scope.replace();
    return success();
  }
};

template <typename Op>
struct RegistrationLowering : MemoryPattern<Op> {
  using MemoryPattern<Op>::MemoryPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    RuntimeCall call(this->lowering, op, rewriter);
    this->addShape(call, rewriter, op.getValue(), adaptor.getValue());
    this->addDescriptor(call, rewriter, op.getValue(), adaptor.getValue());
    call.emit(std::is_same_v<Op, gpu::HostRegisterOp>
                  ? DISC_RAL_CALL_HOST_REGISTER
                  : DISC_RAL_CALL_HOST_UNREGISTER);
    rewriter.eraseOp(op);
    return success();
  }
};

/// Upstream puts the ranked descriptor in a new alloca at the cast, which in a
/// loop takes more stack in every iteration.
struct UnrankedCastLowering : RalPattern<memref::CastOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(memref::CastOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto from = dyn_cast<MemRefType>(op.getSource().getType());
    auto to = dyn_cast<UnrankedMemRefType>(op.getType());
    auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
    if (!from || !to || !function || mayLeaveBlock(op))
      return failure();

    Location loc = op.getLoc();
    rewriter.setInsertionPointToStart(&function.front());
    Value slot = LLVM::AllocaOp::create(
        rewriter, loc, getPtrType(), adaptor.getSource().getType(),
        createIndexAttrConstant(rewriter, loc, getIndexType(), 1));
    rewriter.setInsertionPoint(op);
    LLVM::StoreOp::create(rewriter, loc, adaptor.getSource(), slot);
    Value rank =
        createIndexAttrConstant(rewriter, loc, getIndexType(), from.getRank());
    rewriter.replaceOp(op, UnrankedMemRefDescriptor::pack(rewriter, loc,
                                                          *getTypeConverter(),
                                                          to, {rank, slot}));
    return success();
  }
};

} // namespace

void disc_ral::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      ModuleLowering &lowering) {
  patterns
      .add<AllocLowering<AllocOp>, AllocLowering<memref::AllocOp>,
           AllocLowering<gpu::AllocOp>, DeallocLowering<memref::DeallocOp>,
           DeallocLowering<gpu::DeallocOp>, CopyLowering<CopyOp>,
           CopyLowering<memref::CopyOp>, MemcpyLowering, MemsetLowering,
           RegistrationLowering<gpu::HostRegisterOp>,
           RegistrationLowering<gpu::HostUnregisterOp>, UnrankedCastLowering>(
          converter, lowering);
}
