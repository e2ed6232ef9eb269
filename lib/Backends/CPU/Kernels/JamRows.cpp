//===- JamRows.cpp - One thread does the work of several rows -------------===//
//
// A narrow group in a loop waits for its own sums, and loads again what the row
// before it loaded. Jamming the loops of a few rows into one cures both.
//

#include "Backends/Common/Builder.h"
#include "Schedule.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kRows = 4;
/// The 32-bit lanes that one row's loop may carry, so that those of all rows
/// fit in half of AVX2's registers.
static constexpr int64_t kMaxCarriedLanes = 16;

namespace {
class Jammer {
public:
  /// `acrossRows` tells how values differ from one row to the next.
  Jammer(KernelBuilder &b, const ShapeAnalysis &acrossRows)
      : b(b), acrossRows(acrossRows) {}

  void copy(llvm::iterator_range<Block::iterator> ops);

  std::array<IRMapping, kRows> rows;

private:
  bool isShared(Value value) const {
    return acrossRows.getDefined(value).isUniform();
  }
  Values pack(ValueRange sources, ValueRange targets);
  void unpack(ValueRange targets, ValueRange packed);
  Values copyBlock(Block *block, ValueRange targets);
  void copyIf(scf::IfOp op);
  void copyWhile(scf::WhileOp op);
  void copyRowByRow(Operation *op);

  KernelBuilder &b;
  const ShapeAnalysis &acrossRows;
};
} // namespace

Values Jammer::pack(ValueRange sources, ValueRange targets) {
  Values packed;
  for (auto [source, target] : llvm::zip_equal(sources, targets))
    for (int64_t row = 0; row < (isShared(target) ? 1 : kRows); ++row)
      packed.push_back(rows[row].lookupOrDefault(source));
  return packed;
}

void Jammer::unpack(ValueRange targets, ValueRange packed) {
  for (Value target : targets) {
    for (int64_t row = 0; row < kRows; ++row)
      rows[row].map(target, packed[isShared(target) ? 0 : row]);
    packed = packed.drop_front(isShared(target) ? 1 : kRows);
  }
}

Values Jammer::copyBlock(Block *block, ValueRange targets) {
  if (!block)
    return {};
  copy(block->without_terminator());
  return pack(block->getTerminator()->getOperands(), targets);
}

/// As a loop, for an op without results that seldom runs.
void Jammer::copyRowByRow(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  b.repeat(b.i64(kRows), [&](Value current) {
    IRMapping mapping;
    for (Value value : used) {
      Value chosen = rows[0].lookupOrDefault(value);
      for (int64_t row = 1; row < kRows && !isShared(value); ++row)
        chosen =
            b.select(b.compare(LLVM::ICmpPredicate::eq, current, b.i64(row)),
                     rows[row].lookupOrDefault(value), chosen);
      mapping.map(value, chosen);
    }
    b.clone(*op, mapping);
  });
}

void Jammer::copyIf(scf::IfOp op) {
  Value all;
  for (Value condition : pack(op.getCondition(), op.getCondition()))
    all = all ? LLVM::AndOp::create(b, all, condition) : condition;
  Values results = b.ifElse(
      all, [&] { return copyBlock(op.thenBlock(), op.getResults()); },
      [&] {
        if (isShared(op.getCondition()))
          return copyBlock(op.elseBlock(), op.getResults());
        copyRowByRow(op);
        return Values();
      });
  unpack(op.getResults(), results);
}

void Jammer::copyWhile(scf::WhileOp op) {
  scf::ConditionOp exit = op.getConditionOp();
  Values results = b.whileLoop(
      pack(op.getInits(), op.getBeforeArguments()),
      [&](ValueRange packed) {
        unpack(op.getBeforeArguments(), packed);
        copy(op.getBeforeBody()->without_terminator());
        Values passed = pack(exit.getCondition(), exit.getCondition());
        llvm::append_range(passed,
                           pack(exit.getArgs(), op.getAfterArguments()));
        return passed;
      },
      [&](ValueRange packed) {
        unpack(op.getAfterArguments(), packed);
        return copyBlock(op.getAfterBody(), op.getBeforeArguments());
      });
  unpack(op.getResults(), results);
}

void Jammer::copy(llvm::iterator_range<Block::iterator> ops) {
  for (Operation &op : ops) {
    b.setLoc(op.getLoc());
    auto branch = dyn_cast<scf::IfOp>(op);
    auto loop = dyn_cast<scf::WhileOp>(op);
    auto hasLoop = [&] {
      return op.walk([](scf::WhileOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
    };
    if (branch && (isShared(branch.getCondition()) ||
                   (op.getNumResults() == 0 && hasLoop()))) {
      copyIf(branch);
    } else if (loop && isShared(loop.getConditionOp().getCondition())) {
      copyWhile(loop);
    } else if (op.getNumRegions() == 0 && op.getNumResults() == 1 &&
               isShared(op.getResult(0))) {
      unpack(op.getResults(), b.clone(op, rows[0])->getResults());
    } else {
      for (IRMapping &row : rows)
        b.clone(op, row);
    }
  }
}

/// Whether `loop` carries little, and loads a vector that all rows use.
static bool gains(scf::WhileOp loop, const ShapeAnalysis &acrossLanes,
                  const ShapeAnalysis &acrossRows, unsigned width) {
  int64_t carried = 0;
  for (Value value : loop.getBeforeArguments())
    if (acrossLanes[value].kind == Shape::Varying)
      carried += width *
                 llvm::divideCeil(DataLayout().getTypeSize(value.getType()), 4);
  auto isShared = [&](Value value) {
    return acrossRows.getDefined(value).isUniform();
  };
  return carried != 0 && carried <= kMaxCarriedLanes &&
         isShared(loop.getConditionOp().getCondition()) &&
         llvm::any_of(loop.getAfterBody()->getOps<LLVM::LoadOp>(),
                      [&](LLVM::LoadOp load) {
                        return isShared(load) &&
                               !acrossLanes.getDefined(load).isUniform();
                      });
}

/// Poison could make a value look shared that only some rows have.
static bool canJam(Operation *op) {
  if (isa<LLVM::PoisonOp, LLVM::UndefOp>(op))
    return false;
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return !load.getVolatile_() &&
           load.getOrdering() == LLVM::AtomicOrdering::not_atomic;
  return isElementwise(op) || op->hasTrait<OpTrait::IsTerminator>() ||
         isa<LLVM::StoreOp, scf::IfOp, scf::WhileOp, func::FuncOp>(op);
}

void disc_ral::jamRows(ScalarKernel &kernel, const Schedule &schedule) {
  if (schedule.isAcrossBlocks() || schedule.width == 1 || schedule.isCompact ||
      kernel.checked || !kernel.buffers.empty())
    return;
  unsigned axis = schedule.getAxis() == 0 ? 1 : 0;
  if (kernel.block[axis] == 0 || kernel.block[axis] % kRows != 0 ||
      !kernel.getId(kBlockDim + axis).use_empty() ||
      !kernel.getId(kLaneId).use_empty() ||
      !kernel.getId(kWarpId).use_empty() ||
      kernel.function
          ->walk([](Operation *op) {
            return canJam(op) ? WalkResult::advance() : WalkResult::interrupt();
          })
          .wasInterrupted())
    return;
  ShapeAnalysis acrossLanes = analyzeShapes(kernel, schedule);
  ShapeAnalysis acrossRows = analyzeShapes(kernel, {kThreadId + axis, kRows});
  Block &body = kernel.getBody();
  bool isWorthIt = false;
  body.walk([&](scf::WhileOp loop) {
    isWorthIt |= gains(loop, acrossLanes, acrossRows, schedule.width);
  });
  if (!isWorthIt)
    return;

  Block::iterator first = body.begin();
  KernelBuilder b(first->getLoc(), &*first);
  Jammer jammer(b, acrossRows);
  Value id = kernel.getId(kThreadId + axis);
  for (auto [row, mapping] : llvm::enumerate(jammer.rows))
    mapping.map(id, b.add(b.mul(id, b.i64(kRows)), b.i64(row)));
  auto original = llvm::make_range(first, std::prev(body.end()));
  jammer.copy(original);
  auto replaced = llvm::to_vector(llvm::make_pointer_range(original));
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  kernel.block[axis] /= kRows;
}
