//===- TileKernel.cpp - Matmuls and convolutions as kernels ---------------===//
//
// A convolution is a matmul whose rows are the pixels.
//
//===----------------------------------------------------------------------===//

#include "Products.h"

using namespace mlir;
using namespace mlir::disc_ral;

PrefetchingEpilogue::PrefetchingEpilogue(TaskEmitter &e,
                                         Contraction &contraction)
    : Epilogue(e, contraction), e(e) {
  SmallVector<Node *> open{c.end};
  llvm::SmallPtrSet<Node *, 8> seen;
  if (c.initial)
    open.push_back(c.initial);
  while (!open.empty()) {
    Node *node = open.pop_back_val(), *base = node->view.base;
    if (!seen.insert(node).second || node == c.start)
      continue;
    if (node == c.end || node->isInEpilogue) {
      for (Value operand : node->getOp()->getOperands())
        if (isa<RankedTensorType>(operand.getType()))
          open.push_back(&e.graph[operand]);
    } else if (base->isStored && !base->constant &&
               base->capacity == c.end->capacity &&
               !isa_and_present<tensor::EmptyOp>(base->getOp())) {
      addends.insert(base);
    }
  }
}

void PrefetchingEpilogue::prefetch(ArrayRef<Value> indices) {
  Value position = e.address(
      c.end->view,
      e.reshape(indices, e.graph[c.op.getResult(0)].shape, c.end->shape));
  e.prefetch(e.getBuffer(*c.end), position, /*isWrite=*/true);
  for (Node *addend : addends)
    e.prefetch(e.getBuffer(*addend), position);
}

StringRef disc_ral::emitTileKernel(TaskEmitter &e) {
  Contraction &c = *e.fusion.contraction;
  Product p;
  p.outer = c.outer;
  p.rows = c.rows;
  p.sums = c.sums;
  p.columns = c.columns.size;
  p.tile = c.tile;
  p.type = getSumType(getElementTypeOrSelf(c.op.getResult(0)));
  p.isLeftUnsigned = c.isUnsigned(c.leftOperand);
  p.isRightUnsigned = c.isUnsigned(c.rightOperand);
  p.left = e.getBuffer(*c.left.base);
  p.leftOffset = c.left.offset;
  if (c.hasConstantWeights()) {
    p.right = packWeights(e, c, c.tile.getWidth());
    p.setPacked(e.graph.sizes);
  } else {
    p.right = e.getBuffer(*c.right.base);
    p.rightOffset = c.right.offset;
    p.panelStride = c.columns.right * c.tile.getWidth();
    if (c.copiesPanels)
      p.copiedStride = c.columns.right;
  }

  auto locate = [&](ArrayRef<Value> outer, ArrayRef<Value> rows, Value column) {
    Values loops(c.op.getNumLoops(), e.index(0));
    for (auto [loop, index] : llvm::zip_equal(c.outer, outer))
      loops[loop.position] = index;
    for (auto [loop, index] : llvm::zip_equal(c.rows, rows))
      loops[loop.position] = index;
    loops[c.columns.position] = column;
    return Elements(e, *c.end).getIndices(*c.op.getDpsInitOperand(0), loops);
  };
  PrefetchingEpilogue epilogue(e, c);
  p.finish = [&](Value sum, auto outer, auto rows, Value column) {
    epilogue.store(sum, locate(outer, rows, column), column);
  };
  p.prefetch = [&](auto outer, auto rows, Value column) {
    epilogue.prefetch(locate(outer, rows, column));
  };
  p.launch(e);
  return findChannelLoop(c.op) ? "conv" : "matmul";
}
