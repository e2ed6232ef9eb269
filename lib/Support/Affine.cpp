//===- Affine.cpp - Lowers affine ops, for every value of an index --------===//

#include "disc-ral/Support/Rewrites.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// Upstream negates the dividend of a `ceildiv`, and what is subtracted, as if
/// the least index had a negative.
static void allowLeastIndex(Operation *op) {
  if (auto product = dyn_cast<arith::MulIOp>(op)) {
    if (getConstantIntValue(product.getRhs()).value_or(0) < 0)
      product.setOverflowFlags(arith::IntegerOverflowFlags::none);
    return;
  }
  auto choice = op->getOperand(0).getDefiningOp<arith::SelectOp>();
  auto negated =
      choice ? choice.getTrueValue().getDefiningOp<arith::SubIOp>() : nullptr;
  if (negated && matchPattern(negated.getLhs(), m_Zero()))
    IRRewriter(op).replaceOpWithNewOp<arith::DivUIOp>(op, op->getOperand(0),
                                                      op->getOperand(1));
}

LogicalResult disc_ral::lowerAffine(Operation *root) {
  auto mayNegate = llvm::IsaPred<arith::DivSIOp, arith::MulIOp>;
  DenseSet<Operation *> written;
  bool hasAffine = false;
  root->walk([&](Operation *op) {
    hasAffine |= op->getName().getDialectNamespace() == "affine";
    if (mayNegate(op))
      written.insert(op);
  });
  if (!hasAffine)
    return success();

  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.addLegalDialect<arith::ArithDialect, memref::MemRefDialect,
                         scf::SCFDialect, vector::VectorDialect>();
  if (failed(convertWithoutFolds(root, target, std::move(patterns))))
    return failure();
  root->walk([&](Operation *op) {
    if (mayNegate(op) && !written.contains(op))
      allowLeastIndex(op);
  });
  return success();
}
