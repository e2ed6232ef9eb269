//===- Flatten.cpp - A kernel as one structured function ------------------===//

#include "KernelModule.h"
#include "Threads.h"
#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUFLATTENPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CPUFlattenPass
    : KernelPass<disc_ral::impl::CPUFlattenPassBase<CPUFlattenPass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Specialized;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

/// A function that takes the ids and then the operands. Null after an error.
static OwningOpRef<func::FuncOp>
copyKernel(gpu::GPUFuncOp kernel, const LLVMTypeConverter &converter) {
  IRRewriter rewriter(kernel.getContext());
  SmallVector<Type> types(kNumIds, rewriter.getI64Type());
  types[kLaunch] = rewriter.getType<LLVM::LLVMPointerType>();
  llvm::append_range(types, kernel.getArgumentTypes());
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      kernel.getLoc(), kernel.getName(), rewriter.getFunctionType(types, {}));
  Block *entry = function->addEntryBlock();

  Values arguments(entry->getArguments().drop_front(kNumIds));
  for (BlockArgument attribution :
       kernel.getArguments().drop_front(arguments.size())) {
    FailureOr<Value> buffer = createBuffer(
        *function, converter, kernel.getLoc(),
        cast<MemRefType>(attribution.getType()),
        attribution.getArgNumber() < kernel.getFirstPrivateAttributionIndex()
            ? CpuBufferKind::Workgroup
            : CpuBufferKind::Private);
    if (failed(buffer))
      return nullptr;
    arguments.push_back(*buffer);
  }

  IRMapping mapping;
  mapping.map(kernel.getArguments(), arguments);
  kernel.getBody().cloneInto(&function->getBody(), mapping);
  rewriter.mergeBlocks(mapping.lookup(&kernel.front()), entry);
  function->walk([&](gpu::ReturnOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(op);
  });
  return function;
}

LogicalResult CPUFlattenPass::runOnKernels(KernelModule &module,
                                           Machines machines) {
  ThreadTypeConverter converter(&getContext(), machines[0]->createDataLayout());
  // A recursive function is called lane by lane.
  CallGraph calls(module.symbols);
  auto shouldInline = [&](func::FuncOp f) { return !calls.isRecursive(f); };
  for (CpuKernelOp kernel : module.kernels) {
    auto original = module.getFunction<gpu::GPUFuncOp>(kernel);
    OwningOpRef<func::FuncOp> function = copyKernel(original, converter);
    if (!function || failed(liftToStructuredControlFlow(*function)) ||
        failed(inlineCalls(*function, module.symbols, shouldInline, "")))
      return failure();
    module.replaceFunction(original, function.release());
  }
  module.eraseUnusedSymbols();
  module.setForm(CpuKernelForm::Flat);
  return success();
}
