//===- Checks.cpp - Which ops checked mode checks, and for what -----------===//

#include "Backends/Common/Matrices.h"
#include "Backends/Common/Warps.h"
#include "CheckBuilder.h"
#include "KernelModule.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Structure.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUINSERTCHECKSPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CPUInsertChecksPass
    : KernelPass<disc_ral::impl::CPUInsertChecksPassBase<CPUInsertChecksPass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Flat;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

/// The memref that `op` loads from or stores to, or null.
static Value getAccessed(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp, vector::LoadOp,
           vector::StoreOp, vector::MaskedLoadOp, vector::MaskedStoreOp,
           vector::GatherOp, vector::ScatterOp, vector::ExpandLoadOp,
           vector::CompressStoreOp, gpu::SubgroupMmaLoadMatrixOp,
           gpu::SubgroupMmaStoreMatrixOp>(op))
    return nullptr;
  for (Value operand : llvm::reverse(op->getOperands()))
    if (isa<MemRefType>(operand.getType()))
      return operand;
  return nullptr;
}

/// disc-expand-ops starts each compare-and-swap loop with a plain load.
static bool startsAtomicLoop(memref::LoadOp load) {
  auto loop =
      load->hasOneUse() ? dyn_cast<scf::WhileOp>(*load->user_begin()) : nullptr;
  return loop && !loop.getBefore().getOps<LLVM::AtomicCmpXchgOp>().empty();
}

/// How many of the memref's elements a vector load or store covers.
template <typename Op>
static int64_t countElements(Op op) {
  return isa<VectorType>(op.getMemRefType().getElementType())
             ? 1
             : op.getVectorType().getNumElements();
}

/// Checks each element that `mask` has on. It lies at its own number, at its
/// element of `offsets`, or if `packs`, after the one before it.
static void checkMasked(CheckBuilder &b, const MemoryAccess &whole, Value mask,
                        Value offsets = nullptr, bool packs = false) {
  auto type = cast<VectorType>(mask.getType());
  if (type.getRank() != 1)
    return;
  auto checkOne = [&](OpBuilder &, Location, Value k, ValueRange before) {
    auto element = [&](Value vector) -> Value {
      return vector::ExtractOp::create(b, vector, OpFoldResult(k));
    };
    Value isOn = element(mask);
    b.ifThen(isOn, [&] {
      MemoryAccess access = whole;
      Value step = offsets ? b.toIndex(element(offsets))
                   : packs ? before[0]
                           : k;
      // A gather's offsets may cross rows.
      if (access.indices.empty() || (offsets && access.indices.size() > 1))
        access.distance = step;
      else
        access.indices.back() = b.plus(access.indices.back(), step);
      access.stored = whole.stored ? element(whole.stored) : nullptr;
      b.check(access);
    });
    scf::YieldOp::create(b, b.plus(before[0], arith::IndexCastUIOp::create(
                                                  b, b.getIndexType(), isOn)));
  };
  Value zero = b.index(0), count = b.index(type.getNumElements());
  scf::ForOp::create(b, zero, count, b.index(1), zero, checkOne);
}

/// A thread touches the elements that Matrices.cpp gives it.
template <typename Op>
static void checkMatrix(CheckBuilder &b, Op op, int32_t kind, Value matrix) {
  ArrayRef<int64_t> shape = getMatrixType(matrix).getShape();
  Value lane = gpu::LaneIdOp::create(b, nullptr), columns = b.index(shape[1]);
  Value count = b.index(shape[0] * shape[1]);
  auto checkOne = [&](OpBuilder &, Location, Value number, ValueRange) {
    Value row = arith::DivUIOp::create(b, number, columns);
    Value column = arith::RemUIOp::create(b, number, columns);
    if (op.getTranspose())
      std::swap(row, column);
    MemoryAccess access{kind, getAccessed(op), op.getIndices()};
    access.distance = b.plus(
        b.times(row, b.index(op.getLeadDimension().getSExtValue())), column);
    b.check(access);
    scf::YieldOp::create(b);
  };
  scf::ForOp::create(b, lane, count, b.index(kWarpSize), ValueRange(),
                     checkOne);
}

static void checkAccess(CheckBuilder &b, Operation *op, Value memref) {
  constexpr int32_t load = DISC_RAL_CHECK_LOAD, store = DISC_RAL_CHECK_STORE,
                    atomic = DISC_RAL_CHECK_ATOMIC;
  TypeSwitch<Operation *>(op)
      .Case([&](memref::LoadOp op) {
        b.check(
            {startsAtomicLoop(op) ? atomic : load, memref, op.getIndices()});
      })
      .Case([&](memref::StoreOp op) {
        b.check({store, memref, op.getIndices(), op.getValue()});
      })
      .Case([&](memref::AtomicRMWOp op) {
        b.check({atomic, memref, op.getIndices()});
      })
      .Case([&](vector::LoadOp op) {
        b.check({load, memref, op.getIndices(), nullptr, countElements(op)});
      })
      .Case([&](vector::StoreOp op) {
        b.check({store, memref, op.getIndices(), op.getValueToStore(),
                 countElements(op)});
      })
      .Case<vector::MaskedLoadOp, vector::ExpandLoadOp>([&](auto op) {
        checkMasked(b, {load, memref, op.getIndices()}, op.getMask(), nullptr,
                    isa<vector::ExpandLoadOp>(*op));
      })
      .Case<vector::MaskedStoreOp, vector::CompressStoreOp>([&](auto op) {
        checkMasked(b, {store, memref, op.getIndices(), op.getValueToStore()},
                    op.getMask(), nullptr, isa<vector::CompressStoreOp>(*op));
      })
      .Case([&](vector::GatherOp op) {
        checkMasked(b, {load, memref, op.getOffsets()}, op.getMask(),
                    op.getIndices());
      })
      .Case([&](vector::ScatterOp op) {
        checkMasked(b, {store, memref, op.getOffsets(), op.getValueToStore()},
                    op.getMask(), op.getIndices());
      })
      .Case([&](gpu::SubgroupMmaLoadMatrixOp op) {
        checkMatrix(b, op, load, op.getRes());
      })
      .Case([&](gpu::SubgroupMmaStoreMatrixOp op) {
        checkMatrix(b, op, store, op.getSrc());
      });
}

/// Whether anything outside the thread can tell that it ran `op`.
static bool isVisible(Operation *op) {
  Value memref = getAccessed(op);
  if (!memref)
    return isa<gpu::PrintfOp, CallOpInterface, LLVM::StoreOp,
               LLVM::AtomicRMWOp>(op);
  Value root = findRoot(memref);
  unsigned space =
      getAddressSpace(cast<MemRefType>(root.getType()).getMemorySpace());
  return space != kPrivateSpace &&
         (space == kWorkgroupSpace || !root.getDefiningOp<memref::AllocaOp>());
}

/// Finds the ops at which a thread may first show that it skipped a barrier and
/// did not exit. `isPresent` says that it has skipped none on entry.
static void findRejoins(Block &block, bool isPresent,
                        DenseSet<Operation *> &found) {
  for (Operation &op : block) {
    if (isa<gpu::BarrierOp>(op)) {
      isPresent = true;
    } else if (!isPresent && isVisible(&op)) {
      found.insert(&op);
      isPresent = true;
    } else if (op.getNumRegions() != 0) {
      isPresent &= !op.walk([](gpu::BarrierOp) {
                        return WalkResult::interrupt();
                      }).wasInterrupted();
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          findRejoins(nested, isPresent, found);
    }
  }
}

/// Whether a memref can be checked; lowering reports the others.
static bool isSupported(Value value, const LLVMTypeConverter &converter) {
  auto converts = [&](Type type) {
    return isa<MemRefType>(type) && converter.convertType(type);
  };
  return converts(value.getType()) && converts(findRoot(value).getType());
}

static void checkFunction(func::FuncOp function, bool isKernel,
                          const SymbolTable &symbols,
                          const CheckContext &context, TypeLayout &layout) {
  SmallVector<Operation *> ops;
  function.getBody().walk([&](Operation *op) { ops.push_back(op); });
  DenseSet<Operation *> rejoins;
  findRejoins(function.front(), true, rejoins);

  CheckBuilder b(function, isKernel, context, layout);
  for (Operation *op : ops) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (rejoins.contains(op)) {
      Value missing = b.loadField(ChecksField::Missing);
      b.ifThen(b.compare(LLVM::ICmpPredicate::ne, missing,
                         b.zero(missing.getType())),
               [&] { b.callBack(ChecksField::Proceed); });
    }
    if (Value memref = getAccessed(op)) {
      if (isSupported(memref, context.converter))
        checkAccess(b, op, memref);
    } else if (isa<gpu::BarrierOp>(op)) {
      b.callBack(ChecksField::Arrive);
      b.setInsertionPointAfter(op);
      b.callBack(ChecksField::Leave);
    } else if (op->hasTrait<OpTrait::IsTerminator>() ||
               isa<LoopLikeOpInterface, arith::SelectOp, func::CallOp>(op)) {
      for (Value operand : op->getOperands())
        if (isSupported(operand, context.converter))
          b.checkWholeView(operand);
    }
    if (auto call = dyn_cast<func::CallOp>(op);
        call && !symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
      call.getOperandsMutable().append({b.launch, b.thread});
  }
}

LogicalResult CPUInsertChecksPass::runOnKernels(KernelModule &module,
                                                Machines machines) {
  if (!isChecked(module.device)) {
    markAllAnalysesPreserved();
    return success();
  }
  WalkResult indirect = module.op.walk([](func::ConstantOp op) {
    return WalkResult(op.emitOpError(
        "cannot be in a checked kernel, which must call functions by name"));
  });
  if (indirect.wasInterrupted() ||
      failed(liftToStructuredControlFlow(module.op)))
    return failure();

  ThreadTypeConverter converter(&getContext(), machines[0]->createDataLayout());
  TypeLayout layout(converter.getDataLayout());
  StringTable strings(module.symbols);
  DenseSet<Operation *> kernels;
  for (CpuKernelOp kernel : module.kernels) {
    auto function = module.getFunction<func::FuncOp>(kernel);
    std::optional<ArrayRef<int64_t>> bytes = kernel.getBufferBytes();
    if (!bytes || kNumIds + bytes->size() != function.getNumArguments())
      return emitError(kernel.getLoc())
             << "the checked kernel '" << kernel.getFunction()
             << "' needs 'buffer_bytes' for each of its operands";
    kernels.insert(function);
    checkFunction(function, /*isKernel=*/true, module.symbols,
                  {converter, strings, *bytes}, layout);
  }

  KernelBuilder b(module.op.getLoc(), &getContext());
  for (auto function : llvm::to_vector(module.op.getOps<func::FuncOp>())) {
    if (function.isExternal() || kernels.contains(function))
      continue;
    for (Type type : {b.getPointerType(), Type(b.getI32Type())})
      if (failed(function.insertArgument(function.getNumArguments(), type,
                                         nullptr, function.getLoc())))
        return failure();
    checkFunction(function, /*isKernel=*/false, module.symbols,
                  {converter, strings, {}}, layout);
  }
  module.setForm(CpuKernelForm::Checked);
  return success();
}
