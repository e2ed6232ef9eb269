//===- Flatten.cpp - A kernel as one structured LLVM function -------------===//

#include "Backends/Common/Expand/Expand.h"
#include "Backends/Common/KernelHeap.h"
#include "Checks.h"
#include "Conversion/CorePatterns.h"
#include "Flattener.h"
#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Rewrites.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace mlir::disc_ral;

static LowerToLLVMOptions getOptions(MLIRContext *context,
                                     const llvm::DataLayout &layout) {
  LowerToLLVMOptions options(context);
  options.dataLayout = layout;
  options.overrideIndexBitwidth(64);
  return options;
}

Flattener::Flattener(gpu::GPUFuncOp kernel, const SymbolTable &kernelSymbols,
                     const KernelOptions &options,
                     const llvm::DataLayout &layout)
    : kernel(kernel), kernelSymbols(kernelSymbols), options(options),
      b(kernel.getLoc(), kernel.getContext()),
      converter(b.getContext(), getOptions(b.getContext(), layout)),
      module(ModuleOp::create(kernel.getLoc())),
      symbols(symbolTables.getSymbolTable(*module)), strings(symbols) {
  mapAddressSpaces(converter, [](unsigned) -> unsigned { return 0; });
}

LogicalResult Flattener::copyKernel() {
  SmallVector<Type> types(kNumIds, b.getI64Type());
  types[kLaunch] = b.getPointerType();
  llvm::append_range(types, kernel.getArgumentTypes());
  function = func::FuncOp::create(kernel.getLoc(), kernel.getName(),
                                  b.getFunctionType(types, {}));
  symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());

  Values arguments(function.getArguments().drop_front(kNumIds));
  for (BlockArgument attribution :
       kernel.getArguments().drop_front(arguments.size())) {
    FailureOr<Value> buffer = createBuffer(
        kernel.getLoc(), cast<MemRefType>(attribution.getType()),
        attribution.getArgNumber() < kernel.getFirstPrivateAttributionIndex()
            ? Buffer::Workgroup
            : Buffer::Private);
    if (failed(buffer))
      return failure();
    arguments.push_back(*buffer);
  }

  IRMapping mapping;
  mapping.map(kernel.getArguments(), arguments);
  kernel.getBody().cloneInto(&function.getBody(), mapping);
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(mapping.lookup(&kernel.front()), &function.front());
  function.walk([&](gpu::ReturnOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(op);
  });
  return success();
}

/// Copies what the module still refers to once the kernel's calls are inlined.
void Flattener::copySymbols(bool onlyFunctions) {
  SmallVector<Operation *> pending{*module};
  while (!pending.empty()) {
    pending.pop_back_val()->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        Operation *original = kernelSymbols.lookup(name.getAttr());
        if (original && !symbols.lookup(name.getAttr()) &&
            (!onlyFunctions || isa<func::FuncOp>(original)))
          symbols.insert(pending.emplace_back(original->clone()));
      });
    });
  }
}

LogicalResult Flattener::convert() {
  MLIRContext *context = b.getContext();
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
  target.addLegalOp<ModuleOp>();
  if (failed(convertWithoutFolds(module->getOperation(), target,
                                 std::move(patterns))))
    return failure();

  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, *module);
  return checkLowered(*module, "the CPU", [&](Operation *op) {
    // What is not inlined runs as one thread's code.
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
        op->getParentOfType<LLVM::LLVMFuncOp>().getName() != kernel.getName())
      return false;
    // Only the form that disc-expand-ops leaves.
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      return shuffle.getMode() == gpu::ShuffleMode::IDX &&
             shuffle.getValid().use_empty();
    return isa_and_present<LLVM::LLVMDialect, math::MathDialect>(
               op->getDialect()) ||
           isa<ModuleOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
               scf::ConditionOp, gpu::BarrierOp, gpu::SubgroupReduceOp,
               gpu::SubgroupBroadcastOp, UnrealizedConversionCastOp>(op);
  });
}

OwningOpRef<ModuleOp> Flattener::run() {
  // A recursive function is called lane by lane.
  CallGraph calls(kernelSymbols);
  if (failed(copyKernel()) || failed(liftToStructuredControlFlow(function)) ||
      failed(inlineCalls(
          function, kernelSymbols,
          [&](func::FuncOp f) { return !calls.isRecursive(f); }, "")))
    return nullptr;
  if (options.checked) {
    copySymbols(/*onlyFunctions=*/true);
    if (failed(liftToStructuredControlFlow(*module)) ||
        failed(
            insertChecks(function, {converter, strings, options.bufferBytes})))
      return nullptr;
  }
  function.walk([&](Operation *op) { replaceId(op); });
  function.walk(expandView);
  simplify(function);
  if (function
          .walk([&](Operation *op) { return WalkResult(replaceMemory(op)); })
          .wasInterrupted())
    return nullptr;
  copySymbols(/*onlyFunctions=*/false);
  for (auto global : module->getOps<memref::GlobalOp>()) {
    if (!isWorkgroupMemory(global.getType()))
      continue;
    emitError(global.getLoc())
        << "on the CPU, a recursive function cannot name the workgroup global '"
        << global.getName() << "'; pass it as an argument";
    return nullptr;
  }
  assertAllocations(function, converter);
  function.walk([&](Operation *op) { replaceReport(op); });
  if (failed(liftToStructuredControlFlow(*module)))
    return nullptr;
  for (auto callee : module->getOps<func::FuncOp>())
    if (callee != function)
      callee.walk(expandView);
  normalizeControlFlow(*module);
  if (failed(convert()))
    return nullptr;
  return std::move(module);
}

OwningOpRef<ModuleOp> disc_ral::flatten(gpu::GPUFuncOp kernel,
                                        const SymbolTable &symbols,
                                        const KernelOptions &options,
                                        const llvm::DataLayout &layout) {
  return Flattener(kernel, symbols, options, layout).run();
}
