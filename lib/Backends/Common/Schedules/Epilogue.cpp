//===- Epilogue.cpp - What the kernels of products share ------------------===//

#include "Epilogue.h"

#include "Tensor/Constants.h"

using namespace mlir;
using namespace mlir::disc_ral;

Epilogue::Epilogue(KernelEmitter &e, Contraction &contraction)
    : c(contraction), emitter(e) {
  if (!c.bias.empty())
    bias = e.getBuffer(createVector(c.start->getElementType(), c.bias));
}

void Epilogue::store(Value sum, ArrayRef<Value> indices, Value column) {
  KernelEmitter &e = emitter;
  // The sum does not show in the indices, so nothing may move ahead of it.
  e.getScope().isPinned = true;
  Elements elements(e, *c.end);
  auto add = [&](Value term) {
    term = convert(e, term, sum.getType());
    sum = isa<FloatType>(sum.getType())
              ? Value(arith::AddFOp::create(e, sum, term))
              : arith::AddIOp::create(e, sum, term);
  };
  if (bias)
    add(e.load(bias, column));
  if (c.initial)
    add(elements.get(*c.initial, indices));
  elements.supply(*c.start, convert(e, sum, c.start->getElementType()));
  Values own =
      e.reshape(indices, e.graph[c.op.getResult(0)].shape, c.end->shape);
  e.store(elements.get(*c.end, own), e.getBuffer(*c.end),
          e.address(c.end->view, own));
}

Value disc_ral::packWeights(KernelEmitter &e, const Contraction &c,
                            int64_t width) {
  auto toStep = [](const Contraction::Loop &loop) {
    return Step{*loop.size.getConstant(), *loop.right.getConstant()};
  };
  return e.getBuffer(Packing{
      *c.right.offset.getConstant(), llvm::map_to_vector(c.outer, toStep),
      llvm::map_to_vector(c.sums, toStep), toStep(c.columns), width, c.scales}
                         .apply(c.right.base->constant));
}
