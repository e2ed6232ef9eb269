//===- ScheduleOrdering.cpp - Scans, sorts and scatters -------------------===//

#include "Kernels.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDASCHEDULEORDERINGPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

namespace {
struct CUDAScheduleOrderingPass
    : disc_ral::impl::CUDAScheduleOrderingPassBase<CUDAScheduleOrderingPass> {
  void runOnOperation() override;
};
} // namespace

static void emitExpect(Routine &r, ExpectOp op) {
  Value buffer = bufferization::ToBufferOp::create(
      r, MemRefType::get({}, r.getI1Type()), op.getCondition(),
      /*read_only=*/true);
  r.launch("test", r.index(1), 1, [&](Expr, Expr) {
    r.require(r.make<memref::LoadOp>(buffer, ValueRange()), op.getMessage());
  });
}

void CUDAScheduleOrderingPass::runOnOperation() {
  if (!scheduleOps(
          getOperation(), getCudaBackend(),
          {emitCudaScan, emitCudaArgsort, emitCudaScatter, emitExpect}))
    markAllAnalysesPreserved();
}
