//===- LowerStructuredOps.cpp - To loops and real numbers -----------------===//

#include "Conversion/Expand/StructuredOps.h"
#include "disc-ral/Tensor/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_LOWERSTRUCTUREDOPSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct LowerStructuredOpsPass
    : disc_ral::impl::LowerStructuredOpsPassBase<LowerStructuredOpsPass> {
  LogicalResult initialize(MLIRContext *context) override {
    lowering = std::make_shared<StructuredOpLowering>(context);
    return success();
  }
  void runOnOperation() override {
    if (failed(lowering->run(getOperation())))
      signalPassFailure();
  }

  std::shared_ptr<const StructuredOpLowering> lowering;
};
} // namespace
