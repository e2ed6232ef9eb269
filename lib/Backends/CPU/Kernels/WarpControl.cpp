//===- WarpControl.cpp - Divergent control flow as masks ------------------===//

#include "WarpEmitter.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

/// Divergent code gets an unmasked copy for when all lanes agree. Each level of
/// nesting adds one copy of what is inside, so there is a limit.
static constexpr unsigned kMaxUnmaskedDepth = 5;
/// How many ops before a branch are searched for a load.
static constexpr unsigned kMaxLoadDistance = 32;

std::pair<Value, Value> WarpEmitter::findAgreement(Value condition) {
  if (shapes[condition].guarded) {
    Line line = getLine(condition);
    return {line.guard, line.base};
  }
  Mask taken = restrict({}, condition);
  Value any = isAny(taken);
  return {b.compare(Predicate::eq, any, isAll(taken.bits)), any};
}

Values WarpEmitter::emitBranch(Block *block, ValueRange results, Mask mask) {
  if (!block)
    return {};
  Scope scope(*this);
  emit(block->without_terminator(), mask);
  return pack(block->getTerminator()->getOperands(), results);
}

Values WarpEmitter::emitMaskedIf(scf::IfOp op, Mask mask) {
  Scope scope(*this);
  auto emitSide = [&](Block *block, Mask side) {
    return b.ifElse(
        isAny(side), [&] { return emitBranch(block, op.getResults(), side); },
        [&] { return packNothing(op.getResults()); });
  };
  Mask taken = restrict(mask, op.getCondition());
  Values first = emitSide(op.thenBlock(), taken);
  if (!op.elseBlock())
    return {};
  Values second =
      emitSide(op.elseBlock(), restrict(mask, op.getCondition(), false));

  // A result that is not varying is poison on one side.
  Values results = blend(taken, first, second);
  size_t next = 0;
  for (auto [result, yielded] :
       llvm::zip_equal(op.getResults(), op.thenYield().getOperands()))
    for (size_t end = next + getPackedTypes(result).size(); next < end; ++next)
      if (shapes[yielded].kind == Shape::Undefined)
        results[next] = second[next];
  return results;
}

bool WarpEmitter::isUpdateInPlace(scf::IfOp op) {
  auto wasLoaded = [&](Value address) {
    Operation *earlier = op->getPrevNode();
    for (unsigned i = 0; earlier && i < kMaxLoadDistance;
         ++i, earlier = earlier->getPrevNode())
      if (auto load = dyn_cast<LLVM::LoadOp>(earlier);
          load && load.getAddr() == address)
        return true;
    return false;
  };
  auto isHarmless = [&](Operation &nested) {
    auto store = dyn_cast<LLVM::StoreOp>(nested);
    return store && kernel.findBuffer(store.getAddr()) &&
           !shapes.getDefined(store.getAddr()).isUniform() &&
           wasLoaded(store.getAddr());
  };
  return op.getNumResults() == 0 &&
         (!op.elseBlock() || op.elseBlock()->without_terminator().empty()) &&
         llvm::all_of(op.thenBlock()->without_terminator(), isHarmless);
}

void WarpEmitter::emitIf(scf::IfOp op, Mask mask) {
  auto emitTogether = [&](Value condition) {
    return b.ifElse(
        condition,
        [&] { return emitBranch(op.thenBlock(), op.getResults(), mask); },
        [&] { return emitBranch(op.elseBlock(), op.getResults(), mask); });
  };
  Values results;
  if (shapes.getDefined(op.getCondition()).isUniform()) {
    results = emitTogether(getLine(op.getCondition()).base);
  } else if (!shapes[op.getCondition()].guarded && isUpdateInPlace(op)) {
    emitBranch(op.thenBlock(), {}, restrict(mask, op.getCondition()));
  } else if (!mask.isFull() || unmaskedDepth == kMaxUnmaskedDepth) {
    results = emitMaskedIf(op, mask);
  } else {
    std::pair<Value, Value> agreement = findAgreement(op.getCondition());
    llvm::SaveAndRestore depth(unmaskedDepth, unmaskedDepth + 1);
    results = b.ifElse(
        agreement.first, [&] { return emitTogether(agreement.second); },
        [&] { return emitMaskedIf(op, mask); });
  }
  unpack(op.getResults(), results);
}

Values WarpEmitter::emitLoopBody(scf::WhileOp op, ValueRange packed,
                                 Mask mask) {
  Scope scope(*this);
  unpack(op.getAfterArguments(), packed);
  return emitBranch(op.getAfterBody(), op.getBeforeArguments(), mask);
}

/// Runs the loop unmasked for as long as every lane stays in it, and returns
/// what the first other iteration starts with. That one tests again, so the
/// test must have no effects.
Values WarpEmitter::emitFullIterations(scf::WhileOp op, Values carried) {
  llvm::SaveAndRestore depth(unmaskedDepth, unmaskedDepth + 1);
  scf::ConditionOp exit = op.getConditionOp();
  size_t count = carried.size();
  Values results = b.whileLoop(
      carried,
      [&](ValueRange packed) {
        Scope scope(*this);
        unpack(op.getBeforeArguments(), packed);
        emit(op.getBeforeBody()->without_terminator(), {});
        auto [agree, stay] = findAgreement(exit.getCondition());
        Values passed{b.both(agree, stay)};
        llvm::append_range(passed, packed);
        llvm::append_range(passed,
                           pack(exit.getArgs(), op.getAfterArguments()));
        return passed;
      },
      [&](ValueRange passed) {
        return emitLoopBody(op, passed.drop_front(count), {});
      });
  results.truncate(count);
  return results;
}

void WarpEmitter::emitWhile(scf::WhileOp op, Mask mask) {
  scf::ConditionOp exit = op.getConditionOp();
  Values carried = pack(op.getInits(), op.getBeforeArguments());
  if (shapes.getDefined(exit.getCondition()).isUniform()) {
    Values results = b.whileLoop(
        carried,
        [&](ValueRange packed) {
          Scope scope(*this);
          unpack(op.getBeforeArguments(), packed);
          emit(op.getBeforeBody()->without_terminator(), mask);
          Values passed = pack(exit.getArgs(), op.getAfterArguments());
          passed.insert(passed.begin(), getLine(exit.getCondition()).base);
          return passed;
        },
        [&](ValueRange passed) { return emitLoopBody(op, passed, mask); });
    return unpack(op.getResults(), results);
  }

  bool testIsPure = llvm::all_of(*op.getBeforeBody(), [](Operation &nested) {
    return isMemoryEffectFree(&nested) || isa<LLVM::LoadOp>(nested);
  });
  if (mask.isFull() && testIsPure && unmaskedDepth < kMaxUnmaskedDepth)
    carried = emitFullIterations(op, carried);

  // The state is the mask, each lane's results so far, and what is carried.
  Values state{mask.isFull() ? b.constant(getVectorType(b.getI1Type()), 1)
                             : mask.lanes};
  llvm::append_range(state, packNothing(op.getResults()));
  size_t head = state.size();
  llvm::append_range(state, carried);
  state = b.whileLoop(
      state,
      [&](ValueRange state) {
        Scope scope(*this);
        Mask inside = getMaskOfLanes(state[0]);
        unpack(op.getBeforeArguments(), state.drop_front(head));
        emit(op.getBeforeBody()->without_terminator(), inside);
        Mask staying = restrict(inside, exit.getCondition());
        Values passed{isAny(staying), staying.lanes};
        llvm::append_range(passed,
                           blend(inside, pack(exit.getArgs(), op.getResults()),
                                 state.slice(1, head - 1)));
        llvm::append_range(passed,
                           pack(exit.getArgs(), op.getAfterArguments()));
        return passed;
      },
      [&](ValueRange passed) {
        Values next(passed.take_front(head));
        llvm::append_range(next, emitLoopBody(op, passed.drop_front(head),
                                              getMaskOfLanes(passed[0])));
        return next;
      });
  unpack(op.getResults(), ValueRange(state).drop_front());
}

void WarpEmitter::emit(llvm::iterator_range<Block::iterator> ops, Mask mask) {
  for (Operation &op : ops) {
    b.setLoc(op.getLoc());
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      emitIf(branch, mask);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      emitWhile(loop, mask);
    } else if (isa<LLVM::PoisonOp, LLVM::UndefOp, LLVM::ExtractValueOp>(op)) {
      continue;
    } else if (isElementwise(&op)) {
      Value result = op.getResult(0);
      if (shapes.getRule(result))
        getLine(result);
      else if (Value bits = findBitTest(result))
        vectors.insert(result, getMaskOfBits(bits).lanes);
      else
        vectors.insert(result, widen(&op));
    } else if (isa<LLVM::LoadOp, LLVM::StoreOp>(op)) {
      emitAccess(&op, mask);
    } else if (auto atomic = dyn_cast<LLVM::AtomicRMWOp>(op)) {
      emitAtomic(atomic, mask);
    } else if (auto prefetch = dyn_cast<LLVM::Prefetch>(op)) {
      // The first lane's address stands for the group's.
      if (shapes[prefetch.getAddr()].kind == Shape::Linear)
        b.rebuild(prefetch, getLine(prefetch.getAddr()).base, {});
    } else if (isa<gpu::GPUDialect>(op.getDialect())) {
      emitCollective(&op, mask);
    } else {
      scalarized.insert(&op);
      Values results = emitPerLane(&op, mask);
      if (results.empty() ||
          !isa<LLVM::LLVMStructType>(op.getResult(0).getType())) {
        unpack(op.getResults(), results);
        continue;
      }
      for (Operation *user : op.getUsers())
        vectors.insert(
            user->getResult(0),
            results[cast<LLVM::ExtractValueOp>(user).getPosition()[0]]);
    }
  }
}
