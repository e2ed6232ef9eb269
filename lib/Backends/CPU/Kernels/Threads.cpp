//===- Threads.cpp - The types, memory and ops of one thread's code -------===//

#include "Threads.h"

#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"

using namespace mlir;
using namespace mlir::disc_ral;

static LowerToLLVMOptions makeOptions(MLIRContext *context,
                                      const llvm::DataLayout &layout) {
  LowerToLLVMOptions options(context);
  options.dataLayout = layout;
  options.overrideIndexBitwidth(64);
  return options;
}

ThreadTypeConverter::ThreadTypeConverter(MLIRContext *context,
                                         const llvm::DataLayout &layout)
    : LLVMTypeConverter(context, makeOptions(context, layout)) {
  mapAddressSpaces(*this, [](unsigned) -> unsigned { return 0; });
}

FailureOr<Value> disc_ral::createBuffer(func::FuncOp function,
                                        const LLVMTypeConverter &converter,
                                        Location loc, MemRefType type,
                                        CpuBufferKind kind,
                                        uint64_t alignment) {
  SmallVector<int64_t> strides;
  int64_t last;
  Type element = converter.convertType(type.getElementType());
  if (!element || !type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, last)) || last < 0 ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return emitError(loc) << "a kernel's own memory needs a static shape and "
                             "layout, but this is a "
                          << type;
  // A count that is too large meets the limit on a kernel's memory.
  uint64_t count = last + uint64_t{1};
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    count = llvm::SaturatingMultiplyAdd<uint64_t>(size - 1, stride, count);
  if (llvm::is_contained(type.getShape(), 0))
    count = 0;

  KernelBuilder b(loc, &function.front(), function.front().begin());
  Value memory = CpuBufferOp::create(b, b.getPointerType(), kind,
                                     std::min<uint64_t>(count, INT64_MAX),
                                     element, std::max<uint64_t>(alignment, 1));
  return b.bridge(
      MemRefDescriptor::fromStaticShape(b, loc, converter, type, memory), type);
}

bool disc_ral::isThreadOp(Operation *op) {
  // Only the form that disc-expand-ops leaves.
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return shuffle.getMode() == gpu::ShuffleMode::IDX &&
           shuffle.getValid().use_empty();
  return isa_and_present<LLVM::LLVMDialect, math::MathDialect>(
             op->getDialect()) ||
         isa<scf::IfOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
             gpu::BarrierOp, gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp,
             CpuBufferOp, CpuStopOp>(op);
}

LogicalResult disc_ral::restoreThreadOps(Operation *function) {
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (isa_and_present<arith::ArithDialect, ub::UBDialect>(op->getDialect()))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  MLIRContext *context = function->getContext();
  ThreadTypeConverter converter(context, llvm::DataLayout());
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  return convertWithoutFolds(ops, LLVMConversionTarget(*context),
                             std::move(patterns));
}
