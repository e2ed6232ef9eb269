//===- WarpOps.cpp - Warp ops as NVVM's shuffles --------------------------===//
//
// Upstream's lowering gives a narrow shuffle the wrong clamp, takes 32-bit
// values only, and reduces over lanes that are off or do not exist.
//

#include "Backends/Common/Warps.h"
#include "Divergence.h"
#include "Kernels.h"
#include "Modules.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALOWERWARPOPSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
struct WarpBuilder : ImplicitLocOpBuilder {
  /// `members` are the lanes that reach `op`.
  explicit WarpBuilder(Operation *op, Value members = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op), members(members) {}

  Value lower(gpu::ShuffleOp op) {
    return read(op.getValue(), op.getOffset(), members);
  }
  Value lower(gpu::SubgroupReduceOp op);
  Value lower(gpu::SubgroupBroadcastOp op);
  Value lower(gpu::SubgroupIdOp op);

private:
  Value i32(int32_t value) {
    return arith::ConstantIntOp::create(*this, value, 32);
  }
  /// The `value` of lane `source`. All of `lanes` must run this.
  Value read(Value value, Value source, Value lanes);
  Value reduce(gpu::SubgroupReduceOp op, bool isWholeWarp);

  Value members;
};
} // namespace

Value WarpBuilder::read(Value value, Value source, Value lanes) {
  Type type = value.getType();
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Value> elements;
    for (Value element :
         vector::ToElementsOp::create(*this, value).getResults())
      elements.push_back(read(element, source, lanes));
    return vector::FromElementsOp::create(*this, vector, elements);
  }
  if (type.isIndex())
    return arith::IndexCastOp::create(
        *this, type,
        read(arith::IndexCastOp::create(*this, getI64Type(), value), source,
             lanes));

  auto resize = [&](Value bits, unsigned width) -> Value {
    unsigned from = bits.getType().getIntOrFloatBitWidth();
    if (from == width)
      return bits;
    if (from < width)
      return arith::ExtUIOp::create(*this, getIntegerType(width), bits);
    return arith::TruncIOp::create(*this, getIntegerType(width), bits);
  };
  unsigned width = type.getIntOrFloatBitWidth();
  Value bits = createOrFold<arith::BitcastOp>(getIntegerType(width), value);
  Value result = arith::ConstantIntOp::create(*this, 0, width);
  for (unsigned position = 0; position < width; position += 32) {
    Value shift = arith::ConstantIntOp::create(*this, position, width);
    Value word = NVVM::ShflOp::create(
        *this, getI32Type(), lanes,
        resize(createOrFold<arith::ShRUIOp>(bits, shift), 32), source,
        i32(kWarpSize - 1), NVVM::ShflKind::idx, UnitAttr());
    result = createOrFold<arith::OrIOp>(
        createOrFold<arith::ShLIOp>(resize(word, width), shift), result);
  }
  return createOrFold<arith::BitcastOp>(type, result);
}

Value WarpBuilder::lower(gpu::SubgroupBroadcastOp op) {
  Value source = op.getLane();
  if (!source)
    source = math::CountTrailingZerosOp::create(*this, members);
  return read(op.getSrc(), source, members);
}

/// A butterfly, whose pairs are the CPU's, so that floats round alike. After a
/// step, the lanes that differ only in the bits done so far have the same sum.
/// So any of those can stand in for a partner that is missing.
Value WarpBuilder::reduce(gpu::SubgroupReduceOp op, bool isWholeWarp) {
  uint64_t stride = op.getClusterStride();
  uint64_t size = op.getClusterSize().value_or(kWarpSize);
  // Lanes of one cluster differ in these bits only.
  uint64_t varying = (size - 1) * stride % kWarpSize;
  Value lane = NVVM::LaneIdOp::create(*this, getI32Type());
  Value sum = op.getValue();
  auto add = [&](Value source, Value lanes) {
    return combine(*this, getLoc(), op.getOp(), sum, read(sum, source, lanes));
  };
  uint32_t done = 0, peersOfZero = 1;
  for (int32_t distance = kWarpSize / 2; distance != 0; distance /= 2) {
    if (!(distance & varying))
      continue;
    Value partner = arith::XOrIOp::create(*this, lane, i32(distance));
    if (isWholeWarp) {
      sum = add(partner, i32(-1));
      continue;
    }
    Value peers = arith::ShLIOp::create(
        *this, i32(peersOfZero),
        arith::AndIOp::create(*this, partner, i32(~done)));
    peers = arith::AndIOp::create(*this, peers, members);
    Value any = arith::CmpIOp::create(*this, Predicate::ne, peers, i32(0));
    Value source = arith::SelectOp::create(
        *this, any, math::CountTrailingZerosOp::create(*this, peers), lane);
    sum = arith::SelectOp::create(*this, any, add(source, members), sum);
    done |= distance;
    peersOfZero |= peersOfZero << distance;
  }
  return sum;
}

Value WarpBuilder::lower(gpu::SubgroupReduceOp op) {
  if (std::optional<int64_t> known = getConstantIntValue(members))
    return reduce(op, *known == -1);
  auto whole = scf::IfOp::create(
      *this, op.getType(),
      arith::CmpIOp::create(*this, Predicate::eq, members, i32(-1)), true);
  for (Block *block : {whole.thenBlock(), whole.elseBlock()}) {
    setInsertionPointToStart(block);
    scf::YieldOp::create(*this, reduce(op, block == whole.thenBlock()));
  }
  return whole.getResult(0);
}

Value WarpBuilder::lower(gpu::SubgroupIdOp) {
  Value position = gpu::ThreadIdOp::create(*this, gpu::Dimension::z);
  for (auto axis : {gpu::Dimension::y, gpu::Dimension::x}) {
    position = arith::MulIOp::create(*this, position,
                                     gpu::BlockDimOp::create(*this, axis));
    position = arith::AddIOp::create(*this, position,
                                     gpu::ThreadIdOp::create(*this, axis));
  }
  return arith::DivUIOp::create(
      *this, position, arith::ConstantIndexOp::create(*this, kWarpSize));
}

static bool isExchange(Operation *op) {
  // Other shuffles are for disc-expand-ops to rewrite first.
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    if (shuffle.getMode() != gpu::ShuffleMode::IDX ||
        !shuffle.getValid().use_empty())
      return false;
  return isa<gpu::ShuffleOp, gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp>(
             op) &&
         getElementTypeOrSelf(op->getResult(0)).isSignlessIntOrIndexOrFloat();
}

bool disc_ral::isWarpOp(Operation *op) {
  return isExchange(op) || isa<gpu::BarrierOp, gpu::SubgroupIdOp>(op);
}

static LogicalResult lowerWarpOps(gpu::GPUModuleOp module) {
  auto lower = [](Operation *op, Value members) {
    TypeSwitch<Operation *>(op)
        .Case<gpu::ShuffleOp, gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp,
              gpu::SubgroupIdOp>([&](auto typed) {
          op->getResult(0).replaceAllUsesWith(
              WarpBuilder(op, members).lower(typed));
          op->erase();
        });
  };
  module.walk([&](gpu::SubgroupIdOp op) { lower(op, nullptr); });
  return lowerCollectives(module, isExchange, lower);
}

namespace {
struct CUDALowerWarpOpsPass
    : disc_ral::impl::CUDALowerWarpOpsPassBase<CUDALowerWarpOpsPass> {
  void runOnOperation() override {
    if (!isForCuda(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(lowerWarpOps(getOperation())))
      signalPassFailure();
  }
};
} // namespace
