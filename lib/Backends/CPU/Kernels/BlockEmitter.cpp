//===- BlockEmitter.cpp - Splits a block's code at its barriers -----------===//

#include "BlockEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;

BlockEmitter::BlockEmitter(KernelBuilder &b, WarpEmitter &warp,
                           const ScalarKernel &kernel, const Schedule &schedule,
                           const ShapeAnalysis &shapes,
                           const Geometry &geometry, Value scratch)
    : b(b), warp(warp), kernel(kernel), schedule(schedule), shapes(shapes),
      geometry(geometry), scratch(scratch) {}

SmallVector<BlockEmitter::Segment>
BlockEmitter::getSegments(Block &block) const {
  SmallVector<Segment> segments;
  Block::iterator begin = block.begin();
  for (Operation &op : block) {
    if (!shapes.hasBarrier(&op) && &op != block.getTerminator())
      continue;
    segments.push_back({{begin, op.getIterator()}, &op});
    begin = std::next(op.getIterator());
  }
  return segments;
}

/// The values that `segment` must load: those from other segments that it uses,
/// or from which it recomputes one that it uses.
SetVector<Value> BlockEmitter::findLiveIns(const Segment &segment) const {
  DenseSet<Value> own;
  SetVector<Value> used;
  used.insert_range(segment.tail->getOperands());
  for (Operation &top : segment.ops) {
    top.walk([&](Operation *op) {
      used.insert_range(op->getOperands());
      own.insert_range(op->getResults());
      for (Region &region : op->getRegions())
        if (!region.empty())
          own.insert_range(region.getArguments());
    });
  }
  SetVector<Value> liveIns;
  for (size_t i = 0; i < used.size(); ++i) {
    Value value = used[i];
    bool isArgument = isa<BlockArgument>(value) &&
                      value.getParentBlock() == &kernel.getBody();
    if (own.contains(value) || isArgument || shapes.getDefined(value).perBlock)
      continue;
    if (shapes.getRule(value))
      used.insert_range(value.getDefiningOp()->getOperands());
    else
      liveIns.insert(value);
  }
  return liveIns;
}

void BlockEmitter::findKeptValues(Block &block) {
  for (const Segment &segment : getSegments(block)) {
    kept.insert_range(findLiveIns(segment));
    for (Region &region : segment.tail->getRegions())
      for (Block &nested : region)
        findKeptValues(nested);
  }
}

/// Where all work is under `if (thread < n)`, as in a tree, or under
/// `if (thread == n)`, the groups after that thread's have none.
std::array<Value, 3> BlockEmitter::countBusyGroups(const Segment &segment) {
  using Predicate = LLVM::ICmpPredicate;
  std::array<Value, 3> counts = geometry.groups;
  auto work = llvm::make_filter_range(segment.ops, [&](Operation &op) {
    return op.getNumResults() != 1 || !shapes.getRule(op.getResult(0));
  });
  auto branch = llvm::hasSingleElement(work)
                    ? dyn_cast<scf::IfOp>(*work.begin())
                    : nullptr;
  if (!branch || schedule.isAcrossBlocks() ||
      (branch.elseBlock() &&
       (branch.getNumResults() != 0 ||
        !branch.elseBlock()->without_terminator().empty())))
    return counts;
  auto test = branch.getCondition().getDefiningOp<LLVM::ICmpOp>();
  if (!test || test.getLhs() != kernel.getId(schedule.laneId) ||
      !shapes[test.getRhs()].perBlock ||
      !llvm::is_contained({Predicate::slt, Predicate::ult, Predicate::eq},
                          test.getPredicate()))
    return counts;
  // A bound that is not positive wraps, and spares no group.
  Value last = LLVM::FreezeOp::create(b, warp.getLine(test.getRhs()).base);
  if (test.getPredicate() != Predicate::eq)
    last = b.sub(last, b.i64(1));
  Value &along = counts[schedule.getAxis()];
  if (getConstantIntValue(along) != 1)
    along = b.add(LLVM::UMinOp::create(
                      b, LLVM::UDivOp::create(b, last, b.i64(schedule.width)),
                      b.sub(along, b.i64(1))),
                  b.i64(1));
  return counts;
}

void BlockEmitter::forEachGroup(const std::array<Value, 3> &counts,
                                function_ref<void()> body) {
  const std::array<Value, 3> &all = geometry.groups;
  b.repeat(counts[2], [&](Value z) {
    b.repeat(counts[1], [&](Value y) {
      b.repeat(counts[0], [&](Value x) {
        WarpEmitter::Scope scope(warp);
        group = b.add(b.mul(b.add(b.mul(z, all[1]), y), all[0]), x);
        for (auto [axis, position] : llvm::enumerate(Values{x, y, z})) {
          unsigned id = kThreadId + axis;
          warp.bind(kernel.getId(id),
                    {id == schedule.laneId
                         ? b.mul(position, b.i64(schedule.width))
                         : position});
        }
        warp.bind(kernel.getId(kLaneId), {b.i64(0)});
        warp.bind(kernel.getId(kWarpId), {group});
        for (const auto &[argument, slot] : privateBuffers)
          warp.bind(argument, {getAddress(slot)});
        body();
      });
    });
  });
}

void BlockEmitter::emitSegmentBody(const Segment &segment, Mask mask,
                                   const Exit &exit) {
  WarpEmitter::Scope scope(warp);
  warp.reloaded.clear();
  for (Value value : findLiveIns(segment)) {
    warp.unpack(value, load(getSlots(value)));
    warp.reloaded.insert(value);
  }
  warp.emit(segment.ops, mask);
  for (Operation &op : segment.ops)
    for (Value result : op.getResults())
      if (kept.contains(result))
        store(getSlots(result), warp.pack(result, result));

  for (auto [source, target] : llvm::zip_equal(exit.sources, exit.targets)) {
    Values packed = warp.pack(source, target);
    // Lanes that are off may have given their result already.
    if (isa<OpResult>(target) && !mask.isFull())
      packed = warp.blend(mask, packed, load(getSlots(target)));
    store(getSlots(target), packed);
  }
  auto storeMask = [&](MaskSlot slot, Value flag, bool value) {
    if (!slot)
      return;
    Mask lanes =
        exit.condition ? warp.restrict(mask, exit.condition, value) : mask;
    store(*slot, warp.getBits(lanes));
    if (!flag)
      return;
    Value before = LLVM::LoadOp::create(b, b.getI1Type(), flag);
    LLVM::StoreOp::create(b, LLVM::OrOp::create(b, before, warp.isAny(lanes)),
                          flag);
  };
  storeMask(exit.whenTrue, exit.anyTrue, true);
  storeMask(exit.whenFalse, exit.anyFalse, false);
}

void BlockEmitter::emitSegment(const Segment &segment, MaskSlot mask,
                               const Exit &exit) {
  // What is the same for all groups is computed once, in front of their loop.
  bool concernsAll = !exit.targets.empty() || exit.whenTrue;
  bool hasWork = concernsAll;
  for (Operation &top : segment.ops) {
    top.walk([&](Operation *op) {
      Value result = op->getNumResults() == 1 ? op->getResult(0) : nullptr;
      if (!result || !shapes.getRule(result))
        hasWork |= !isa<LLVM::PoisonOp, LLVM::UndefOp>(op);
      else if (shapes[result].perBlock)
        warp.getLine(result);
    });
  }
  if (!hasWork)
    return;

  forEachGroup(concernsAll ? geometry.groups : countBusyGroups(segment), [&] {
    if (!mask)
      return emitSegmentBody(segment, {}, exit);
    Value bits = load(*mask)[0];
    for (MaskSlot slot : {exit.whenTrue, exit.whenFalse})
      if (slot)
        store(*slot, b.zero(slot->type));
    b.ifElse(
        warp.isAll(bits),
        [&] {
          emitSegmentBody(segment, {}, exit);
          return Values();
        },
        [&] {
          Mask lanes = warp.getMaskOfBits(bits);
          b.ifThen(warp.isAny(lanes),
                   [&] { emitSegmentBody(segment, lanes, exit); });
          return Values();
        });
  });

  // A copy of branching code for each group is slow to compile, and spills.
  bool branches = mask || llvm::any_of(segment.ops, [](Operation &op) {
                    return op.getNumRegions() != 0;
                  });
  if (branches && getConstantIntValue(geometry.numGroups) != 1)
    std::prev(b.getInsertionPoint())
        ->setAttr("loop_annotation", getRolledLoopAnnotation(b.getContext()));
}

/// Adds the copies that are needed: a value that is kept per block travels as
/// an operand of the control flow instead.
void BlockEmitter::addCopies(Exit &exit, ValueRange sources,
                             ValueRange targets) const {
  for (auto [source, target] : llvm::zip_equal(sources, targets)) {
    if (!kept.contains(target) || shapes[source].kind == Shape::Undefined)
      continue;
    auto from = slots.find(source), to = slots.find(target);
    if (from != slots.end() && to != slots.end() &&
        from->second[0].offset == to->second[0].offset)
      continue;
    exit.sources.push_back(source);
    exit.targets.push_back(target);
  }
}

Values BlockEmitter::packPerBlock(ValueRange sources, ValueRange targets) {
  Values packed;
  for (auto [source, target] : llvm::zip_equal(sources, targets))
    if (shapes[target].perBlock)
      packed.push_back(warp.getLine(source).base);
  return packed;
}

void BlockEmitter::unpackPerBlock(ValueRange targets, ValueRange packed) {
  for (Value target : targets) {
    if (!shapes[target].perBlock)
      continue;
    warp.bind(target, {packed.front()});
    packed = packed.drop_front();
  }
}

void BlockEmitter::emitIf(const Segment &before, scf::IfOp op, MaskSlot mask) {
  auto emitSide = [&](Block *block, MaskSlot side) {
    if (!block)
      return Values();
    WarpEmitter::Scope scope(warp);
    ValueRange yielded = block->getTerminator()->getOperands();
    Exit exit;
    addCopies(exit, yielded, op.getResults());
    emitBlock(*block, side, exit);
    return packPerBlock(yielded, op.getResults());
  };
  if (shapes.getDefined(op.getCondition()).perBlock) {
    emitSegment(before, mask, {});
    Values results = b.ifElse(
        warp.getLine(op.getCondition()).base,
        [&] { return emitSide(op.thenBlock(), mask); },
        [&] { return emitSide(op.elseBlock(), mask); });
    return unpackPerBlock(op.getResults(), results);
  }

  // The threads that do not take a branch have exited, as far as its barriers
  // are concerned.
  Exit exit;
  exit.condition = op.getCondition();
  exit.whenTrue = addSlot(b.getI32Type());
  exit.anyTrue = createFlag();
  bool hasElse =
      op.elseBlock() && (op.getNumResults() != 0 ||
                         !op.elseBlock()->without_terminator().empty());
  if (hasElse) {
    exit.whenFalse = addSlot(b.getI32Type());
    exit.anyFalse = createFlag();
  }
  emitSegment(before, mask, exit);
  // What they do on their way out comes before those barriers.
  bool elseIsFirst =
      hasElse && llvm::none_of(*op.elseBlock(), [&](Operation &nested) {
        return shapes.hasBarrier(&nested);
      });
  for (bool isElse : {elseIsFirst, !elseIsFirst}) {
    if (isElse && !hasElse)
      continue;
    Value any = isElse ? exit.anyFalse : exit.anyTrue;
    b.ifThen(LLVM::LoadOp::create(b, b.getI1Type(), any), [&] {
      emitSide(isElse ? op.elseBlock() : op.thenBlock(),
               isElse ? exit.whenFalse : exit.whenTrue);
    });
  }
}

void BlockEmitter::emitWhile(const Segment &before, scf::WhileOp op,
                             MaskSlot mask) {
  scf::ConditionOp test = op.getConditionOp();
  bool together = shapes.getDefined(test.getCondition()).perBlock;

  // A value that only passes through the test stays in its slots.
  for (auto [passed, argument, result] : llvm::zip_equal(
           test.getArgs(), op.getAfterArguments(), op.getResults())) {
    if (!kept.contains(passed) ||
        !llvm::is_contained(op.getBeforeArguments(), passed))
      continue;
    SmallVector<Slot, 2> same(getSlots(passed));
    slots[argument] = same;
    if (together)
      slots[result] = same;
  }

  Exit entry;
  addCopies(entry, op.getInits(), op.getBeforeArguments());
  MaskSlot inside = mask;
  if (!together)
    entry.whenTrue = inside = addSlot(b.getI32Type());
  emitSegment(before, mask, entry);

  Values results = b.whileLoop(
      packPerBlock(op.getInits(), op.getBeforeArguments()),
      [&](ValueRange packed) {
        WarpEmitter::Scope scope(warp);
        unpackPerBlock(op.getBeforeArguments(), packed);
        Exit exit;
        addCopies(exit, test.getArgs(), op.getAfterArguments());
        addCopies(exit, test.getArgs(), op.getResults());
        if (!together) {
          exit.condition = test.getCondition();
          exit.whenTrue = inside;
          exit.anyTrue = createFlag();
        }
        emitBlock(*op.getBeforeBody(), inside, exit);
        Values passed = packPerBlock(test.getArgs(), op.getAfterArguments());
        passed.insert(
            passed.begin(),
            together ? warp.getLine(test.getCondition()).base
                     : LLVM::LoadOp::create(b, b.getI1Type(), exit.anyTrue));
        return passed;
      },
      [&](ValueRange packed) {
        WarpEmitter::Scope scope(warp);
        unpackPerBlock(op.getAfterArguments(), packed);
        ValueRange yielded = op.getYieldOp().getOperands();
        Exit exit;
        addCopies(exit, yielded, op.getBeforeArguments());
        emitBlock(*op.getAfterBody(), inside, exit);
        return packPerBlock(yielded, op.getBeforeArguments());
      });
  if (together)
    unpackPerBlock(op.getResults(), results);
}

void BlockEmitter::emitBlock(Block &block, MaskSlot mask, const Exit &exit) {
  for (const Segment &segment : getSegments(block)) {
    b.setLoc(segment.tail->getLoc());
    if (auto branch = dyn_cast<scf::IfOp>(segment.tail))
      emitIf(segment, branch, mask);
    else if (auto loop = dyn_cast<scf::WhileOp>(segment.tail))
      emitWhile(segment, loop, mask);
    else
      emitSegment(segment, mask,
                  isa<gpu::BarrierOp>(segment.tail) ? Exit() : exit);
  }
}
