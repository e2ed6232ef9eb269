//===- Views.cpp - Views as arithmetic on sizes and strides ---------------===//
//
// Upstream's expansion crashes on an axis that splits into several of dynamic
// size, and takes the least stride of joined axes, also if it is negative.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace {
struct Layout {
  OpFoldResult offset;
  SmallVector<OpFoldResult> sizes, strides;
};

struct ViewExpander : ImplicitLocOpBuilder {
  explicit ViewExpander(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value get(OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), number);
  }
  OpFoldResult times(OpFoldResult a, OpFoldResult b) {
    Value lhs = get(a), rhs = get(b);
    return createOrFold<arith::MulIOp>(lhs, rhs);
  }

  Layout read(Value memref);
  Layout expand(memref::SubViewOp op, const Layout &source);
  Layout expand(memref::ExpandShapeOp op, const Layout &source);
  Layout expand(memref::CollapseShapeOp op, const Layout &source);
  Value create(MemRefType type, Value source, Layout layout);
};
} // namespace

Layout ViewExpander::read(Value memref) {
  if (auto view = memref.getDefiningOp<memref::ReinterpretCastOp>())
    return {view.getMixedOffsets()[0], view.getMixedSizes(),
            view.getMixedStrides()};
  auto parts = memref::ExtractStridedMetadataOp::create(*this, memref);
  return {parts.getConstifiedMixedOffset(), parts.getConstifiedMixedSizes(),
          parts.getConstifiedMixedStrides()};
}

Layout ViewExpander::expand(memref::SubViewOp op, const Layout &source) {
  Layout layout{source.offset, {}, {}};
  ArrayRef<int64_t> left = op.getType().getShape();
  for (auto [stride, start, size, step, written] :
       llvm::zip_equal(source.strides, op.getMixedOffsets(), op.getMixedSizes(),
                       op.getMixedStrides(), op.getStaticSizes())) {
    Value skipped = get(times(start, stride));
    layout.offset = createOrFold<arith::AddIOp>(get(layout.offset), skipped);
    // Which of several unit axes is dropped makes no difference.
    if (written == 1 && (left.empty() || left.front() != 1))
      continue;
    left = left.drop_front();
    layout.sizes.push_back(size);
    layout.strides.push_back(times(step, stride));
  }
  return layout;
}

Layout ViewExpander::expand(memref::ExpandShapeOp op, const Layout &source) {
  Layout layout{source.offset, op.getMixedOutputShape(), {}};
  layout.strides.assign(layout.sizes.size(), getIndexAttr(1));
  for (auto [group, stride] :
       llvm::zip_equal(op.getReassociationIndices(), source.strides)) {
    layout.strides[group.back()] = stride;
    for (int64_t axis = group.back(); axis > group.front(); --axis)
      layout.strides[axis - 1] =
          times(layout.strides[axis], layout.sizes[axis]);
  }
  return layout;
}

Layout ViewExpander::expand(memref::CollapseShapeOp op, const Layout &source) {
  Layout layout{source.offset, {}, {}};
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    OpFoldResult size = source.sizes[group.front()];
    Value stride = get(source.strides[group.front()]);
    for (int64_t axis : llvm::drop_begin(group)) {
      size = times(size, source.sizes[axis]);
      // The stride of a unit axis means nothing.
      Value one = get(getIndexAttr(1));
      Value isUnit = createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                 get(source.sizes[axis]), one);
      stride = createOrFold<arith::SelectOp>(isUnit, stride,
                                             get(source.strides[axis]));
    }
    layout.sizes.push_back(size);
    layout.strides.push_back(stride);
  }
  return layout;
}

/// The op must have a constant just where its type has one.
Value ViewExpander::create(MemRefType type, Value source, Layout layout) {
  auto fit = [&](OpFoldResult &number, int64_t inType) {
    number = ShapedType::isStatic(inType) ? OpFoldResult(getIndexAttr(inType))
                                          : get(number);
  };
  auto [strides, offset] = type.getStridesAndOffset();
  fit(layout.offset, offset);
  for (int64_t axis = 0; axis < type.getRank(); ++axis) {
    fit(layout.sizes[axis], type.getDimSize(axis));
    fit(layout.strides[axis], strides[axis]);
  }
  return memref::ReinterpretCastOp::create(*this, type, source, layout.offset,
                                           layout.sizes, layout.strides);
}

template <typename Op>
static void replaceView(Op op) {
  Value source = op.getViewSource();
  if (!cast<MemRefType>(source.getType()).isStrided() ||
      !op.getType().isStrided())
    return;
  ViewExpander b(op);
  op.getResult().replaceAllUsesWith(
      b.create(op.getType(), source, b.expand(op, b.read(source))));
  op.erase();
}

void disc_ral::expandView(Operation *op) {
  if (auto part = dyn_cast<memref::SubViewOp>(op))
    replaceView(part);
  else if (auto split = dyn_cast<memref::ExpandShapeOp>(op))
    replaceView(split);
  else if (auto joined = dyn_cast<memref::CollapseShapeOp>(op))
    replaceView(joined);
}
