//===- LinalgToRal.cpp - The pass that lowers tensors ---------------------===//

#include "Constants.h"
#include "Lowering.h"
#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/Structure.h"
#include "disc-ral/Tensor/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_LINALGTORALPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct LinalgToRalPass : disc_ral::impl::LinalgToRalPassBase<LinalgToRalPass> {
  using Base::Base;
  void runOnOperation() override;
  LogicalResult lower(SmallVector<func::FuncOp> functions);
};
} // namespace

static bool hasTensorType(func::FuncOp function) {
  return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(function.getResultTypes(), llvm::IsaPred<TensorType>);
}

/// A resource that was elided, or cut short, would be read past its end.
static LogicalResult checkResources(func::FuncOp function) {
  WalkResult result = function.walk([](Operation *op) {
    DenseResourceElementsAttr resource;
    if (!op->hasTrait<OpTrait::ConstantLike>() ||
        !matchPattern(op, m_Constant(&resource)) ||
        !resource.getElementType().isIntOrIndexOrFloat() ||
        isReadable(resource))
      return WalkResult::advance();
    emitError(op->getLoc())
        << "the resource '" << resource.getRawHandle().getKey() << "' has "
        << resource.getData().size() << " bytes, which is not the size of "
        << resource.getType();
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

LogicalResult LinalgToRalPass::lower(SmallVector<func::FuncOp> functions) {
  ModuleOp module = getOperation();
  FailureOr<Target> target =
      Target::find(module.getLoc(),
                   {llvm::to_vector(devices), llvm::to_vector(vendorLibraries),
                    triple, cpu, features});
  if (failed(target))
    return failure();

  // Fusion and folding stop at a call.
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
      return failure();
  llvm::erase_if(functions, [&](func::FuncOp function) {
    if (function.isPublic() || !inlined.contains(function) ||
        !SymbolTable::symbolKnownUseEmpty(function, module))
      return function.isExternal();
    symbols.erase(function);
    return true;
  });

  auto run = [&](OpPassManager &pm, Operation *op) {
    return runPipeline(pm, op);
  };
  Lowering lowering(module, *target);
  for (func::FuncOp function : functions) {
    keepOwnAllocations(function);
    if (failed(checkResources(function)) || failed(normalize(function, run)))
      return failure();
    lowering.lower(function);
  }
  return bufferize(module, functions, run);
}

void LinalgToRalPass::runOnOperation() {
  auto functions =
      llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(), hasTensors);
  if (functions.empty())
    return markAllAnalysesPreserved();
  if (failed(lower(functions)))
    signalPassFailure();
}
