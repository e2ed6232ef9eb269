//===- NVVM.cpp - Lowers kernels to the NVVM dialect ----------------------===//

#include "Backends/Common/KernelHeap.h"
#include "Conversion/CorePatterns.h"
#include "GPUToCUDA.h"
#include "Kernels.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Conversion/ArithCommon/AttrToLLVMConverter.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Upstream has workgroup memory as attributions and globals only.
static LogicalResult replaceWorkgroupAllocations(gpu::GPUModuleOp module,
                                                 SymbolTable &symbols) {
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (freesWorkgroupMemory(op)) {
      op->erase();
      return success();
    }
    if (!isa<memref::AllocOp, memref::AllocaOp>(op))
      return success();
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (!isWorkgroupMemory(type))
      return success();
    if (!type.hasStaticShape())
      return op->emitOpError("needs a static shape for workgroup memory");

    OpBuilder builder(op->getContext());
    auto global = memref::GlobalOp::create(
        builder, op->getLoc(), "disc_ral_workgroup",
        builder.getStringAttr("private"), type, builder.getUnitAttr(), false,
        op->getAttrOfType<IntegerAttr>("alignment"));
    symbols.insert(global, module.getBody()->begin());
    builder.setInsertionPoint(op);
    op->replaceAllUsesWith(memref::GetGlobalOp::create(builder, op->getLoc(),
                                                       type, global.getName()));
    op->erase();
    return success();
  });
  return failure(result.wasInterrupted());
}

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
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
    if (global.getAddrSpace() != kWorkgroupSpace || !array ||
        array.getNumElements() != 0)
      continue;
    global.setLinkage(LLVM::Linkage::External);
    global.removeValueAttr();
    global.getInitializerRegion().dropAllReferences();
    global.getInitializerRegion().getBlocks().clear();
    global.setAlignment(
        std::max<uint64_t>(global.getAlignment().value_or(0), 16));
  }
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
  mapAddressSpaces(*converter, [](unsigned space) -> unsigned {
    return space == kPrivateSpace ? kGenericSpace : space;
  });
  return converter;
}

LogicalResult disc_ral::lowerToNVVM(gpu::GPUModuleOp module,
                                    ArrayRef<KernelOp> records, unsigned chip) {
  SymbolTableCollection symbolTables;
  if (failed(replaceWorkgroupAllocations(module,
                                         symbolTables.getSymbolTable(module))))
    return failure();
  dropImpossibleSizes(module);
  module.walk(sizeDynamicSharedMemory);
  MLIRContext *context = module.getContext();
  std::unique_ptr<LLVMTypeConverter> owner = createNVVMTypeConverter(context);
  LLVMTypeConverter &converter = *owner;
  assertAllocations(module, converter);
  expandAtomicsForCuda(module);
  if (failed(lowerWarpOpsToNVVM(module)) ||
      failed(lowerToBranches(module.getOperation())))
    return failure();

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
  if (failed(convertWithoutFolds(module.getOperation(), target,
                                 std::move(patterns))))
    return failure();

  finishAtomics(module);
  lowerReports(module, records);
  exposeDynamicSharedMemory(module);
  return checkLowered(module, "CUDA", [](Operation *op) {
    return isa<gpu::GPUModuleOp>(op) ||
           isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(
               op->getDialect());
  });
}
