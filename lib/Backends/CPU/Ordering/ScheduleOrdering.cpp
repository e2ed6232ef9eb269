//===- ScheduleOrdering.cpp - Scans, sorts and scatters -------------------===//

#include "Argsort.h"
#include "disc-ral/Backends/CPU/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUSCHEDULEORDERINGPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

namespace {
struct CPUScheduleOrderingPass
    : disc_ral::impl::CPUScheduleOrderingPassBase<CPUScheduleOrderingPass> {
  void runOnOperation() override;
};
} // namespace

static void emitScan(Routine &r, const Scan &op) {
  const Lines &lines = op.lines;
  // Rounding errors would pile up along a line, and f64 costs a CPU little.
  Type element = getElementType(op.source);
  Type wide = isa<FloatType>(element) ? r.getF64Type() : element;
  auto scanLine = [&](Expr start) {
    r.loop(r.index(0), lines.length, 1, getNeutral(r, op.combiner, wide),
           [&](Expr position, Exprs before) {
             Expr at = start + position * lines.inner;
             Expr next =
                 combine(op.combiner, before[0], op.source[at].to(wide));
             op.result.set(at, next.to(element));
             return Exprs{next};
           });
  };
  // A kernel would spread the rows over its lanes, which would have to gather.
  auto scanRows = [&] {
    r.loop(r.index(0), lines.outer,
           [&](Expr row) { scanLine(row * lines.length); });
  };
  // The lanes of a warp take adjacent columns.
  auto scanColumns = [&] {
    Expr warps = ceilDiv(lines.inner, Routine::kWarpSize);
    r.launch("columns", lines.outer * warps, Routine::kWarpSize,
             [&](Expr warp, Expr lane) {
               Expr column = warp % warps * Routine::kWarpSize + lane;
               r.when(column < lines.inner, [&] {
                 scanLine(warp / warps * lines.length * lines.inner + column);
               });
             });
  };
  r.when(lines.inner == 1, scanRows, scanColumns);
}

static void emitScatter(Routine &r, const Scatter &op) {
  const Lines &from = op.updateLines, &to = op.resultLines;
  Expr zero = r.index(0);
  r.loop(zero, from.outer, [&](Expr outer) {
    r.loop(zero, from.length, [&](Expr number) {
      Expr slice = op.indices[number].toIndex();
      r.require(isBelow(slice, to.length), kBadIndex);
      r.loop(zero, from.inner, [&](Expr inner) {
        Expr at = (outer * to.length + slice) * to.inner + inner;
        Expr update =
            op.updates[(outer * from.length + number) * from.inner + inner];
        op.result.set(at, op.combiner
                              ? combine(*op.combiner, op.result[at], update)
                              : update);
      });
    });
  });
}

static void emitExpect(Routine &r, ExpectOp op) {
  r.require(r.make<tensor::ExtractOp>(op.getCondition(), ValueRange()),
            op.getMessage());
}

void CPUScheduleOrderingPass::runOnOperation() {
  if (!scheduleOps(getOperation(), getCpuBackend(),
                   {emitScan, emitCpuArgsort, emitScatter, emitExpect}))
    markAllAnalysesPreserved();
}
