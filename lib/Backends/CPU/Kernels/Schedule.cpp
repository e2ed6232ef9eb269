//===- Schedule.cpp - Which threads become the lanes of a vector ----------===//

#include "Schedule.h"

#include "Backends/Common/Builder.h"
#include "Backends/Common/Warps.h"
#include "KernelModule.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUCHOOSELANESPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// An access that is not one vector is code for every lane, and LLVM's time
/// grows with the square of that. A kernel with more is compiled for size.
static constexpr int64_t kMaxLaneAccesses = 8192;

namespace {
struct CPUChooseLanesPass
    : KernelPass<disc_ral::impl::CPUChooseLanesPassBase<CPUChooseLanesPass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Scalar;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

Schedule Schedule::read(CpuKernelOp kernel) {
  return {static_cast<unsigned>(*kernel.getAxis()), *kernel.getWidth(),
          kernel.getFlattensBlock(), kernel.getCompact()};
}

int64_t disc_ral::getAccessBytes(Operation *access, int64_t pointerBytes) {
  Type type =
      (isa<LLVM::LoadOp>(access) ? access->getResult(0) : access->getOperand(0))
          .getType();
  if (!type.isIntOrFloat())
    return pointerBytes;
  unsigned bits = type.getIntOrFloatBitWidth();
  return bits >= 8 && bits <= 64 && llvm::isPowerOf2_32(bits) ? bits / 8 : 0;
}

ShapeAnalysis disc_ral::analyzeShapes(const ScalarKernel &kernel,
                                      const Schedule &schedule) {
  Block &body = kernel.getBody();
  SmallVector<Shape> shapes(body.getNumArguments(), Shape::uniform(true));
  for (unsigned id : {kThreadId + 0u, kThreadId + 1u, kThreadId + 2u, +kWarpId})
    shapes[id] = Shape::uniform();
  shapes[kLaneId] = Shape::linear(1);
  shapes[schedule.laneId] = Shape::linear(schedule.width == 1 ? 0 : 1);
  for (const Buffer &buffer : kernel.buffers)
    if (buffer.kind == CpuBufferKind::Private)
      shapes[cast<BlockArgument>(buffer.argument).getArgNumber()] =
          Shape::linear(buffer.laneStride);
  return {body, shapes, schedule.width};
}

/// Whether the lanes of the load or store `op` are apart in memory.
static bool isScattered(Operation *op, const ShapeAnalysis &shapes) {
  std::optional<int64_t> stride =
      shapes.getDefined(op->getOperands().back()).stride;
  return stride != 0 && stride != getAccessBytes(op);
}

static bool isLarge(const ScalarKernel &kernel, const Schedule &schedule) {
  ShapeAnalysis shapes = analyzeShapes(kernel, schedule);
  int64_t count = 0;
  kernel.getBody().walk([&](Operation *op) {
    if (isa<LLVM::LoadOp, LLVM::StoreOp>(op) && isScattered(op, shapes))
      count += schedule.width;
  });
  return count > kMaxLaneAccesses;
}

static double getCost(Operation *op, const ShapeAnalysis &shapes,
                      unsigned width, double loopTrips) {
  double vector = std::max(1.0, width / 8.0);
  if (op->getNumRegions() != 0) {
    double cost = 1;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        cost += getCost(&nested, shapes, width, loopTrips);
    return isa<scf::WhileOp>(op) ? cost * loopTrips : cost;
  }
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op)) {
    if (isScattered(op, shapes))
      return 2.0 * width;
    return shapes.getDefined(op->getOperands().back()).stride == 0 ? 1 : vector;
  }
  if (isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp, LLVM::CallOp, CpuStopOp>(
          op))
    return 20.0 * width;
  if (op->getNumResults() == 0 || op->hasTrait<OpTrait::ConstantLike>())
    return 0;
  if (shapes[op->getResult(0)].kind != Shape::Varying)
    return 0.5;
  return isa<math::MathDialect>(op->getDialect()) ? 15 * vector : vector;
}

double disc_ral::estimateCost(const ScalarKernel &kernel,
                              const ShapeAnalysis &shapes, unsigned width,
                              double loopTrips) {
  return getCost(kernel.function, shapes, width, loopTrips);
}

static bool hasWarpOps(const ScalarKernel &kernel) {
  return !kernel.getId(kLaneId).use_empty() ||
         !kernel.getId(kWarpId).use_empty() ||
         kernel.getBody()
             .walk([](Operation *op) {
               return isa<gpu::ShuffleOp, gpu::SubgroupReduceOp,
                          gpu::SubgroupBroadcastOp>(op)
                          ? WalkResult::interrupt()
                          : WalkResult::advance();
             })
             .wasInterrupted();
}

/// The number of threads or blocks along the lanes, or zero if unknown.
static int64_t getExtent(const ScalarKernel &kernel, const Schedule &schedule) {
  if (schedule.flattensBlock)
    return kernel.block[0] * kernel.block[1] * kernel.block[2];
  return (schedule.isAcrossBlocks() ? kernel.grid
                                    : kernel.block)[schedule.getAxis()];
}

static Schedule chooseSchedule(const ScalarKernel &kernel) {
  const Extents &block = kernel.block;
  if (hasWarpOps(kernel)) {
    bool rowsAreWarps = (block[0] != 0 && block[0] % kWarpSize == 0) ||
                        (block[1] == 1 && block[2] == 1);
    return {kThreadId, kWarpSize, !rowsAreWarps};
  }

  bool acrossBlocks = block == Extents{1, 1, 1} && !kernel.checked &&
                      llvm::none_of(kernel.buffers, [](const Buffer &buffer) {
                        return buffer.kind == CpuBufferKind::Dynamic;
                      });
  Schedule best;
  double bestCost = INFINITY;
  for (unsigned axis = 0; axis < 3; ++axis) {
    Schedule schedule{(acrossBlocks ? kBlockId : kThreadId) + axis};
    int64_t extent = getExtent(kernel, schedule);
    // A block's y or z that is unknown is likely to be small.
    if (extent == 1 ||
        (extent == 0 && !acrossBlocks && axis != 0 && bestCost != INFINITY))
      continue;
    schedule.width = extent == 0 || extent >= kWarpSize
                         ? kWarpSize
                         : llvm::PowerOf2Ceil(extent);
    double lanes =
        extent == 0 ? schedule.width
                    : double(extent) / llvm::divideCeil(extent, schedule.width);
    double cost = estimateCost(kernel, analyzeShapes(kernel, schedule),
                               schedule.width, /*loopTrips=*/16) /
                  lanes;
    if (cost < bestCost)
      std::tie(best, bestCost) = std::pair(schedule, cost);
  }
  return best;
}

/// Whether most of the work is gathers in loops that lanes leave at different
/// times, as in a sparse row. Those cost more than each thread's own loads.
static bool isBetterAlone(const ScalarKernel &kernel,
                          const Schedule &schedule) {
  ShapeAnalysis shapes = analyzeShapes(kernel, schedule);
  if (hasWarpOps(kernel) || schedule.width == 1)
    return false;
  // Per thread, with half of the lanes idle.
  double together = 0, alone = 0;
  kernel.getBody().walk([&](Operation *op) {
    int depth = 0;
    bool diverges = false;
    for (auto loop = op->getParentOfType<scf::WhileOp>(); loop;
         loop = loop->getParentOfType<scf::WhileOp>(), ++depth)
      diverges |=
          shapes[loop.getConditionOp().getCondition()].kind == Shape::Varying;
    if (op->getNumRegions() != 0 || op->hasTrait<OpTrait::ConstantLike>() ||
        op->hasTrait<OpTrait::IsTerminator>())
      return;
    double trips = std::pow(16, depth);
    double own = isa<math::MathDialect>(op->getDialect()) ? 15 : 1;
    bool gathers = isa<LLVM::LoadOp, LLVM::StoreOp>(op) && diverges &&
                   shapes[op->getOperands().back()].kind == Shape::Varying;
    alone += trips * own;
    together += trips * (gathers ? 8 : own / 4);
  });
  return alone < together;
}

/// Collects the addresses derived from `pointer`. Returns the size of every
/// access through them, or zero if they differ or an address goes elsewhere.
static int64_t findElementBytes(Value pointer,
                                SmallVectorImpl<LLVM::GEPOp> &addresses) {
  int64_t bytes = 0;
  for (Values pending{pointer}; !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto address = dyn_cast<LLVM::GEPOp>(user)) {
        pending.push_back(addresses.emplace_back(address));
        continue;
      }
      if (!isa<LLVM::LoadOp, LLVM::StoreOp>(user) ||
          &use != &user->getOpOperands().back())
        return 0;
      int64_t own = getAccessBytes(user);
      auto alignment = user->getAttrOfType<IntegerAttr>("alignment");
      if (own == 0 || (bytes != 0 && own != bytes) ||
          (alignment && alignment.getInt() < own))
        return 0;
      bytes = own;
    }
  }
  return bytes;
}

/// Puts the lanes' copies of each element side by side where it can, so that a
/// uniform index is one vector. Otherwise each lane has its array in one piece.
static void layOutPrivateMemory(Buffer &buffer, unsigned width) {
  buffer.bytes = llvm::alignTo(buffer.bytes, buffer.alignment);
  SmallVector<LLVM::GEPOp> addresses;
  int64_t element = findElementBytes(buffer.argument, addresses);
  buffer.isInterleaved = element != 0;
  buffer.laneStride = element != 0 ? element : buffer.bytes;
  if (element == 0)
    return;
  for (LLVM::GEPOp address : addresses) {
    KernelBuilder b(address.getLoc(), address);
    address->setOperand(1, b.mul(address->getOperand(1), b.i64(width)));
  }
}

/// Erases the pure ops that nothing uses, such as a descriptor's spare fields.
static void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        eraseDeadOps(nested);
  }
}

/// Rewrites the start of the kernel, where it reads its ids.
static void addPrologue(ScalarKernel &kernel, const Schedule &schedule) {
  Block &body = kernel.getBody();
  Operation *first = &body.front();
  KernelBuilder b(first->getLoc(), first);
  auto getSize = [&](unsigned id, int64_t known) {
    return known != 0 ? b.i64(known) : kernel.getId(id);
  };
  Value position = kernel.getId(schedule.laneId);
  int64_t known = getExtent(kernel, schedule);
  Value extent = getSize(schedule.laneId + kBlockDim, known);

  if (schedule.flattensBlock) {
    SmallVector<OpOperand *> uses =
        llvm::to_vector(llvm::make_pointer_range(position.getUses()));
    Values sizes;
    for (unsigned axis = 0; axis < 3; ++axis)
      sizes.push_back(getSize(kBlockDim + axis, kernel.block[axis]));
    extent = b.mul(b.mul(sizes[0], sizes[1]), sizes[2]);
    Value x = LLVM::URemOp::create(b, position, sizes[0]);
    Value row = LLVM::UDivOp::create(b, position, sizes[0]);
    for (OpOperand *use : uses)
      use->set(x);
    kernel.getId(kThreadId + 1)
        .replaceAllUsesWith(LLVM::URemOp::create(b, row, sizes[1]));
    kernel.getId(kThreadId + 2)
        .replaceAllUsesWith(LLVM::UDivOp::create(b, row, sizes[1]));
  }
  if (known != 0 && known % schedule.width == 0)
    return;

  auto inside = scf::IfOp::create(
      b, b.compare(LLVM::ICmpPredicate::slt, position, extent), false);
  Block *then = inside.thenBlock();
  then->getOperations().splice(then->begin(), body.getOperations(),
                               first->getIterator(), std::prev(body.end()));
}

/// Whether a barrier is in the first side of a branch whose second has effects.
static bool hasBarrierBeforeElse(const ScalarKernel &kernel) {
  auto visit = [](gpu::BarrierOp barrier) {
    for (Region *region = barrier->getParentRegion(); region;
         region = region->getParentRegion()) {
      auto branch = dyn_cast<scf::IfOp>(region->getParentOp());
      if (branch && region == &branch.getThenRegion() &&
          !llvm::all_of(branch.getElseRegion().getOps(),
                        [](Operation &op) { return isMemoryEffectFree(&op); }))
        return WalkResult::interrupt();
    }
    return WalkResult::advance();
  };
  return kernel.getBody().walk(visit).wasInterrupted();
}

void disc_ral::eraseNeedlessBarriers(ScalarKernel &kernel,
                                     const Schedule &schedule) {
  int64_t threads = kernel.block[0] * kernel.block[1] * kernel.block[2];
  bool isOneGroup =
      threads == 1 || (threads != 0 && threads == getExtent(kernel, schedule) &&
                       threads <= schedule.width);
  // Those that put the two sides of a branch in order must stay.
  if (isOneGroup && !kernel.checked &&
      (threads == 1 || !hasBarrierBeforeElse(kernel)))
    kernel.getBody().walk([](gpu::BarrierOp barrier) { barrier.erase(); });
}

/// Picks the cheapest schedule, and rewrites `kernel` for it.
static Schedule applySchedule(ScalarKernel &kernel) {
  eraseDeadOps(kernel.getBody());
  Schedule schedule = chooseSchedule(kernel);
  if (isBetterAlone(kernel, schedule))
    schedule.width = 1;
  schedule.isCompact = isLarge(kernel, schedule);
  // Such a thread has vectors of its own, which LLVM finds again.
  if (schedule.isCompact && !hasWarpOps(kernel))
    schedule.width = 1;
  jamRows(kernel, schedule);

  for (Buffer &buffer : kernel.buffers) {
    if (schedule.isAcrossBlocks())
      buffer.kind = CpuBufferKind::Private;
    if (buffer.kind == CpuBufferKind::Private)
      layOutPrivateMemory(buffer, schedule.width);
  }
  addPrologue(kernel, schedule);
  return schedule;
}

LogicalResult CPUChooseLanesPass::runOnKernels(KernelModule &module, Machines) {
  for (CpuKernelOp record : module.kernels) {
    FailureOr<ScalarKernel> kernel = ScalarKernel::open(module, record);
    if (failed(kernel))
      return failure();
    Schedule schedule = applySchedule(*kernel);
    kernel->close();
    record.setForm(CpuKernelForm::Grouped);
    record.setAxis(static_cast<CpuLaneAxis>(schedule.laneId));
    record.setWidth(schedule.width);
    record.setFlattensBlock(schedule.flattensBlock);
    record.setCompact(schedule.isCompact);
    if (record.getBlock() != ArrayRef(kernel->block))
      record.setJammedBlock(kernel->block);
  }
  return success();
}
