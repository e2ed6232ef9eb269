//===- TensorPass.h - What the passes on tensors share --------------------===//

#ifndef DISC_RAL_LIB_TENSOR_TENSORPASS_H
#define DISC_RAL_LIB_TENSOR_TENSORPASS_H

#include "Dialects.h"
#include "disc-ral/Analysis/SizeRules.h"
#include "disc-ral/Support/Structure.h"
#include "disc-ral/Tensor/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::disc_ral {

/// A pass that changes each function with tensors on its own. It runs on the
/// module, so that one without tensors is not even verified again.
template <typename Base>
struct TensorPass : Base {
  using Base::Base;

  virtual LogicalResult runOnFunction(func::FuncOp function) = 0;

  void runOnOperation() final {
    ModuleOp module = this->getOperation();
    bool isUnchanged = true;
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function.isExternal() || !hasTensors(function))
        continue;
      isUnchanged = false;
      if (failed(runOnFunction(function)))
        return this->signalPassFailure();
    }
    if (isUnchanged)
      this->markAllAnalysesPreserved();
  }
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_TENSORPASS_H
