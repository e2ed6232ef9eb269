//===- Buffers.cpp - Where a kernel's own buffers lie ---------------------===//

#include "Backends/CUDA/Chips.h"
#include "Backends/Common/TypeLayout.h"
#include "SharedMemory.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/IR/Matchers.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALAYOUTBUFFERSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// The widest access of shared or local memory, into which LLVM merges others.
static constexpr uint64_t kVectorBytes = 16;
/// What `wmma` asks of a tile, and the widest access of global memory.
static constexpr uint64_t kTileBytes = 32;
static constexpr uint64_t kTensorCopyBytes = 128;

/// The alignment that `op` needs of a buffer, if that may be more than a
/// vector's.
static uint64_t getNeededAlignment(Operation *op) {
  APInt promised;
  if (auto assume = dyn_cast<LLVM::AssumeOp>(op))
    for (OperandRange bundle : assume.getOpBundleOperands())
      if (bundle.size() > 1 &&
          matchPattern(bundle[1], m_ConstantInt(&promised)))
        return llvm::PowerOf2Ceil(promised.getLimitedValue(1 << 16));
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op))
    if (auto claimed = op->getAttrOfType<IntegerAttr>("alignment"))
      return std::min<uint64_t>(claimed.getInt(), kTileBytes);
  StringRef name = op->getName().getStringRef();
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
    name = call.getIntrin();
  else if (auto text = dyn_cast<LLVM::InlineAsmOp>(op))
    name = text.getAsmString();
  if (name.contains("bulk.tensor"))
    return kTensorCopyBytes;
  return name.contains("wmma.") ? kTileBytes : 1;
}

/// Views and calls let any access reach any buffer, so each gets the most that
/// one in the module needs and that fits in it. Each states its alignment: if
/// not, LLVM's optimizer assumes more than its back end declares.
static void alignBuffers(gpu::GPUModuleOp module, TypeLayout &layout) {
  uint64_t needed = kVectorBytes;
  module.walk([&](Operation *op) {
    needed = std::max(needed, getNeededAlignment(op));
  });
  // A count of zero is one that is not known.
  auto align = [&](auto op, Type element, uint64_t count) {
    uint64_t bytes = layout.getSize(element) * count;
    op.setAlignment(std::max(
        {op.getAlignment().value_or(1), layout.getAlignment(element),
         bytes == 0 ? needed : std::min(needed, llvm::PowerOf2Ceil(bytes))}));
  };
  module.walk([&](Operation *op) {
    if (auto global = dyn_cast<LLVM::GlobalOp>(op)) {
      align(global, global.getType(), 1);
    } else if (auto alloca = dyn_cast<LLVM::AllocaOp>(op)) {
      APInt count(64, 0);
      matchPattern(alloca.getArraySize(), m_ConstantInt(&count));
      align(alloca, alloca.getElemType(), count.getZExtValue());
    }
  });
}

/// Whether `address` may outlive the next run of its op.
static bool mayBeKept(Value address) {
  return llvm::any_of(address.getUsers(), [&](Operation *user) {
    if (auto store = dyn_cast<LLVM::StoreOp>(user))
      return store.getValue() == address;
    if (isa<LLVM::GEPOp, LLVM::AddrSpaceCastOp, LLVM::InsertValueOp,
            LLVM::ExtractValueOp>(user))
      return mayBeKept(user->getResult(0));
    return !isa<LLVM::LoadOp, LLVM::CallOp, LLVM::MemcpyOp>(user);
  });
}

/// Moves to the start of its function each `llvm.alloca` that lowering has put
/// elsewhere.
static void hoistAllocas(gpu::GPUModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    for (Block &block : llvm::drop_begin(function, !function.empty())) {
      for (auto op :
           llvm::make_early_inc_range(block.getOps<LLVM::AllocaOp>())) {
        auto size = op.getArraySize().getDefiningOp<LLVM::ConstantOp>();
        if (!size || mayBeKept(op))
          continue;
        op->moveBefore(&function.front(), function.front().begin());
        op.getArraySizeMutable().assign(
            OpBuilder(op).clone(*size)->getResult(0));
      }
    }
  }
}

static bool isNarrowAtomic(Operation *op) {
  if (!isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(op))
    return false;
  Type type = op->getOperand(1).getType();
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() < 32;
}

/// LLVM updates the whole word around a narrow element, so that must exist.
static void padToWords(gpu::GPUModuleOp module, TypeLayout &layout) {
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    if (global.getAddrSpace() != kWorkgroupSpace)
      continue;
    uint64_t bytes = layout.getSize(global.getType());
    if (bytes % 4 == 0)
      continue;
    global.setGlobalType(LLVM::LLVMArrayType::get(Builder(module).getI8Type(),
                                                  llvm::alignTo(bytes, 4)));
    global.removeValueAttr();
    global.getInitializerRegion().dropAllReferences();
    global.getInitializerRegion().getBlocks().clear();
  }
}

static LogicalResult layOutBuffers(const CudaModule &kernels) {
  gpu::GPUModuleOp module = kernels.module;
  FailureOr<KernelLaunches> launched = getLoweredKernels(kernels);
  if (failed(launched))
    return failure();
  FailureOr<SmallVector<NVVM::NVVMTargetAttr>> targets = getTargets(module);
  if (failed(targets))
    return failure();
  TypeLayout layout(getCudaDataLayout());
  if (findOp(module, isNarrowAtomic))
    padToWords(module, layout);
  hoistAllocas(module);
  alignBuffers(module, layout);
  return placeSharedMemory(module, *launched, *targets);
}

namespace {
struct CUDALayOutBuffersPass
    : disc_ral::impl::CUDALayOutBuffersPassBase<CUDALayOutBuffersPass> {
  void runOnOperation() override {
    SmallVector<CudaModule> all = findKernelModules(getOperation());
    if (all.empty())
      return markAllAnalysesPreserved();
    for (const CudaModule &kernels : all)
      if (failed(layOutBuffers(kernels)))
        return signalPassFailure();
  }
};
} // namespace
