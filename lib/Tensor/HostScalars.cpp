//===- HostScalars.cpp - Keeps f64 scalars out of kernels -----------------===//

#include "HostScalars.h"

using namespace mlir;

static bool isF64(Type type) { return type.isF64(); }

static bool isOutside(linalg::GenericOp op, Value value) {
  return !op.getRegion().isAncestor(value.getParentRegion());
}

/// The scalar that each element of `tensor` is, or null.
static Value findFiller(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || op->getNumResults() != 1 || op.getNumReductionLoops() != 0 ||
      !op.getIndexingMapsArray().back().isPermutation() ||
      !llvm::hasSingleElement(*op.getBody()))
    return nullptr;
  Value yielded = op.getBody()->back().getOperand(0);
  if (isOutside(op, yielded))
    return yielded;
  Value input = op.getMatchingOpOperand(cast<BlockArgument>(yielded))->get();
  return isa<ShapedType>(input.getType()) ? nullptr : input;
}

static LogicalResult readFillers(linalg::GenericOp op,
                                 PatternRewriter &rewriter) {
  bool hasChanged = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value element = op.getMatchingBlockArgument(input);
    if (!isF64(element.getType()) || element.use_empty())
      continue;
    if (Value filler = findFiller(input->get())) {
      rewriter.replaceAllUsesWith(element, filler);
      hasChanged = true;
    }
  }
  return success(hasChanged);
}

static LogicalResult hoistScalars(linalg::GenericOp op,
                                  PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  bool hasChanged = false;
  for (Operation &nested :
       llvm::make_early_inc_range(op.getBody()->without_terminator())) {
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            nested.getDialect()) ||
        (llvm::none_of(nested.getOperandTypes(), isF64) &&
         llvm::none_of(nested.getResultTypes(), isF64)) ||
        !llvm::all_of(nested.getOperands(),
                      [&](Value operand) { return isOutside(op, operand); }))
      continue;
    rewriter.moveOpBefore(&nested, op);
    hasChanged = true;
  }
  return success(hasChanged);
}

void disc_ral::populateHostScalarPatterns(RewritePatternSet &patterns) {
  patterns.add(readFillers);
  patterns.add(hoistScalars);
}
