//===- WarpOps.cpp - Warp ops as NVVM's shuffles --------------------------===//
//
// Upstream's lowering gives a narrow shuffle the wrong clamp, takes 32-bit
// values only, and reduces over lanes that are off or do not exist.
//

#include "../Warps.h"
#include "GPUToCUDA.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
struct WarpBuilder : ImplicitLocOpBuilder {
  explicit WarpBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value lower(gpu::ShuffleOp op);
  Value lower(gpu::SubgroupReduceOp op);
  Value lower(gpu::SubgroupBroadcastOp op);
  Value lower(gpu::SubgroupIdOp op);

private:
  Value i32(int32_t value) {
    return arith::ConstantIntOp::create(*this, value, 32);
  }
  Value getLane() { return NVVM::LaneIdOp::create(*this, getI32Type()); }
  /// The lanes that run `op` together.
  Value getMembers(Operation *op);
  /// The `value` of lane `source`. All of `members` must run this.
  Value read(Value value, Value source, Value members);
};
} // namespace

Value WarpBuilder::getMembers(Operation *op) {
  Type type = getI32Type();
  if (isConvergent(op))
    return NVVM::VoteSyncOp::create(*this, type, i32(-1),
                                    arith::ConstantIntOp::create(*this, 1, 1),
                                    NVVM::VoteSyncKind::ballot);
  return LLVM::CallIntrinsicOp::create(
             *this, type, getStringAttr("llvm.nvvm.activemask"), ValueRange())
      .getResult(0);
}

Value WarpBuilder::read(Value value, Value source, Value members) {
  Type type = value.getType();
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Value> elements;
    for (Value element :
         vector::ToElementsOp::create(*this, value).getResults())
      elements.push_back(read(element, source, members));
    return vector::FromElementsOp::create(*this, vector, elements);
  }
  if (type.isIndex())
    return arith::IndexCastOp::create(
        *this, type,
        read(arith::IndexCastOp::create(*this, getI64Type(), value), source,
             members));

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
        *this, getI32Type(), members,
        resize(createOrFold<arith::ShRUIOp>(bits, shift), 32), source,
        i32(kWarpSize - 1), NVVM::ShflKind::idx, UnitAttr());
    result = createOrFold<arith::OrIOp>(
        createOrFold<arith::ShLIOp>(resize(word, width), shift), result);
  }
  return createOrFold<arith::BitcastOp>(type, result);
}

/// A lane past the width reads itself, so it is a group of its own.
Value WarpBuilder::lower(gpu::ShuffleOp op) {
  Value members = i32(-1);
  if (getConstantIntValue(op.getWidth()) != kWarpSize) {
    Value lane = getLane();
    members = arith::SelectOp::create(
        *this,
        arith::CmpIOp::create(*this, Predicate::ult, lane, op.getWidth()),
        arith::ShRUIOp::create(
            *this, members,
            arith::SubIOp::create(*this, i32(kWarpSize), op.getWidth())),
        arith::ShLIOp::create(*this, i32(1), lane));
  }
  return read(op.getValue(), op.getOffset(), members);
}

Value WarpBuilder::lower(gpu::SubgroupBroadcastOp op) {
  Value members = getMembers(op);
  Value source = op.getLane();
  if (!source)
    source = math::CountTrailingZerosOp::create(*this, members);
  return read(op.getSrc(), source, members);
}

Value WarpBuilder::lower(gpu::SubgroupReduceOp op) {
  uint64_t stride = op.getClusterStride();
  uint64_t size = op.getClusterSize().value_or(kWarpSize);
  // Lanes of one cluster differ in these bits only.
  auto varying = static_cast<int32_t>((size - 1) * stride % kWarpSize);
  Value members = getMembers(op), lane = getLane();
  auto whole = scf::IfOp::create(
      *this, op.getType(),
      arith::CmpIOp::create(*this, Predicate::eq, members, i32(-1)), true);

  setInsertionPointToStart(whole.thenBlock());
  Value sum = op.getValue();
  for (int32_t distance = kWarpSize / 2; distance != 0; distance /= 2)
    if (distance & varying)
      sum = combine(*this, getLoc(), op.getOp(), sum,
                    read(sum, arith::XOrIOp::create(*this, lane, i32(distance)),
                         i32(-1)));
  scf::YieldOp::create(*this, sum);

  // With lanes missing, a butterfly loses values. Visit those that are there.
  setInsertionPointToStart(whole.elseBlock());
  Value no = arith::ConstantIntOp::create(*this, 0, 1);
  ValueRange state = forEachBit(
      *this, members, {op.getValue(), no}, [&](Value other, ValueRange state) {
        Value term = read(op.getValue(), other, members);
        Value difference = arith::AndIOp::create(
            *this, arith::XOrIOp::create(*this, other, lane), i32(~varying));
        Value counts =
            arith::CmpIOp::create(*this, Predicate::eq, difference, i32(0));
        Value added = arith::SelectOp::create(
            *this, state[1],
            combine(*this, getLoc(), op.getOp(), state[0], term), term);
        return SmallVector<Value>{
            arith::SelectOp::create(*this, counts, added, state[0]),
            arith::OrIOp::create(*this, state[1], counts)};
      });
  scf::YieldOp::create(*this, state[0]);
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

void disc_ral::lowerWarpOpsToNVVM(gpu::GPUModuleOp module) {
  module.walk([](Operation *op) {
    // Other shuffles are for disc-expand-ops to rewrite first.
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      if (shuffle.getMode() != gpu::ShuffleMode::IDX ||
          !shuffle.getValid().use_empty())
        return;
    TypeSwitch<Operation *>(op)
        .Case<gpu::ShuffleOp, gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp,
              gpu::SubgroupIdOp>([&](auto typed) {
          Type element = getElementTypeOrSelf(op->getResult(0));
          if (!element.isSignlessIntOrIndexOrFloat())
            return;
          op->getResult(0).replaceAllUsesWith(WarpBuilder(op).lower(typed));
          op->erase();
        });
  });
}
