//===- PrepareKernels.cpp - Names and parameters that PTX can have --------===//

#include "Modules.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDAPREPAREKERNELSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CUDAPrepareKernelsPass
    : disc_ral::impl::CUDAPrepareKernelsPassBase<CUDAPrepareKernelsPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

/// Gives each launched kernel a record, and a name that PTX can have. Erases
/// the other kernels.
static LogicalResult describeKernels(const CudaModule &kernels) {
  gpu::GPUModuleOp module = kernels.module;
  SymbolTable symbols(module);
  DenseMap<StringAttr, SymbolRefAttr> references;
  for (KernelOp record : kernels.records)
    references[record.getKernel().getLeafReference()] = record.getKernel();
  for (gpu::LaunchFuncOp launch : kernels.launches) {
    StringAttr name = launch.getKernelName();
    SymbolRefAttr &reference = references[name];
    if (!reference) {
      auto kernel = symbols.lookup<FunctionOpInterface>(name);
      if (!kernel || kernel.isExternal())
        return emitError(kernel ? kernel.getLoc() : launch.getLoc())
               << "the kernel '" << name.getValue()
               << "' has no body, and its module has no '" << kBlobAttr << "'";
      std::string identifier = toIdentifier(name);
      if ((identifier != name.getValue() || identifier == "_") &&
          failed(symbols.rename(
              kernel, getUnusedName(symbols, "kernel_" + identifier))))
        return failure();
      reference = SymbolRefAttr::get(module.getSymNameAttr(),
                                     FlatSymbolRefAttr::get(kernel));
      auto b = OpBuilder::atBlockEnd(module->getBlock());
      KernelOp::create(b, kernel.getLoc(), reference,
                       getSourceName(module, name));
    }
    launch.setKernelAttr(reference);
  }

  DenseSet<StringAttr> described;
  for (SymbolRefAttr reference : llvm::make_second_range(references))
    described.insert(reference.getLeafReference());
  for (auto kernel :
       llvm::make_early_inc_range(module.getOps<gpu::GPUFuncOp>()))
    if (kernel.isKernel() && !described.contains(kernel.getNameAttr()))
      kernel.erase();
  return success();
}

static Type getPassedType(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto vector = dyn_cast<VectorType>(type);
  if (!element.isSignlessInteger() || (!vector && type != element) ||
      type.isInteger(1))
    return type;
  element = IntegerType::get(
      type.getContext(),
      llvm::PowerOf2Ceil(std::max(element.getIntOrFloatBitWidth(), 8u)));
  return vector ? vector.clone(element) : element;
}

/// Passes integers of odd widths as the next that PTX has, in vectors too.
static void widenParameters(gpu::GPUModuleOp module,
                            ArrayRef<gpu::LaunchFuncOp> launches) {
  SymbolTable symbols(module);
  for (gpu::LaunchFuncOp launch : launches) {
    auto kernel = symbols.lookup<gpu::GPUFuncOp>(launch.getKernelName());
    if (!kernel)
      continue;
    for (auto [operand, argument] :
         llvm::zip(launch.getKernelOperandsMutable(), kernel.getArguments())) {
      Type own = operand.get().getType(), passed = getPassedType(own);
      if (passed == own)
        continue;
      ImplicitLocOpBuilder b(launch.getLoc(), launch);
      operand.set(arith::ExtUIOp::create(b, passed, operand.get()));
      if (argument.getType() == passed)
        continue;
      argument.setType(passed);
      b.setInsertionPointToStart(&kernel.front());
      auto narrow = arith::TruncIOp::create(b, own, argument);
      argument.replaceAllUsesExcept(narrow, narrow);
    }
    kernel.setType(FunctionType::get(
        module.getContext(), launch.getKernelOperands().getTypes(), {}));
  }
}

/// Whether each buffer of `launch` is another one, as a schedule's are.
static bool hasDisjointBuffers(gpu::LaunchFuncOp launch) {
  auto host = launch->getParentOfType<func::FuncOp>();
  DenseSet<Value> seen;
  return host && host->hasAttr(kScheduledAttr) &&
         llvm::all_of(launch.getKernelOperands(), [&](Value operand) {
           auto argument = dyn_cast<BlockArgument>(operand);
           return !isa<BaseMemRefType>(operand.getType()) ||
                  (seen.insert(operand).second &&
                   (argument ? argument.getOwner() == &host.front()
                             : isa<AllocOp, memref::AllocOp>(
                                   operand.getDefiningOp())));
         });
}

static void markDisjointBuffers(const CudaModule &kernels) {
  DenseMap<StringAttr, bool> holds;
  for (gpu::LaunchFuncOp launch : kernels.launches)
    holds.try_emplace(launch.getKernelName(), true).first->second &=
        hasDisjointBuffers(launch);
  for (auto kernel : gpu::GPUModuleOp(kernels.module).getOps<gpu::GPUFuncOp>())
    if (holds.lookup(kernel.getNameAttr()))
      kernel->setAttr(kScheduledAttr, UnitAttr::get(kernel.getContext()));
}

void CUDAPrepareKernelsPass::runOnOperation() {
  ModuleOp host = getOperation();
  if (required && llvm::none_of(host.getOps(),
                                [](Operation &op) { return isForCuda(&op); })) {
    emitError(host.getLoc(), "a CUDA architecture or toolkit is given, "
                             "but cuda is not among the devices");
    return signalPassFailure();
  }
  SmallVector<CudaModule> all = findKernelModules(host);
  if (all.empty())
    return markAllAnalysesPreserved();
  for (const CudaModule &kernels : all) {
    if (failed(describeKernels(kernels)))
      return signalPassFailure();
    widenParameters(kernels.module, kernels.launches);
    markDisjointBuffers(kernels);
  }
}
