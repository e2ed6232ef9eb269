//===- LowerThreads.cpp - A flat kernel in the LLVM dialect ---------------===//

#include "Backends/Common/KernelHeap.h"
#include "Conversion/CorePatterns.h"
#include "Conversion/Expand/Expand.h"
#include "KernelModule.h"
#include "ThreadLowering.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Rewrites.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPULOWERTHREADSPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CPULowerThreadsPass
    : KernelPass<disc_ral::impl::CPULowerThreadsPassBase<CPULowerThreadsPass>> {
  CpuKernelForm getInputForm(DeviceAttr device) const override {
    return isChecked(device) ? CpuKernelForm::Checked : CpuKernelForm::Flat;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

/// `kernels` are the names of the functions that may have `gpu` ops.
static LogicalResult convert(ModuleOp module, LLVMTypeConverter &converter,
                             const DenseSet<StringAttr> &kernels) {
  MLIRContext *context = module.getContext();
  SymbolTableCollection symbolTables;
  RewritePatternSet patterns(context);
  populateCorePatterns(converter, patterns, symbolTables);
  populateMatrixEmulation(converter, patterns);
  LLVMConversionTarget target(*context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  // Math is lowered once it is widened.
  target.addLegalDialect<math::MathDialect>();
  target.addLegalOp<gpu::BarrierOp, gpu::ShuffleOp, gpu::SubgroupReduceOp,
                    gpu::SubgroupBroadcastOp>();
  target.addLegalOp<ModuleOp, CpuKernelOp, CpuBufferOp, CpuStopOp>();
  if (failed(convertWithoutFolds(module.getOperation(), target,
                                 std::move(patterns))))
    return failure();

  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, module);
  return checkLowered(module, "the CPU", [&](Operation *op) {
    // What is not inlined runs as one thread's code.
    if (isa_and_present<gpu::GPUDialect>(op->getDialect())) {
      auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
      if (!function || !kernels.contains(function.getSymNameAttr()))
        return false;
    }
    return isThreadOp(op) ||
           isa<ModuleOp, CpuKernelOp, UnrealizedConversionCastOp>(op);
  });
}

/// Some of upstream's patterns declare functions in the nearest `module`, which
/// must not be the host's. So the code is converted in one of its own.
static LogicalResult convertApart(gpu::GPUModuleOp module,
                                  LLVMTypeConverter &converter,
                                  const DenseSet<StringAttr> &kernels) {
  OwningOpRef<ModuleOp> apart = ModuleOp::create(module.getLoc());
  apart->getBodyRegion().takeBody(module.getBodyRegion());
  LogicalResult result = convert(*apart, converter, kernels);
  module.getBodyRegion().takeBody(apart->getBodyRegion());
  return result;
}

LogicalResult CPULowerThreadsPass::runOnKernels(KernelModule &module,
                                                Machines machines) {
  ThreadTypeConverter converter(&getContext(), machines[0]->createDataLayout());
  DenseSet<StringAttr> kernels;
  for (CpuKernelOp kernel : module.kernels) {
    ThreadLowering lowering(kernel, module.symbols, converter);
    func::FuncOp function = lowering.function;
    kernels.insert(function.getSymNameAttr());
    function.walk([&](Operation *op) { lowering.replaceId(op); });
    function.walk(expandView);
    simplify(function);
    WalkResult memory = function.walk(
        [&](Operation *op) { return WalkResult(lowering.replaceMemory(op)); });
    if (memory.wasInterrupted())
      return failure();
  }
  module.eraseUnusedSymbols();
  for (auto global : module.op.getOps<memref::GlobalOp>())
    if (isWorkgroupMemory(global.getType()))
      return emitError(global.getLoc())
             << "on the CPU, a recursive function cannot name the workgroup "
                "global '"
             << global.getName() << "'; pass it as an argument";

  StringTable strings(module.symbols);
  for (CpuKernelOp kernel : module.kernels) {
    ThreadLowering lowering(kernel, module.symbols, converter);
    assertAllocations(lowering.function, converter);
    lowering.function.walk(
        [&](Operation *op) { lowering.replaceReport(op, strings); });
  }
  if (failed(liftToStructuredControlFlow(module.op)))
    return failure();
  for (auto callee : module.op.getOps<func::FuncOp>())
    if (!kernels.contains(callee.getSymNameAttr()))
      callee.walk(expandView);
  normalizeControlFlow(module.op);
  if (failed(convertApart(module.op, converter, kernels)))
    return failure();
  module.setForm(CpuKernelForm::Lowered);
  return success();
}
