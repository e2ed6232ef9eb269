//===- Atomics.cpp - The order and the results of atomics on CUDA ---------===//
//
// LLVM drops the ordering of an atomic that is one instruction, and gives a
// loop a fence for the whole system in each turn. So every atomic is made
// relaxed, and stands between fences of its own.
//

#include "Conversion/Expand/Atomics.h"

#include "Kernels.h"
#include "Modules.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALOWERATOMICSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Ordering = LLVM::AtomicOrdering;
using Kind = arith::AtomicRMWKind;

static StringRef getScope(bool isWorkgroup) {
  return isWorkgroup ? "block" : "device";
}

std::optional<bool> disc_ral::isThreadPrivate(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  auto type = dyn_cast<BaseMemRefType>(memref.getType());
  unsigned space = getAddressSpace(type ? type.getMemorySpace() : nullptr);
  if (space != kGenericSpace)
    return space == kPrivateSpace;
  if (Operation *op = memref.getDefiningOp()) {
    if (isa<memref::AllocaOp, memref::AllocOp, memref::GetGlobalOp>(op))
      return isa<memref::AllocaOp>(op);
    return std::nullopt;
  }
  auto argument = cast<BlockArgument>(memref);
  auto kernel = dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp());
  if (!kernel || !argument.getOwner()->isEntryBlock())
    return std::nullopt;
  return argument.getArgNumber() >= kernel.getFirstPrivateAttributionIndex();
}

static void addFences(Operation *op, Ordering ordering, StringRef scope) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (ordering != Ordering::acquire)
    LLVM::FenceOp::create(
        b, ordering == Ordering::seq_cst ? ordering : Ordering::release, scope);
  b.setInsertionPointAfter(op);
  if (ordering != Ordering::release)
    LLVM::FenceOp::create(b, Ordering::acquire, scope);
}

/// Replaces `op` by a branch with a copy in each side. Returns the copy that
/// runs if `condition` holds.
static MemRefAtomic duplicate(Operation *op, Value condition) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  ValueRange used = op->use_empty() ? ValueRange() : op->getResults();
  auto branch = scf::IfOp::create(b, used.getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    b.setInsertionPointToStart(block);
    scf::YieldOp::create(b, b.clone(*op)->getResults().take_front(used.size()));
  }
  if (!used.empty())
    op->replaceAllUsesWith(branch);
  op->erase();
  return *MemRefAtomic::match(&branch.thenBlock()->front());
}

/// The instruction flushes subnormals in global memory. That cannot matter to
/// a term from 2^-101 up: a subnormal is under half of its last place, and a
/// sum with it is zero or normal. Only the other terms take a loop.
static void keepSubnormals(memref::AtomicRMWOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value isTiny = arith::CmpFOp::create(
      b, arith::CmpFPredicate::OLT, LLVM::FAbsOp::create(b, op.getValue()),
      arith::ConstantOp::create(b, b.getF32FloatAttr(0x1p-101F)));
  duplicate(op, isTiny).replaceWithLoop(getScope(false));
}

static void expand(const MemRefAtomic &atomic) {
  bool isWorkgroup = isWorkgroupMemory(atomic.memref.getType());
  auto rmw = dyn_cast<memref::AtomicRMWOp>(atomic.op);
  // LLVM's own loop for an extremum would swap even if nothing changes.
  if (atomic.needsLoop() || llvm::is_contained({Kind::maximumf, Kind::minimumf,
                                                Kind::maxnumf, Kind::minnumf},
                                               rmw.getKind()))
    atomic.replaceWithLoop(getScope(isWorkgroup));
  else if (rmw.getKind() == Kind::addf && rmw.getType().isF32() && !isWorkgroup)
    keepSubnormals(rmw);
}

/// PTX has no atomics on a thread's own memory, which needs none.
static void makePlain(const MemRefAtomic &atomic) {
  ImplicitLocOpBuilder b(atomic.op->getLoc(), atomic.op);
  Value old = memref::LoadOp::create(b, atomic.memref, atomic.indices);
  memref::StoreOp::create(b, atomic.update(b, old), atomic.memref,
                          atomic.indices);
  atomic.op->getResult(0).replaceAllUsesWith(old);
  atomic.op->erase();
}

static Value testForPrivate(const MemRefAtomic &atomic) {
  ImplicitLocOpBuilder b(atomic.op->getLoc(), atomic.op);
  Value address = arith::IndexCastOp::create(
      b, b.getI64Type(),
      memref::ExtractAlignedPointerAsIndexOp::create(b, atomic.memref));
  Value pointer =
      LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(), address);
  return LLVM::CallIntrinsicOp::create(
             b, b.getI1Type(), b.getStringAttr("llvm.nvvm.isspacep.local"),
             pointer)
      .getResult(0);
}

static void expandPrivateAtomics(gpu::GPUModuleOp module) {
  SmallVector<Operation *> ops;
  bool hasPrivateMemory = false;
  module.walk([&](Operation *op) {
    if (MemRefAtomic::match(op))
      ops.push_back(op);
    else if (auto alloca = dyn_cast<memref::AllocaOp>(op))
      hasPrivateMemory |= !isWorkgroupMemory(alloca.getType());
    else if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op))
      hasPrivateMemory |= kernel.getNumPrivateAttributions() != 0;
  });
  for (Operation *op : ops) {
    MemRefAtomic atomic = *MemRefAtomic::match(op);
    std::optional<bool> isPrivate = isThreadPrivate(atomic.memref);
    if (isPrivate.value_or(false))
      makePlain(atomic);
    else if (!isPrivate && hasPrivateMemory)
      makePlain(duplicate(op, testForPrivate(atomic)));
  }
}

/// Whether `op` could let a thread see an atomic that `memref` ops do not.
static bool mayObserveAtomics(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getVolatile_() || load.getOrdering() != Ordering::not_atomic;
  return isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp, LLVM::FenceOp,
             LLVM::InlineAsmOp>(op);
}

static void expandAtomics(gpu::GPUModuleOp module) {
  expandPrivateAtomics(module);

  // Only a result can tell a thread that another's atomic has happened. In
  // memory where none is used, as in a histogram, no order can be seen.
  SmallVector<Operation *> ops;
  bool isReadInGlobal = false, isReadInWorkgroup = false, mixesSpaces = false;
  module.walk([&](Operation *op) {
    mixesSpaces |= isa<memref::MemorySpaceCastOp>(op);
    if (mayObserveAtomics(op))
      isReadInGlobal = isReadInWorkgroup = true;
    if (auto atomic = MemRefAtomic::match(op)) {
      ops.push_back(op);
      (isWorkgroupMemory(atomic->memref.getType()) ? isReadInWorkgroup
                                                   : isReadInGlobal) |=
          !op->use_empty();
    } else if (auto rmw = dyn_cast<LLVM::AtomicRMWOp>(op);
               rmw && rmw.getOrdering() != Ordering::monotonic) {
      addFences(op, rmw.getOrdering(), rmw.getSyncscope().value_or(""));
      rmw.setOrdering(Ordering::monotonic);
    }
  });
  if (mixesSpaces)
    isReadInGlobal = isReadInWorkgroup = isReadInGlobal || isReadInWorkgroup;

  for (Operation *op : ops) {
    MemRefAtomic atomic = *MemRefAtomic::match(op);
    bool isWorkgroup = isWorkgroupMemory(atomic.memref.getType());
    if (isWorkgroup ? isReadInWorkgroup : isReadInGlobal)
      addFences(op, op->use_empty() ? Ordering::release : Ordering::acq_rel,
                getScope(isWorkgroup));
    expand(atomic);
  }
}

/// Nothing for a kind that LLVM lacks.
static std::optional<LLVM::AtomicBinOp> getInstruction(Kind kind) {
  using Instruction = LLVM::AtomicBinOp;
  static constexpr std::pair<Kind, Instruction> all[] = {
      {Kind::addf, Instruction::fadd},
      {Kind::addi, Instruction::add},
      {Kind::andi, Instruction::_and},
      {Kind::assign, Instruction::xchg},
      {Kind::maxs, Instruction::max},
      {Kind::maxu, Instruction::umax},
      {Kind::mins, Instruction::min},
      {Kind::minu, Instruction::umin},
      {Kind::maximumf, Instruction::fmaximum},
      {Kind::maxnumf, Instruction::fmax},
      {Kind::minimumf, Instruction::fminimum},
      {Kind::minnumf, Instruction::fmin},
      {Kind::ori, Instruction::_or},
      {Kind::xori, Instruction::_xor}};
  for (auto [own, instruction] : all)
    if (own == kind)
      return instruction;
  return std::nullopt;
}

/// Upstream's lowering would give `op` an ordering, and the system's scope.
static LogicalResult makeRelaxed(Operation *op,
                                 const LLVMTypeConverter &converter) {
  auto rmw = dyn_cast<memref::AtomicRMWOp>(op);
  std::optional<LLVM::AtomicBinOp> instruction =
      rmw ? getInstruction(rmw.getKind()) : std::nullopt;
  MemRefType type = MemRefAtomic::match(op)->memref.getType();
  if (!instruction || !type.isStrided() || !converter.convertType(type))
    return emitError(op->getLoc()) << "cannot lower '" << op->getName()
                                   << "' on " << type << " for CUDA";

  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto cast = [&](Value value, Type to) {
    return value.getType() == to
               ? value
               : UnrealizedConversionCastOp::create(b, to, value).getResult(0);
  };
  auto convert = [&](Value value) {
    return cast(value, converter.convertType(value.getType()));
  };
  Value descriptor = convert(rmw.getMemref());
  Value pointer = LLVM::getStridedElementPtr(
      b, b.getLoc(), converter, type, descriptor,
      llvm::map_to_vector(rmw.getIndices(), convert));
  Value old = LLVM::AtomicRMWOp::create(
      b, *instruction, pointer, convert(rmw.getValue()), Ordering::monotonic,
      getScope(isWorkgroupMemory(type)));
  rmw.replaceAllUsesWith(cast(old, rmw.getType()));
  rmw.erase();
  return success();
}

static LogicalResult lowerAtomics(gpu::GPUModuleOp module) {
  expandAtomics(module);
  std::unique_ptr<LLVMTypeConverter> converter;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (!MemRefAtomic::match(op))
      return success();
    if (!converter)
      converter = createNVVMTypeConverter(module.getContext());
    return makeRelaxed(op, *converter);
  });
  return failure(result.wasInterrupted());
}

namespace {
struct CUDALowerAtomicsPass
    : disc_ral::impl::CUDALowerAtomicsPassBase<CUDALowerAtomicsPass> {
  void runOnOperation() override {
    if (!isForCuda(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(lowerAtomics(getOperation())))
      signalPassFailure();
  }
};
} // namespace
