//===- KernelHeap.cpp - Allocations in kernels that fail ------------------===//

#include "KernelHeap.h"
#include "TypeLayout.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

/// More than any heap has, and too few for their bytes to overflow.
static constexpr int64_t kMaxElements = int64_t{1} << 39;

static constexpr StringLiteral kFull =
    "cannot allocate a buffer: the device's heap is full";

static void assertAllocation(memref::AllocOp op,
                             const LLVMTypeConverter &converter) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value limit = arith::ConstantIndexOp::create(b, kMaxElements);
  // The count stops growing at the limit. Two factors above this pass it.
  Value root = arith::ConstantIndexOp::create(b, 1 << 20);
  Value count = arith::ConstantIndexOp::create(b, 1), signs = zero;
  for (auto [axis, known] : llvm::enumerate(op.getType().getShape())) {
    Value size =
        ShapedType::isDynamic(known)
            ? op.getDynamicSizes()[op.getType().getDynamicDimIndex(axis)]
            : arith::ConstantIndexOp::create(b, known);
    signs = b.createOrFold<arith::OrIOp>(signs, size);
    size = b.createOrFold<arith::MinUIOp>(size, limit);
    Value overflows = b.createOrFold<arith::CmpIOp>(
        Predicate::ugt, b.createOrFold<arith::MinUIOp>(count, size), root);
    count = b.createOrFold<arith::MinUIOp>(
        b.createOrFold<arith::SelectOp>(
            overflows, limit, b.createOrFold<arith::MulIOp>(count, size)),
        limit);
  }
  cf::AssertOp::create(
      b,
      arith::AndIOp::create(
          b, arith::CmpIOp::create(b, Predicate::sge, signs, zero),
          arith::CmpIOp::create(b, Predicate::ult, count, limit)),
      "cannot allocate a buffer whose size is negative or too large");

  // The bytes must fit the argument of malloc.
  const llvm::DataLayout &layout = converter.getDataLayout();
  if (Type element = converter.convertType(op.getType().getElementType())) {
    int64_t most =
        llvm::maxIntN(layout.getPointerSizeInBits()) /
        std::max<int64_t>(disc_ral::TypeLayout(layout).getSize(element), 1);
    if (most < kMaxElements)
      cf::AssertOp::create(
          b,
          arith::CmpIOp::create(b, Predicate::ule, count,
                                arith::ConstantIndexOp::create(b, most)),
          kFull);
  }

  // A null pointer stays null when it is aligned. It will do for no elements.
  b.setInsertionPointAfter(op);
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, op);
  cf::AssertOp::create(
      b,
      arith::OrIOp::create(
          b, arith::CmpIOp::create(b, Predicate::ne, address, zero),
          arith::CmpIOp::create(b, Predicate::eq, count, zero)),
      kFull);
}

void disc_ral::assertAllocations(Operation *root,
                                 const LLVMTypeConverter &converter) {
  root->walk([&](memref::AllocOp op) { assertAllocation(op, converter); });
}
