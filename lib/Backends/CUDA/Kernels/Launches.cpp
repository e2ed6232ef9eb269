//===- Launches.cpp - Keeps kernels within what a launch allows -----------===//

#include "Backends/Common/TypeLayout.h"
#include "GPUToCUDA.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kMaxThreads = 1024;

static constexpr int64_t kMaxParameterBytes = 32764;
/// The limit before PTX 8.1.
static constexpr int64_t kOldMaxParameterBytes = 4096;
static constexpr uint64_t kMaxParameterAlignment = 128;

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

void disc_ral::widenParameters(gpu::GPUModuleOp module,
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

KernelLaunches disc_ral::groupLaunches(gpu::GPUModuleOp module,
                                       ArrayRef<gpu::LaunchFuncOp> launches) {
  SymbolTable symbols(module);
  KernelLaunches kernels;
  for (gpu::LaunchFuncOp launch : launches)
    kernels[symbols.lookup<LLVM::LLVMFuncOp>(launch.getKernelName())].push_back(
        launch);
  return kernels;
}

static int64_t getMostThreads(gpu::LaunchFuncOp launch) {
  int64_t threads = 1;
  for (Value size :
       {launch.getBlockSizeX(), launch.getBlockSizeY(), launch.getBlockSizeZ()})
    threads *= std::clamp<int64_t>(
        getConstantIntValue(size).value_or(kMaxThreads), 1, kMaxThreads);
  return std::min(threads, kMaxThreads);
}

void disc_ral::boundBlockSizes(const KernelLaunches &kernels) {
  using NVVM::NVVMDialect;
  for (const auto &[kernel, launches] : kernels) {
    if (kernel->hasAttr(NVVMDialect::getMaxntidAttrName()) ||
        kernel->hasAttr(NVVMDialect::getReqntidAttrName()) ||
        kernel->hasAttr(NVVMDialect::getMaxnregAttrName()))
      continue;
    // Only the product of the directive's sizes counts.
    int32_t threads = 1;
    for (gpu::LaunchFuncOp launch : launches)
      threads = std::max<int32_t>(threads, getMostThreads(launch));
    kernel->setAttr(NVVMDialect::getMaxntidAttrName(),
                    DenseI32ArrayAttr::get(kernel->getContext(), threads));
  }
}

FailureOr<unsigned> disc_ral::checkParameters(const KernelLaunches &kernels) {
  TypeLayout layout(getCudaDataLayout());
  unsigned version = 0;
  for (LLVM::LLVMFuncOp kernel : llvm::make_first_range(kernels)) {
    int64_t bytes = 0;
    for (Type type : kernel.getArgumentTypes())
      bytes = llvm::alignTo(bytes, std::min(layout.getAlignment(type),
                                            kMaxParameterAlignment)) +
              layout.getSize(type);
    if (bytes > kMaxParameterBytes)
      return emitError(kernel.getLoc())
             << "the kernel '" << kernel.getName() << "' has " << bytes
             << " bytes of parameters, over CUDA's limit of "
             << kMaxParameterBytes << "; pass it fewer values, or pass them in "
             << "a memref";
    if (bytes > kOldMaxParameterBytes)
      version = 81;
  }
  return version;
}
