//===- TileKernel.cpp - Matmuls and convolutions as kernels ---------------===//
//
// A convolution is a matmul whose rows are the pixels.
//
//===----------------------------------------------------------------------===//

#include "Products.h"
#include "Tensor/Constants.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

Epilogue::Epilogue(KernelEmitter &e, Contraction &contraction)
    : e(e), c(contraction) {
  if (!c.bias.empty())
    bias = e.getBuffer(createVector(c.start->getElementType(), c.bias));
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

void Epilogue::prefetch(ArrayRef<Value> indices) {
  Value position = e.address(
      c.end->view,
      e.reshape(indices, e.graph[c.op.getResult(0)].shape, c.end->shape));
  e.prefetch(e.getBuffer(*c.end), position, /*isWrite=*/true);
  for (Node *addend : addends)
    e.prefetch(e.getBuffer(*addend), position);
}

void Epilogue::store(Value sum, ArrayRef<Value> indices, Value column) {
  // The sum does not show in the indices, so nothing may move ahead of it.
  e.getScope().isPinned = true;
  Elements elements(e, *c.end);
  if (bias)
    sum =
        arith::AddFOp::create(e, sum, memref::LoadOp::create(e, bias, column));
  if (c.initial)
    sum = arith::AddFOp::create(e, sum, elements.get(*c.initial, indices));
  elements.supply(*c.start, sum);
  Values own =
      e.reshape(indices, e.graph[c.op.getResult(0)].shape, c.end->shape);
  memref::StoreOp::create(e, elements.get(*c.end, own), e.getBuffer(*c.end),
                          e.address(c.end->view, own));
}

StringRef disc_ral::emitTileKernel(KernelEmitter &e, TileStyle style) {
  Contraction &c = *e.fusion.contraction;
  Product p;
  p.outer = c.outer;
  p.rows = c.rows;
  p.sums = c.sums;
  p.columns = c.columns.size;
  p.tile = c.tile;
  p.style = style;
  p.left = e.getBuffer(*c.left.base);
  p.leftOffset = c.left.offset;
  if (c.hasConstantWeights()) {
    auto toStep = [](const Loop &loop) {
      return Step{*loop.size.getConstant(), *loop.right.getConstant()};
    };
    p.right = e.getBuffer(Packing{
        *c.right.offset.getConstant(), llvm::map_to_vector(c.outer, toStep),
        llvm::map_to_vector(c.sums, toStep), toStep(c.columns),
        c.tile.getWidth(), c.scales}
                              .apply(c.right.base->constant));
    p.setPacked(e.graph.sizes);
  } else {
    p.right = e.getBuffer(*c.right.base);
    p.rightOffset = c.right.offset;
    p.panelStride = c.tile.getWidth();
  }

  auto locate = [&](ArrayRef<Value> outer, ArrayRef<Value> rows, Value column) {
    Values loops(c.op.getNumLoops(), e.index(0)), indices;
    for (auto [loop, index] : llvm::zip_equal(c.outer, outer))
      loops[loop.position] = index;
    for (auto [loop, index] : llvm::zip_equal(c.rows, rows))
      loops[loop.position] = index;
    loops[c.columns.position] = column;
    for (AffineExpr index : c.op.getIndexingMapsArray().back().getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      indices.push_back(loop ? loops[loop.getPosition()] : e.index(0));
    }
    return indices;
  };
  Epilogue epilogue(e, c);
  p.finish = [&](Value sum, auto outer, auto rows, Value column) {
    epilogue.store(sum, locate(outer, rows, column), column);
  };
  p.prefetch = [&](auto outer, auto rows, Value column) {
    epilogue.prefetch(locate(outer, rows, column));
  };
  p.launch(e);
  return findChannelLoop(c.op) ? "conv" : "matmul";
}
