//===- Allocas.cpp - Keeps a thread's stack at a known size ---------------===//
//
// The driver gives a thread the stack that ptxas has counted, and nothing
// notices when an allocation at run time goes past it.
//
//===----------------------------------------------------------------------===//

#include "disc-ral/Support/Allocas.h"
#include "Backends/Common/KernelHeap.h"
#include "Backends/Common/TypeLayout.h"
#include "Kernels.h"
#include "Modules.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/IR/Dominance.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDAPLACEALLOCATIONSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// A buffer of dynamic size is on the stack up to this, and else on the heap.
static constexpr int64_t kStackBytes = 512;

namespace {
/// Replaces one `memref.alloca`. Each run of it gives new memory. What an
/// earlier run gave can be alive only as a block's argument, so with one buffer
/// more than there are such arguments, one is always free.
class Placer {
public:
  Placer(memref::AllocaOp op, const LLVMTypeConverter &converter,
         DominanceInfo &dominance);
  Value place();

private:
  MemRefDescriptor describe(Value memref);
  Value getAllocated(Value memref) {
    return describe(memref).allocatedPtr(b, b.getLoc());
  }
  Value pickFree(function_ref<Value()> create, function_ref<Value(Value)> read);
  Value takeStack(MemRefType type, IntegerAttr alignment);
  Value takeStrided();
  Value takeHeap();
  void release(Value holder);
  Value hasAtMost(int64_t elements);

  memref::AllocaOp op;
  const LLVMTypeConverter &converter;
  ImplicitLocOpBuilder b;
  Region &body;
  LLVM::LLVMPointerType pointer;
  SmallVector<Value> carried;
};
} // namespace

Placer::Placer(memref::AllocaOp op, const LLVMTypeConverter &converter,
               DominanceInfo &dominance)
    : op(op), converter(converter), b(op.getLoc(), op),
      body(op->getParentOfType<FunctionOpInterface>().getFunctionBody()),
      pointer(LLVM::LLVMPointerType::get(
          op.getContext(),
          converter.getMemRefAddressSpace(op.getType()).value_or(0))) {
  if (!mayLeaveBlock(op))
    return;
  for (Block *block = op->getBlock(); block != &body.front();) {
    for (Value argument : block->getArguments())
      if (auto type = dyn_cast<MemRefType>(argument.getType());
          type && converter.convertType(type) &&
          *converter.getMemRefAddressSpace(type) == pointer.getAddressSpace())
        carried.push_back(getAllocated(argument));
    if (block->isEntryBlock())
      block = block->getParentOp()->getBlock();
    else if (dominance.isReachableFromEntry(block))
      block = dominance.getNode(block)->getIDom()->getBlock();
    else
      break;
  }
}

MemRefDescriptor Placer::describe(Value memref) {
  auto cast = UnrealizedConversionCastOp::create(
      b, converter.convertType(memref.getType()), memref);
  return MemRefDescriptor(cast.getResult(0));
}

/// `create` makes a candidate at the function's start, and `read` gives the
/// address of its memory.
Value Placer::pickFree(function_ref<Value()> create,
                       function_ref<Value(Value)> read) {
  auto add = [&] {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&body.front());
    return create();
  };
  Value chosen = add();
  for (size_t i = 0; i < carried.size(); ++i) {
    Value spare = add(), address = read(spare);
    for (Value alive : carried)
      spare = arith::SelectOp::create(
          b, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, alive, address),
          chosen, spare);
    chosen = spare;
  }
  return chosen;
}

Value Placer::takeStack(MemRefType type, IntegerAttr alignment) {
  auto create = [&]() -> Value {
    Value buffer = memref::AllocaOp::create(b, type, alignment);
    if (!isWorkgroupMemory(type) || carried.empty())
      return buffer;
    // It will be a global, and those all have the same allocated pointer.
    MemRefDescriptor own = describe(buffer);
    own.setAllocatedPtr(b, b.getLoc(), own.alignedPtr(b, b.getLoc()));
    return UnrealizedConversionCastOp::create(b, type, Value(own)).getResult(0);
  };
  return pickFree(create, [&](Value buffer) { return getAllocated(buffer); });
}

/// Upstream allocates only the identity layout.
Value Placer::takeStrided() {
  MemRefType type = op.getType();
  auto [strides, offset] = type.getStridesAndOffset();
  int64_t last = offset;
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += std::max<int64_t>(size - 1, 0) * stride;
  Value flat = takeStack(MemRefType::get(last + 1, type.getElementType(),
                                         AffineMap(), type.getMemorySpace()),
                         op.getAlignmentAttr());
  return memref::ReinterpretCastOp::create(b, type, flat, offset,
                                           type.getShape(), strides);
}

void Placer::release(Value holder) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  FailureOr<LLVM::LLVMFuncOp> free = LLVM::lookupOrCreateFreeFn(b, module);
  // The lowering of the allocation reports a name that is taken.
  if (failed(free))
    return;
  Value held = LLVM::LoadOp::create(b, pointer, holder);
  Value isHeld = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, held,
                                      LLVM::ZeroOp::create(b, pointer));
  scf::IfOp::create(b, isHeld, [&](OpBuilder &, Location) {
    LLVM::CallOp::create(b, *free, held);
    scf::YieldOp::create(b);
  });
}

/// A holder keeps an address until it is picked again, or the function returns.
Value Placer::takeHeap() {
  auto createHolder = [&] {
    Value holder =
        LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(), pointer,
                               LLVM::ConstantOp::create(b, b.getI64Type(), 1));
    LLVM::StoreOp::create(b, LLVM::ZeroOp::create(b, pointer), holder);
    for (Block &block : body) {
      b.setInsertionPoint(block.getTerminator());
      if (block.hasNoSuccessors())
        release(holder);
    }
    return holder;
  };
  Value holder = pickFree(createHolder, [&](Value candidate) -> Value {
    return LLVM::LoadOp::create(b, pointer, candidate);
  });
  release(holder);
  Value buffer = memref::AllocOp::create(b, op.getType(), op.getDynamicSizes(),
                                         op.getAlignmentAttr());
  LLVM::StoreOp::create(b, getAllocated(buffer), holder);
  return buffer;
}

Value Placer::hasAtMost(int64_t elements) {
  Value tooMany = arith::ConstantIndexOp::create(b, elements + 1);
  auto limit = [&](Value size) -> Value {
    return arith::MinUIOp::create(b, size, tooMany);
  };
  Value count = arith::ConstantIndexOp::create(b, 1);
  for (OpFoldResult size : op.getMixedSizes())
    count = limit(arith::MulIOp::create(
        b, count, limit(getValueOrCreateConstantIndexOp(b, b.getLoc(), size))));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, count, tooMany);
}

Value Placer::place() {
  MemRefType type = op.getType();
  if (!type.getLayout().isIdentity())
    return takeStrided();
  if (type.hasStaticShape())
    return takeStack(type, op.getAlignmentAttr());

  TypeLayout layout(converter.getDataLayout());
  Type element = converter.convertType(type.getElementType());
  IntegerAttr alignment = b.getI64IntegerAttr(
      std::max(op.getAlignment().value_or(1), layout.getAlignment(element)));
  auto bytes = MemRefType::get(kStackBytes, b.getI8Type(), AffineMap(),
                               type.getMemorySpace());
  return scf::IfOp::create(
             b, hasAtMost(kStackBytes / layout.getSize(element)),
             [&](OpBuilder &, Location) {
               Value stack = takeStack(bytes, alignment);
               Value view = memref::ViewOp::create(
                   b, type, stack, arith::ConstantIndexOp::create(b, 0),
                   op.getDynamicSizes());
               scf::YieldOp::create(b, view);
             },
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(b, takeHeap());
             })
      .getResult(0);
}

/// The rest is reported when it is lowered.
static bool canPlace(MemRefType type) {
  if (type.getLayout().isIdentity())
    return type.hasStaticShape() || !isWorkgroupMemory(type);
  SmallVector<int64_t> steps;
  int64_t offset;
  // A dynamic value counts as negative.
  return type.hasStaticShape() &&
         succeeded(type.getStridesAndOffset(steps, offset)) && offset >= 0 &&
         llvm::all_of(steps, [](int64_t step) { return step >= 0; });
}

static void placeAllocas(gpu::GPUModuleOp module,
                         const LLVMTypeConverter &converter) {
  IRRewriter rewriter(module);
  module.walk([&](memref::AllocaScopeOp scope) {
    Operation *end = scope.getBodyRegion().front().getTerminator();
    rewriter.inlineBlockBefore(end->getBlock(), scope);
    rewriter.replaceOp(scope, end->getOperands());
    rewriter.eraseOp(end);
  });

  // Workgroup memory lasts as long as the block, however it is allocated.
  module.walk([&](memref::AllocOp op) {
    if (!isWorkgroupMemory(op.getType()) || !canPlace(op.getType()))
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<memref::AllocaOp>(op, op.getType(),
                                                  op.getAlignmentAttr());
  });

  SmallVector<memref::AllocaOp> ops;
  module.walk([&](memref::AllocaOp op) { ops.push_back(op); });
  DominanceInfo dominance;
  for (memref::AllocaOp op : ops)
    if (canPlace(op.getType()) && op->getParentOfType<FunctionOpInterface>() &&
        converter.convertType(op.getType()))
      rewriter.replaceOp(op, Placer(op, converter, dominance).place());
}

/// Upstream has workgroup memory as attributions and globals only.
static LogicalResult replaceWorkgroupAllocations(gpu::GPUModuleOp module) {
  SymbolTable symbols(module);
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

static LogicalResult placeAllocations(gpu::GPUModuleOp module) {
  if (!findOp(module, llvm::IsaPred<memref::AllocOp, memref::AllocaOp,
                                    memref::AllocaScopeOp, memref::DeallocOp>))
    return success();
  std::unique_ptr<LLVMTypeConverter> converter =
      createNVVMTypeConverter(module.getContext());
  placeAllocas(module, *converter);
  if (failed(replaceWorkgroupAllocations(module)))
    return failure();
  assertAllocations(module, *converter);
  return success();
}

namespace {
struct CUDAPlaceAllocationsPass
    : disc_ral::impl::CUDAPlaceAllocationsPassBase<CUDAPlaceAllocationsPass> {
  void runOnOperation() override {
    if (!isForCuda(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(placeAllocations(getOperation())))
      signalPassFailure();
  }
};
} // namespace
