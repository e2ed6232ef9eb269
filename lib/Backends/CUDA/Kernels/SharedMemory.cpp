//===- SharedMemory.cpp - Workgroup memory, static or dynamic -------------===//

#include "SharedMemory.h"

#include "Backends/CUDA/Chips.h"
#include "Backends/Common/TypeLayout.h"
#include "disc-ral/Support/MemorySpaces.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kMaxStaticSharedBytes = 48 << 10;

namespace {
/// The workgroup memory of one kernel, and of the functions that it reaches.
class SharedMemory {
public:
  SharedMemory(LLVM::LLVMFuncOp kernel, SymbolTable &symbols,
               TypeLayout &layout);

  /// The most that ptxas can count, in whatever order it puts the buffers.
  int64_t getStaticBytes() const;
  /// Puts the static buffers at the start of dynamic shared memory, and returns
  /// where the launch's own then begins.
  FailureOr<int64_t> makeDynamic(ArrayRef<NVVM::NVVMTargetAttr> targets);

private:
  int64_t getSize(LLVM::GlobalOp global) const {
    return layout.getSize(global.getType());
  }
  LogicalResult checkFits(int64_t bytes, StringRef chip) const;
  void copyFunctions();

  SymbolTable &symbols;
  TypeLayout &layout;
  /// The kernel is the first.
  SetVector<LLVM::LLVMFuncOp> functions;
  SetVector<LLVM::GlobalOp> buffers;
  uint64_t alignment = 1;
};
} // namespace

SharedMemory::SharedMemory(LLVM::LLVMFuncOp kernel, SymbolTable &symbols,
                           TypeLayout &layout)
    : symbols(symbols), layout(layout) {
  auto add = [&](std::optional<StringRef> name) {
    Operation *symbol = name ? symbols.lookup(*name) : nullptr;
    if (auto function = dyn_cast_or_null<LLVM::LLVMFuncOp>(symbol);
        function && !function.isExternal())
      functions.insert(function);
    if (auto global = dyn_cast_or_null<LLVM::GlobalOp>(symbol);
        global && global.getAddrSpace() == kWorkgroupSpace) {
      buffers.insert(global);
      alignment = std::max(alignment, *global.getAlignment());
    }
  };
  functions.insert(kernel);
  for (size_t i = 0; i < functions.size(); ++i)
    functions[i]->walk([&](Operation *op) {
      if (auto call = dyn_cast<LLVM::CallOp>(op))
        add(call.getCallee());
      else if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
        add(address.getGlobalName());
    });
}

int64_t SharedMemory::getStaticBytes() const {
  int64_t bytes = 0;
  for (LLVM::GlobalOp buffer : buffers)
    bytes += llvm::alignTo(getSize(buffer), alignment);
  return bytes;
}

LogicalResult SharedMemory::checkFits(int64_t bytes, StringRef chip) const {
  int64_t limit = getMaxSharedBytes(chip);
  if (bytes <= limit)
    return success();
  LLVM::GlobalOp largest =
      *llvm::max_element(buffers, [&](LLVM::GlobalOp a, LLVM::GlobalOp b) {
        return getSize(a) < getSize(b);
      });
  return emitError(largest.getLoc())
         << "this buffer of " << getSize(largest)
         << " bytes brings the workgroup memory of kernel '"
         << LLVM::LLVMFuncOp(functions.front()).getName() << "' to " << bytes
         << " bytes, over the limit of " << limit << " on " << chip;
}

/// Other kernels may call the same functions, and have the buffers elsewhere.
void SharedMemory::copyFunctions() {
  SmallVector<LLVM::LLVMFuncOp> own = functions.takeVector();
  DenseMap<Attribute, FlatSymbolRefAttr> names;
  for (LLVM::LLVMFuncOp &function : llvm::drop_begin(own)) {
    auto name = FlatSymbolRefAttr::get(function);
    function = function.clone();
    names[name] = FlatSymbolRefAttr::get(symbols.insert(function));
  }
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](FlatSymbolRefAttr name) { return names.lookup_or(name, name); });
  for (LLVM::LLVMFuncOp function : own) {
    replacer.recursivelyReplaceElementsIn(function);
    functions.insert(function);
  }
}

FailureOr<int64_t>
SharedMemory::makeDynamic(ArrayRef<NVVM::NVVMTargetAttr> targets) {
  // In this order, little is lost to padding. What has no size is the launch's.
  SmallVector<LLVM::GlobalOp> sorted(buffers.getArrayRef());
  llvm::sort(sorted, [&](LLVM::GlobalOp a, LLVM::GlobalOp b) {
    return std::tuple(getSize(a) != 0, *a.getAlignment(), a.getName()) >
           std::tuple(getSize(b) != 0, *b.getAlignment(), b.getName());
  });
  llvm::StringMap<int64_t> offsets;
  int64_t end = 0;
  for (LLVM::GlobalOp buffer : sorted) {
    end = offsets[buffer.getName()] =
        llvm::alignTo(end, *buffer.getAlignment());
    end += getSize(buffer);
  }
  for (NVVM::NVVMTargetAttr target : targets)
    if (failed(checkFits(end, target.getChip())))
      return failure();

  copyFunctions();
  OpBuilder b(symbols.getOp()->getContext());
  auto whole = LLVM::GlobalOp::create(
      b, functions.front()->getLoc(),
      LLVM::LLVMArrayType::get(b.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, "disc_ral_shared",
      Attribute(), alignment, kWorkgroupSpace);
  symbols.insert(whole);
  for (LLVM::LLVMFuncOp function : functions) {
    function.walk([&](NVVM::DynamicSmemSize op) {
      b.setInsertionPointAfter(op);
      auto asked = LLVM::SubOp::create(
          b, op.getLoc(), op,
          LLVM::ConstantOp::create(b, op.getLoc(), op.getType(), end));
      op.getResult().replaceAllUsesExcept(asked, asked);
    });
    function.walk([&](LLVM::AddressOfOp op) {
      auto found = offsets.find(op.getGlobalName());
      if (found == offsets.end())
        return;
      b.setInsertionPoint(op);
      Value start = LLVM::AddressOfOp::create(b, op.getLoc(), whole);
      op->replaceAllUsesWith(LLVM::GEPOp::create(
          b, op.getLoc(), op.getType(), b.getI8Type(), start,
          LLVM::GEPArg(static_cast<int32_t>(found->second))));
      op.erase();
    });
  }
  return end;
}

/// A size that the runtime will refuse stays as it is, for its message.
static void askForMore(gpu::LaunchFuncOp launch, int64_t bytes) {
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  Value total = arith::ConstantIntOp::create(b, bytes, 32);
  if (Value own = launch.getDynamicSharedMemorySize()) {
    Value isSane = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ult, own,
        arith::ConstantIntOp::create(b, INT32_MAX - bytes, 32));
    total = arith::SelectOp::create(b, isSane,
                                    arith::AddIOp::create(b, own, total), own);
  }
  launch.getDynamicSharedMemorySizeMutable().assign(total);
}

LogicalResult
disc_ral::placeSharedMemory(gpu::GPUModuleOp module,
                            const KernelLaunches &kernels,
                            ArrayRef<NVVM::NVVMTargetAttr> targets) {
  SymbolTable symbols(module);
  TypeLayout layout(getCudaDataLayout());
  for (const auto &[kernel, launches] : kernels) {
    SharedMemory memory(kernel, symbols, layout);
    if (memory.getStaticBytes() <= kMaxStaticSharedBytes)
      continue;
    FailureOr<int64_t> bytes = memory.makeDynamic(targets);
    if (failed(bytes))
      return failure();
    for (gpu::LaunchFuncOp launch : launches)
      askForMore(launch, *bytes);
  }
  return success();
}
