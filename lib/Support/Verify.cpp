//===- Verify.cpp - Verifies a module in linear time ----------------------===//

#include "disc-ral/Support/Verify.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

static LogicalResult verifyLaunch(gpu::LaunchFuncOp launch, ModuleOp module,
                                  SymbolTableCollection &symbols) {
  if (isa_and_present<gpu::BinaryOp>(
          symbols.lookupSymbolIn(module, launch.getKernelModuleName())))
    return success();
  auto kernel =
      symbols.lookupSymbolIn<FunctionOpInterface>(module, launch.getKernel());
  if (!kernel || !kernel->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
    return launch.emitOpError()
           << "names " << launch.getKernel() << ", which is not a kernel";
  // One that is lowered already has other types.
  if (isa<gpu::GPUFuncOp>(*kernel) &&
      !llvm::equal(kernel.getArgumentTypes(),
                   launch.getKernelOperands().getTypes()))
    return launch.emitOpError() << "has operands that do not fit its kernel's "
                                << kernel.getFunctionType();
  return success();
}

LogicalResult disc_ral::verifyInLinearTime(ModuleOp module) {
  // Upstream's check of launches hangs on an attribute of the module itself.
  for (Operation &op : *module.getBody())
    if (failed(verify(&op)))
      return failure();
  if (failed(detail::verifySymbolTable(module)))
    return failure();
  SymbolTableCollection symbols;
  WalkResult result = module.walk([&](gpu::LaunchFuncOp launch) {
    return WalkResult(
        verifyLaunch(launch, launch->getParentOfType<ModuleOp>(), symbols));
  });
  return failure(result.wasInterrupted());
}
