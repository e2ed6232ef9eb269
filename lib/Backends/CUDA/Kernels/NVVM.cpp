//===- NVVM.cpp - Lowers kernels to the NVVM dialect ----------------------===//

#include "Backends/CUDA/Chips.h"
#include "Conversion/CorePatterns.h"
#include "Conversion/Expand/Expand.h"
#include "Conversion/Legalize/Intrinsics.h"
#include "Kernels.h"
#include "Modules.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Conversion/ArithCommon/AttrToLLVMConverter.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/IR/Verifier.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALOWERTONVVMPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// Upstream gives the dynamic shared memory a size of zero.
static void sizeDynamicSharedMemory(gpu::DynamicSharedMemoryOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  b.setInsertionPointAfter(op);
  OpFoldResult size =
      arith::IndexCastUIOp::create(
          b, b.getIndexType(), NVVM::DynamicSmemSize::create(b, b.getI32Type()))
          .getResult();
  OpFoldResult stride = b.getIndexAttr(1);
  auto sized = memref::ReinterpretCastOp::create(
      b, op.getType(), op, b.getIndexAttr(0), ArrayRef(size), ArrayRef(stride));
  op.getResult().replaceAllUsesExcept(sized, sized);
}

/// An empty array in workgroup memory is the dynamic shared memory, but only if
/// it is external. Upstream makes it a static variable of one byte.
static void exposeDynamicSharedMemory(gpu::GPUModuleOp module) {
  SmallVector<LLVM::GlobalOp> names;
  uint64_t alignment = 16;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
    if (global.getAddrSpace() != kWorkgroupSpace || !array ||
        array.getNumElements() != 0)
      continue;
    global.setLinkage(LLVM::Linkage::External);
    global.removeValueAttr();
    global.getInitializerRegion().dropAllReferences();
    global.getInitializerRegion().getBlocks().clear();
    alignment = std::max(alignment, global.getAlignment().value_or(0));
    names.push_back(global);
  }
  for (LLVM::GlobalOp name : names)
    name.setAlignment(alignment);
}

/// Upstream makes an entry of the PTX only of a `gpu.func`.
static void exposeKernels(gpu::GPUModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!gpu::GPUDialect::isKernel(function) || function.isExternal())
      continue;
    function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                      UnitAttr::get(module.getContext()));
    function.setLinkage(LLVM::Linkage::External);
  }
}

/// LLVM then moves loads past stores, and reads through the read-only cache.
static void markDisjointPointers(LLVM::LLVMFuncOp kernel) {
  if (!kernel->hasAttr(kScheduledAttr))
    return;
  // A memref has two pointers, but only the second is ever followed.
  for (BlockArgument argument : kernel.getArguments())
    if (isa<LLVM::LLVMPointerType>(argument.getType()))
      kernel.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getNoAliasAttrName(),
                        UnitAttr::get(kernel.getContext()));
}

/// Outlining records constant sizes, also those that the runtime will skip or
/// refuse. They would make invalid ranges.
static void dropImpossibleSizes(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
    for (StringAttr name :
         {kernel.getKnownBlockSizeAttrName(), kernel.getKnownGridSizeAttrName(),
          kernel.getKnownClusterSizeAttrName()}) {
      auto sizes = kernel->getAttrOfType<DenseI32ArrayAttr>(name);
      if (sizes && *llvm::min_element(sizes.asArrayRef()) <= 0)
        kernel->removeAttr(name);
    }
  }
}

template <typename From, typename To>
using IntrinsicLowering =
    VectorConvertToLLVMPattern<From, To, arith::AttrConvertFastMathToLLVM>;

std::unique_ptr<LLVMTypeConverter>
disc_ral::createNVVMTypeConverter(MLIRContext *context) {
  LowerToLLVMOptions options(context);
  options.dataLayout = getCudaDataLayout();
  options.overrideIndexBitwidth(64);
  auto converter = std::make_unique<LLVMTypeConverter>(context, options);
  configureGpuToNVVMTypeConverter(*converter);
  addNVGPUTypeConversions(*converter);
  mapAddressSpaces(*converter, [](unsigned space) -> unsigned {
    return space == kPrivateSpace ? kGenericSpace : space;
  });
  return converter;
}

/// The pass that should have lowered `op`, which upstream's patterns would get
/// wrong, or the empty string.
static StringRef getEarlierPass(Operation *op, const TypeConverter &converter) {
  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (isWorkgroupMemory(type) ||
        (isa<memref::AllocaOp>(op) && !type.hasStaticShape() &&
         type.getLayout().isIdentity() && converter.convertType(type)))
      return "disc-cuda-place-allocations";
  }
  if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
    return "disc-cuda-lower-atomics";
  return isWarpOp(op) ? "disc-cuda-lower-warp-ops" : "";
}

/// Converts `module` for sm_`chip` and later.
static LogicalResult convert(gpu::GPUModuleOp module, unsigned chip,
                             LLVMTypeConverter &converter) {
  MLIRContext *context = module.getContext();
  SymbolTableCollection symbolTables;
  // The translation takes the alignment of an access from this layout.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(context,
                      converter.getDataLayout().getStringRepresentation()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  StringAttr::get(context, kCudaTriple));
  RewritePatternSet patterns(context);
  populateCorePatterns(converter, patterns, symbolTables);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/10);
  // Through libdevice, a narrow fma rounds twice, and a root ignores its flags.
  patterns.add<IntrinsicLowering<math::FmaOp, LLVM::FMAOp>,
               IntrinsicLowering<math::SqrtOp, LLVM::SqrtOp>>(converter,
                                                              /*benefit=*/11);
  if (failed(populateMatrixPatterns(module, chip, converter, patterns)))
    return failure();
  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp, UnrealizedConversionCastOp>();
  deferReports(converter, patterns, target);
  return convertWithoutFolds(module.getOperation(), target,
                             std::move(patterns));
}

/// Upstream would write a constant predicate as a number, but PTX needs it in a
/// register.
static void hideConstantPredicate(NVVM::BasicPtxBuilderInterface op) {
  Value predicate = op.getPredicate().value_or(nullptr);
  if (!predicate || !predicate.getDefiningOp<LLVM::ConstantOp>())
    return;
  OpBuilder builder(op);
  op->replaceUsesOfWith(
      predicate, LLVM::FreezeOp::create(builder, op.getLoc(), predicate));
}

/// Makes inline assembly of the NVVM ops that have no intrinsic.
static LogicalResult writeAssembly(gpu::GPUModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](NVVM::BasicPtxBuilderInterface op) {
    if (op.hasIntrinsic())
      return;
    hideConstantPredicate(op);
    ops.push_back(op);
  });
  if (ops.empty())
    return success();
  RewritePatternSet patterns(module.getContext());
  populateNVVMToLLVMConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.addLegalDialect<LLVM::LLVMDialect>();
  return convertWithoutFolds(ops, target, std::move(patterns));
}

static LogicalResult lowerToNVVM(gpu::GPUModuleOp module) {
  FailureOr<SmallVector<NVVM::NVVMTargetAttr>> targets = getTargets(module);
  if (failed(targets))
    return failure();
  unsigned oldest = UINT_MAX;
  for (NVVM::NVVMTargetAttr target : *targets)
    oldest = std::min(oldest, getChipNumber(target.getChip()));
  std::unique_ptr<LLVMTypeConverter> converter =
      createNVVMTypeConverter(module.getContext());
  if (Operation *early = findOp(module, [&](Operation *op) {
        return !getEarlierPass(op, *converter).empty();
      }))
    return reportMissingPass(early, getEarlierPass(early, *converter));

  llvm::Triple triple(kCudaTriple);
  if (findOp(module,
             [&](Operation *op) { return failed(checkIntrinsic(op, triple)); }))
    return failure();

  // Before sm_80, LLVM's substitute for the instruction rounds twice.
  if (oldest < 80)
    module.walk(expandBFloatFma);
  dropImpossibleSizes(module);
  module.walk(sizeDynamicSharedMemory);
  if (failed(lowerToBranches(module.getOperation())) ||
      failed(convert(module, oldest, *converter)))
    return failure();
  exposeDynamicSharedMemory(module);
  exposeKernels(module);
  module.walk(markDisjointPointers);
  if (failed(checkLowered(module, "CUDA", [](Operation *op) {
        return isLowered(op) || isReport(op);
      })))
    return failure();
  // The verifier holds each op to the targets, which it cannot do for assembly.
  return failure(failed(verify(module)) || failed(writeAssembly(module)));
}

namespace {
struct CUDALowerToNVVMPass
    : disc_ral::impl::CUDALowerToNVVMPassBase<CUDALowerToNVVMPass> {
  void runOnOperation() override {
    if (!isForCuda(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(lowerToNVVM(getOperation())))
      signalPassFailure();
  }
};
} // namespace
