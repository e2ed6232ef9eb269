//===- KernelOps.cpp - Kernel ops that both devices expand alike ----------===//

#include "KernelOps.h"

#include "Conversion/Expand/Expand.h"
#include "Warps.h"
#include "disc-ral/Support/Rewrites.h"
#include "disc-ral/Support/Structure.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/Transforms/VectorDistribution.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
/// Each `expand` returns the replacements of the op's results.
class KernelOpExpander {
public:
  explicit KernelOpExpander(gpu::GPUModuleOp module)
      : symbols(module), b(module.getLoc(), module.getContext()) {}
  void visit(Operation *op);

private:
  using Values = SmallVector<Value>;
  Values expand(gpu::AllReduceOp op);
  Values expand(gpu::ShuffleOp op);
  Values expand(gpu::RotateOp op);
  Values expand(gpu::GlobalIdOp op);
  Values expand(gpu::NumSubgroupsOp) { return {getNumWarps()}; }
  Values expand(gpu::SubgroupSizeOp) { return {getIndex(kWarpSize)}; }
  Values expand(memref::CopyOp op);

  Value getI32(int32_t value) {
    return arith::ConstantIntOp::create(b, value, 32);
  }
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Value toI32(Value index) {
    return arith::IndexCastOp::create(b, b.getI32Type(), index);
  }
  Value getLane() { return toI32(gpu::LaneIdOp::create(b, nullptr)); }
  Value getBit(Value index) {
    return arith::ShLIOp::create(b, getI32(1), toI32(index));
  }
  Value getNumWarps();
  Value readLane(Value value, Value lane, Value width) {
    return gpu::ShuffleOp::create(b, value, lane, width, gpu::ShuffleMode::IDX)
        .getShuffleResult();
  }
  Value getWarpBuffer(Type element, int64_t size);
  Value findWarps(gpu::AllReduceOp op, Value warp);
  Value fold(gpu::AllReduceOp op, Value bits, function_ref<Value(Value)> get);

  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  DenseMap<Type, memref::GlobalOp> buffers;
};
} // namespace

Value KernelOpExpander::getNumWarps() {
  Value threads = getIndex(1);
  for (auto axis : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    threads =
        arith::MulIOp::create(b, threads, gpu::BlockDimOp::create(b, axis));
  return arith::DivUIOp::create(
      b, arith::AddIOp::create(b, threads, getIndex(kWarpSize - 1)),
      getIndex(kWarpSize));
}

/// Workgroup memory that the reductions share; each ends with a barrier.
Value KernelOpExpander::getWarpBuffer(Type element, int64_t size) {
  auto type = MemRefType::get(
      {size}, element, AffineMap(),
      b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  memref::GlobalOp &global = buffers[type];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = memref::GlobalOp::create(
        detached, b.getLoc(), getUnusedName(symbols, "disc_ral_reduction"),
        b.getStringAttr("private"), type, b.getUnitAttr(), false, nullptr);
    symbols.insert(global, symbols.getOp()->getRegion(0).front().begin());
  }
  return memref::GetGlobalOp::create(b, type, global.getName());
}

/// Reduces `get(i)` over the set bits `i` of `bits`, in order.
Value KernelOpExpander::fold(gpu::AllReduceOp op, Value bits,
                             function_ref<Value(Value)> get) {
  Value first = get(math::CountTrailingZerosOp::create(b, bits));
  Value others =
      arith::AndIOp::create(b, bits, arith::SubIOp::create(b, bits, getI32(1)));
  return forEachBit(b, others, first, [&](Value i, ValueRange sum) -> Values {
    if (op.getOp())
      return {combine(b, b.getLoc(), *op.getOp(), sum[0], get(i))};
    Block &body = op.getBody().front();
    IRMapping mapping;
    mapping.map(body.getArguments(), Values{sum[0], get(i)});
    for (Operation &nested : body.without_terminator())
      b.clone(nested, mapping);
    return {mapping.lookup(body.getTerminator()->getOperand(0))};
  })[0];
}

/// The warps that take part in `op`, one bit each.
Value KernelOpExpander::findWarps(gpu::AllReduceOp op, Value warp) {
  if (isConvergent(op))
    return arith::ShRUIOp::create(
        b, getI32(-1),
        arith::SubIOp::create(b, getI32(kWarpSize), toI32(getNumWarps())));
  // Whole warps may have exited, so those that are here sign in.
  Value word = getWarpBuffer(b.getI32Type(), 1);
  Value zero = getIndex(0);
  memref::StoreOp::create(b, getI32(0), word, zero);
  gpu::BarrierOp::create(b);
  memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::ori, getBit(warp), word,
                              zero);
  gpu::BarrierOp::create(b);
  return memref::LoadOp::create(b, word, zero);
}

KernelOpExpander::Values KernelOpExpander::expand(gpu::AllReduceOp op) {
  bool convergent = isConvergent(op);
  Value value = op.getValue(), partial;
  if (op.getOp()) {
    partial = gpu::SubgroupReduceOp::create(b, value, *op.getOp(), convergent);
  } else {
    Value lanes = gpu::SubgroupReduceOp::create(
        b, getBit(gpu::LaneIdOp::create(b, nullptr)),
        gpu::AllReduceOperation::OR, convergent);
    partial = fold(op, lanes, [&](Value lane) {
      return readLane(value, lane, getI32(kWarpSize));
    });
  }

  Value warp = gpu::SubgroupIdOp::create(b, nullptr);
  Value warps = findWarps(op, warp);
  Value partials = getWarpBuffer(value.getType(), kWarpSize);
  memref::StoreOp::create(b, partial, partials, warp);
  gpu::BarrierOp::create(b);
  Value total = fold(op, warps, [&](Value i) -> Value {
    Value index = arith::IndexCastUIOp::create(b, b.getIndexType(), i);
    return memref::LoadOp::create(b, partials, index);
  });
  gpu::BarrierOp::create(b);
  return {total};
}

/// A lane whose source is out of range keeps its own value, as on CUDA.
KernelOpExpander::Values KernelOpExpander::expand(gpu::ShuffleOp op) {
  Value lane = getLane(), source = op.getOffset(), width = op.getWidth();
  if (op.getMode() == gpu::ShuffleMode::XOR)
    source = arith::XOrIOp::create(b, lane, source);
  else if (op.getMode() == gpu::ShuffleMode::DOWN)
    source = arith::AddIOp::create(b, lane, source);
  else if (op.getMode() == gpu::ShuffleMode::UP)
    source = arith::SubIOp::create(b, lane, source);
  else if (getConstantIntValue(width) == kWarpSize)
    return {readLane(op.getValue(),
                     arith::AndIOp::create(b, source, getI32(kWarpSize - 1)),
                     width),
            arith::ConstantIntOp::create(b, 1, 1)};

  width = b.createOrFold<arith::MinUIOp>(width, getI32(kWarpSize));
  Value valid = arith::AndIOp::create(
      b, arith::CmpIOp::create(b, Predicate::ult, source, width),
      arith::CmpIOp::create(b, Predicate::ult, lane, width));
  source = arith::SelectOp::create(b, valid, source, lane);
  return {readLane(op.getValue(), source, width), valid};
}

KernelOpExpander::Values KernelOpExpander::expand(gpu::RotateOp op) {
  int32_t size = std::min(op.getWidth(), kWarpSize);
  Value lane = getLane(), width = getI32(size);
  Value valid = arith::CmpIOp::create(b, Predicate::ult, lane, width);
  Value source = arith::AndIOp::create(
      b, arith::AddIOp::create(b, lane, getI32(op.getOffset())),
      getI32(size - 1));
  source = arith::SelectOp::create(b, valid, source, lane);
  return {readLane(op.getValue(), source, width), valid};
}

KernelOpExpander::Values KernelOpExpander::expand(gpu::GlobalIdOp op) {
  gpu::Dimension axis = op.getDimension();
  Value block = gpu::BlockIdOp::create(b, axis);
  Value first =
      arith::MulIOp::create(b, block, gpu::BlockDimOp::create(b, axis));
  return {arith::AddIOp::create(b, first, gpu::ThreadIdOp::create(b, axis))};
}

KernelOpExpander::Values KernelOpExpander::expand(memref::CopyOp op) {
  Values sizes = getValueOrCreateConstantIndexOp(
      b, b.getLoc(), memref::getMixedSizes(b, b.getLoc(), op.getSource()));
  Values zeros(sizes.size(), getIndex(0)), ones(sizes.size(), getIndex(1));
  scf::buildLoopNest(b, b.getLoc(), zeros, sizes, ones,
                     [&](OpBuilder &, Location, ValueRange at) {
                       Value value =
                           memref::LoadOp::create(b, op.getSource(), at);
                       memref::StoreOp::create(b, value, op.getTarget(), at);
                     });
  return {};
}

void KernelOpExpander::visit(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedMemRefType>))
    return;
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  TypeSwitch<Operation *>(op)
      .Case<gpu::AllReduceOp, gpu::ShuffleOp, gpu::RotateOp, gpu::GlobalIdOp,
            gpu::NumSubgroupsOp, gpu::SubgroupSizeOp, memref::CopyOp>(
          [&](auto typed) {
            op->replaceAllUsesWith(expand(typed));
            op->erase();
          });
}

/// Values pass to and from lane 0 through workgroup memory, between barriers.
static LogicalResult expandSingleLaneRegions(gpu::GPUModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](gpu::WarpExecuteOnLane0Op op) { ops.push_back(op); });
  if (ops.empty())
    return success();
  for (Operation *op : ops)
    if (op->getNumOperands() + op->getNumResults() > 1 && !isConvergent(op))
      return op->emitOpError("with operands or results must be reached by all "
                             "threads of the block");

  // With values going one way only, upstream has one barrier, and the next turn
  // of a loop would overwrite what is still being read.
  for (Operation *op : ops) {
    OpBuilder b(op);
    if ((op->getNumOperands() > 1) != (op->getNumResults() != 0))
      gpu::BarrierOp::create(b, op->getLoc());
  }

  vector::WarpExecuteOnLane0LoweringOptions options;
  options.warpAllocationFn = [](Location loc, OpBuilder &builder,
                                gpu::WarpExecuteOnLane0Op, Type type) -> Value {
    ImplicitLocOpBuilder b(loc, builder);
    auto vector = dyn_cast<VectorType>(type);
    SmallVector<int64_t> shape{kWarpSize};
    llvm::append_range(shape,
                       vector ? vector.getShape() : ArrayRef<int64_t>(1));
    auto all = memref::AllocaOp::create(
        b, MemRefType::get(
               shape, getElementTypeOrSelf(type), AffineMap(),
               b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)));
    // Each warp has one row.
    SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0)),
        strides(shape.size(), b.getIndexAttr(1)),
        sizes = getAsIndexOpFoldResult(b.getContext(), shape);
    offsets[0] = gpu::SubgroupIdOp::create(b, nullptr).getResult();
    sizes[0] = strides[0];
    return memref::SubViewOp::create(
        b,
        memref::SubViewOp::inferRankReducedResultType(
            ArrayRef(shape).drop_front(), all.getType(), offsets, sizes,
            strides),
        all, offsets, sizes, strides);
  };
  options.warpSyncronizationFn = [](Location loc, OpBuilder &builder,
                                    gpu::WarpExecuteOnLane0Op) {
    gpu::BarrierOp::create(builder, loc);
  };
  RewritePatternSet patterns(module.getContext());
  vector::populateWarpExecuteOnLane0OpToScfForPattern(patterns, options);
  return applyOpPatternsGreedily(
      ops, std::move(patterns),
      getGreedyConfig().setStrictness(GreedyRewriteStrictness::ExistingOps));
}

LogicalResult disc_ral::expandKernelOps(gpu::GPUModuleOp module) {
  if (failed(expandSingleLaneRegions(module)))
    return failure();
  WalkResult result = module.walk([](Operation *op) {
    if (isa_and_present<RalDialect>(op->getDialect()))
      return WalkResult(op->emitOpError(
          "cannot be in a kernel: only host code has the context"));
    if (auto forall = dyn_cast<scf::ForallOp>(op);
        forall && (forall.getMapping() || forall.getNumResults() != 0))
      return WalkResult(
          op->emitOpError("in a kernel can have no mapping and no results"));
    // A thread runs a parallel loop alone, so in order.
    return WalkResult(isa<gpu::AllReduceOp>(op)
                          ? liftToStructuredControlFlow(op)
                          : serializeLoop(op));
  });
  if (result.wasInterrupted())
    return failure();
  KernelOpExpander expander(module);
  module.walk([&](Operation *op) { expander.visit(op); });
  return success();
}
