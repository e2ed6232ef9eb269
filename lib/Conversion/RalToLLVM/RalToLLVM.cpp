//===- RalToLLVM.cpp - Lowers host code to LLVM ---------------------------===//

#include "../CorePatterns.h"
#include "Lowering.h"
#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_RALTOLLVMPASS
#include "disc-ral/Conversion/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// A conversion keeps the old IR until it ends, and costs a fixed time to set
/// up. Converting this many ops at once keeps both small.
static constexpr size_t kBatchSize = 128;

namespace {
struct RalToLLVMPass : disc_ral::impl::RalToLLVMPassBase<RalToLLVMPass> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(lower()))
      signalPassFailure();
  }
  LogicalResult lower();
};
} // namespace

static bool holdsKernels(Operation *op) {
  return isa<gpu::GPUModuleOp, gpu::BinaryOp>(op);
}

static LogicalResult convert(ModuleLowering &lowering) {
  MLIRContext *context = lowering.module.getContext();
  LowerToLLVMOptions options(context);
  options.dataLayout = lowering.layout;
  options.overrideIndexBitwidth(64);
  LLVMTypeConverter converter(context, options);
  Type pointer = LLVM::LLVMPointerType::get(context);
  converter.addConversion([=](ContextType) { return pointer; });
  converter.addConversion([=](gpu::AsyncTokenType) -> Type {
    return IntegerType::get(context, 64);
  });
  mapAddressSpaces(converter, [](unsigned) -> unsigned { return 0; });

  RewritePatternSet patterns(context);
  populateCorePatterns(converter, patterns, lowering.symbolTables);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  for (PopulateFn *populate :
       {populateDispatchPatterns, populateLaunchPatterns,
        populateMemoryPatterns, populatePrintPatterns, populateLibmPatterns})
    populate(converter, patterns, lowering);
  FrozenRewritePatternSet frozen(std::move(patterns));

  SmallVector<Operation *> ops;
  for (Operation &op : *lowering.module.getBody())
    if (!holdsKernels(&op))
      ops.push_back(&op);
  LLVMConversionTarget target(*context);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
    ArrayRef<Operation *> batch = rest.take_front(kBatchSize);
    rest = rest.drop_front(batch.size());
    if (failed(lowerToBranches(batch)) ||
        failed(applyPartialConversion(batch, target, frozen, config)))
      return failure();
  }
  return success();
}

LogicalResult RalToLLVMPass::lower() {
  ModuleOp module = getOperation();
  StringRef tripleName = LLVM::LLVMDialect::getTargetTripleAttrName();
  std::unique_ptr<llvm::TargetMachine> machine =
      HostTarget{triple, cpu, features}.createMachine(module.getLoc());
  if (!machine)
    return failure();
  llvm::DataLayout layout = machine->createDataLayout();

  ModuleLowering lowering(module, layout);
  lowering.barePointers = barePointers;
  if (failed(checkPreconditions(lowering)) ||
      failed(prepareFunctions(lowering)) || failed(convert(lowering)))
    return failure();

  for (Operation &op : *module.getBody()) {
    if (holdsKernels(&op))
      continue;
    if (failed(checkLowered(&op, "the host", [](Operation *nested) {
          return isa_and_present<LLVM::LLVMDialect>(nested->getDialect());
        })))
      return failure();
    auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
    if (!function || function.isExternal())
      continue;
    finishFunction(lowering, function);
    removeRedundantOps(function.getBody());
    // Otherwise the choice is left to whoever compiles the LLVM IR.
    if (!cpu.empty() || !features.empty())
      setTargetAttributes(function, *machine);
  }

  if (failed(emitDescriptor(lowering)) ||
      (standalone && failed(emitStandaloneEntries(lowering))))
    return failure();
  lowering.data.finish();
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (holdsKernels(&op))
      op.erase();

  Builder builder(module);
  module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  module->setAttr(tripleName,
                  builder.getStringAttr(machine->getTargetTriple().str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(layout.getStringRepresentation()));
  return success();
}
