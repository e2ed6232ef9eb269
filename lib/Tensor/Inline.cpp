//===- Inline.cpp - Inlines the functions on tensors ----------------------===//

#include "TensorPass.h"
#include "disc-ral/Analysis/CallGraph.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORINLINEPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct TensorInlinePass
    : disc_ral::impl::TensorInlinePassBase<TensorInlinePass> {
  void runOnOperation() override;
};
} // namespace

static bool hasTensorType(func::FuncOp function) {
  return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(function.getResultTypes(), llvm::IsaPred<TensorType>);
}

void TensorInlinePass::runOnOperation() {
  ModuleOp module = getOperation();
  auto functions =
      llvm::filter_to_vector(module.getOps<func::FuncOp>(), hasTensors);
  if (functions.empty())
    return markAllAnalysesPreserved();

  SymbolTable symbols(module);
  CallGraph calls(symbols);
  DenseSet<Operation *> inlined;
  for (func::FuncOp function : functions)
    if (!function.isExternal() && hasTensorType(function) &&
        !calls.isRecursive(function))
      inlined.insert(function);
  for (func::FuncOp function : functions)
    if (failed(inlineCalls(
            function, symbols,
            [&](func::FuncOp callee) { return inlined.contains(callee); }, "")))
      return signalPassFailure();
  for (func::FuncOp function : functions)
    if (!function.isPublic() && inlined.contains(function) &&
        SymbolTable::symbolKnownUseEmpty(function, module))
      symbols.erase(function);
}
