//===- Fusion.cpp - A fusion, as its schedule sees it ---------------------===//

#include "Fusion.h"

#include "Tensor/Constants.h"
#include "disc-ral/Analysis/SizeRules.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Bounds the work on a body that was not made from polynomials.
static constexpr size_t kMaxTerms = 4096;

static bool isScalarOp(Operation *op) {
  return op->getNumRegions() == 0 && op->getNumResults() != 0 &&
         isMemoryEffectFree(op) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

static bool isSupported(Operation *op) {
  if (ElementsAttr elements; matchPattern(op, m_Constant(&elements)))
    return isa<RankedTensorType>(elements.getType()) && isReadable(elements);
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return dim.getSource().getType().hasRank() &&
           uint64_t(dim.getConstantIndex().value_or(-1)) <
               uint64_t(dim.getSource().getType().getRank());
  return isa<FusionYieldOp, ViewOp>(op) || isDecision(op) || isScalarOp(op) ||
         canFuse(op);
}

void Fusion::readOps() {
  Block &body = op.getBody().front();
  // In this order, the unknowns sort as they did outside.
  for (Value size : op.getSizes())
    sizes.get(size);
  for (auto [argument, operand] :
       llvm::zip_equal(body.getArguments(), op->getOperands()))
    argument.replaceAllUsesWith(operand);

  SizeRules rules(sizes);
  for (Operation &nested : llvm::make_early_inc_range(body)) {
    if (auto dim = dyn_cast<tensor::DimOp>(nested)) {
      ImplicitLocOpBuilder b(dim.getLoc(), op);
      Size size = sizes.getShape(dim.getSource())[*dim.getConstantIndex()];
      Value value = sizes.emit(b, size);
      sizes.set(value, size);
      dim.replaceAllUsesWith(value);
      continue;
    }
    if (!isScalarOp(&nested)) {
      rules.addShapes(&nested);
      continue;
    }
    nested.moveBefore(op);
    moved.push_back(&nested);
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(nested) ||
        !nested.getResult(0).getType().isIndex())
      continue;
    Size a = sizes.get(nested.getOperand(0));
    Size b = sizes.get(nested.getOperand(1));
    if (a.getTerms().size() * b.getTerms().size() <= kMaxTerms)
      sizes.set(nested.getResult(0), isa<arith::AddIOp>(nested)   ? a + b
                                     : isa<arith::SubIOp>(nested) ? a - b
                                                                  : a * b);
  }
}

void Fusion::readRoot() {
  auto yield = cast<FusionYieldOp>(graph->block.back());
  root = &(*graph)[yield.getTensor()];
  // A kernel computes its root, and only a copy writes the padding.
  if ((root->kind != Node::Map && root->kind != Node::Reduction) ||
      (yield.getMultiple() && !isa<RelayoutOp>(root->getOp())))
    root = &graph->insertCopy(yield.getTensorMutable(), 0);
  root->layOutAs(sizes, yield);
  root->isStored = true;
  root->hasRowReduction = op.getWholeRows();
}

LogicalResult Fusion::readProduct() {
  auto decisions = graph->block.getOps<ProductOp>();
  if (decisions.empty())
    return success();
  if (failed(readContraction(*graph, *decisions.begin(), contraction)))
    return failure();
  if (!contraction)
    return success();
  findEpilogue(*graph, *contraction);
  if (contraction->end != root ||
      llvm::any_of(contraction->buffered, [&](OpOperand *use) {
        return !(*graph)[use->get()].view.base->isStored;
      })) {
    warnOfPlainReduction(contraction->decision);
    contraction.reset();
  }
  return success();
}

LogicalResult Fusion::read(FusionOp fusion) {
  op = fusion;
  Block &body = op.getBody().front();
  for (Operation &nested : body)
    if (!isSupported(&nested))
      return emitError(nested.getLoc())
             << "'" << nested.getName() << "' cannot be part of a fusion";
  readOps();
  graph.emplace(body, sizes);
  readRoot();
  return readProduct();
}

void Fusion::erase() {
  op.erase();
  for (Operation *scalar : llvm::reverse(moved))
    if (scalar->use_empty())
      scalar->erase();
}
