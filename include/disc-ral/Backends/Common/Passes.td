//===- Passes.td - Passes that all back ends use --------------------------===//

#ifndef DISC_RAL_BACKENDS_COMMON_PASSES_TD
#define DISC_RAL_BACKENDS_COMMON_PASSES_TD

include "disc-ral/Support/PassBase.td"

def ExpandOpsPass : Pass<"disc-expand-ops"> {
  let summary = "Expands ops that have no direct lowering to LLVM";
  let description = [{
    Reduces `vector` ops to one-dimensional ones, and expands the `arith`,
    `math` and `memref` ops that no target has. In kernels, it also expands
    `gpu.all_reduce`, copies and derived ids, and turns every shuffle into the
    `idx` form, so that both devices share one definition of each.
  }];
  let dependentDialects = CoreDialects # ["::mlir::affine::AffineDialect"];
}

#endif // DISC_RAL_BACKENDS_COMMON_PASSES_TD
