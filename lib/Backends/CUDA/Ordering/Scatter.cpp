//===- Scatter.cpp - Scatters that no order of threads changes ------------===//
//
// A failed assertion does not stop the launches after it. So in each method
// only the last kernel reports a bad index, and the others step around it.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

/// With so few indices, each thread can afford to look at all of them.
static constexpr int64_t kFewIndices = 16;
static constexpr int64_t kMinChunkLength = 64;

namespace {
class Scatterer {
public:
  Scatterer(Routine &r, const Scatter &op)
      : r(r), op(op), count(op.updateLines.length),
        slices(op.resultLines.length) {}
  void emit();

private:
  /// Launches a thread for each of `positions` in each line, with neighbours on
  /// adjacent elements. `body` gets the line and the position.
  void launchOnLines(StringRef kernel, Expr positions,
                     function_ref<void(Expr, Expr)> body);
  Expr getUpdate(Expr line, Expr number) {
    return op.updates[op.updateLines.locate(line, number)];
  }
  Expr getIndex(Expr number) { return op.indices[number].toIndex(); }
  /// The place in the result, after a check of `slice`.
  Expr locate(Expr line, Expr slice) {
    r.require(isBelow(slice, slices), kBadIndex);
    return op.resultLines.locate(line, slice);
  }

  void compareIndices();
  void writeWinners();
  void useAtomics(arith::AtomicRMWKind kind);
  void combineSorted(Expr sorted);
  void sortAndCombine();

  Routine &r;
  const Scatter &op;
  Expr count, slices;
};
} // namespace

void Scatterer::launchOnLines(StringRef kernel, Expr positions,
                              function_ref<void(Expr, Expr)> body) {
  const Lines &lines = op.updateLines;
  r.launchEach(kernel, lines.getCount() * positions, [&](Expr task) {
    Expr slab = task / lines.inner;
    body(slab / positions * lines.inner + task % lines.inner, slab % positions);
  });
}

/// Of the updates with one index, the last does the work of all.
void Scatterer::compareIndices() {
  launchOnLines("few", count, [&](Expr line, Expr number) {
    Expr slice = getIndex(number), at = locate(line, slice);
    Expr isLast = r.loop(number + 1, count, 1, r.integer(r.getI1Type(), 1),
                         [&](Expr later, Exprs isLast) {
                           return Exprs{isLast[0] & (getIndex(later) != slice)};
                         })[0];
    auto addIfSame = [&](Expr other, Exprs sum) {
      return r.choose(
          getIndex(other) == slice,
          [&] {
            return Exprs{combine(*op.combiner, sum[0], getUpdate(line, other))};
          },
          [&] { return sum; });
    };
    r.when(isLast, [&] {
      op.result.set(at, op.combiner ? r.loop(r.index(0), number + 1, 1,
                                             op.result[at], addIfSame)[0]
                                    : getUpdate(line, number));
    });
  });
}

/// Finds the last update of each slice with an atomic maximum.
void Scatterer::writeWinners() {
  Type i32 = r.getI32Type();
  r.withScratch(i32, slices, [&](Exprs scratch) {
    Expr winners = scratch[0];
    auto claim = [&](StringRef kernel, arith::AtomicRMWKind kind) {
      r.launchEach(kernel, count, [&](Expr number) {
        Expr slice = getIndex(number);
        r.when(isBelow(slice, slices), [&] {
          r.make<memref::AtomicRMWOp>(kind, number.to(i32), winners, slice);
        });
      });
    };
    // Any of its updates will do to start a slice, and the others need none.
    claim("start", arith::AtomicRMWKind::assign);
    claim("claim", arith::AtomicRMWKind::maxs);
    launchOnLines("write", count, [&](Expr line, Expr number) {
      Expr slice = getIndex(number), at = locate(line, slice);
      r.when(winners[slice] == number.to(i32),
             [&] { op.result.set(at, getUpdate(line, number)); });
    });
  });
}

void Scatterer::useAtomics(arith::AtomicRMWKind kind) {
  launchOnLines("atomics", count, [&](Expr line, Expr number) {
    Expr at = locate(line, getIndex(number));
    r.make<memref::AtomicRMWOp>(kind, getUpdate(line, number), op.result, at);
  });
}

/// The first thread of each stretch of equal indices combines it, in order. A
/// stretch may hold all the updates, so the chunks that lie wholly in one are
/// combined beforehand, and no thread takes many more than √count steps.
void Scatterer::combineSorted(Expr sorted) {
  Combiner combiner = *op.combiner;
  Expr length = max(r.index(1) << log2Ceil(count) / 2, kMinChunkLength);
  Expr chunks = count / length;
  auto getSlice = [&](Expr rank) { return (sorted[rank] >> 32).toIndex(); };
  auto read = [&](Expr line, Expr rank) {
    return getUpdate(line, getPlace({sorted[rank]}).toIndex());
  };
  Lines totalLines{op.updateLines.outer, chunks, op.updateLines.inner};
  auto addChunk = [&](Expr totals, Expr line, Expr chunk) {
    Expr first = chunk * length, end = first + length;
    r.when(getSlice(first) == getSlice(end - 1), [&] {
      Exprs total = r.loop(
          first + 1, end, 1, read(line, first), [&](Expr rank, Exprs sum) {
            return Exprs{combine(combiner, sum[0], read(line, rank))};
          });
      totals.set(totalLines.locate(line, chunk), total[0]);
    });
  };
  auto addStretch = [&](Expr totals, Expr line, Expr first) {
    Expr slice = getSlice(first), at = locate(line, slice);
    auto isInStretch = [&](Expr rank) {
      return (rank < count) & (getSlice(min(rank, count - 1)) == slice);
    };
    auto step = [&](Exprs state) {
      Expr rank = state[0];
      auto takeOne = [&] { return Exprs{rank + 1, read(line, rank)}; };
      auto takeChunk = [&] {
        return Exprs{rank + length,
                     totals[totalLines.locate(line, rank / length)]};
      };
      Exprs next = r.choose((rank & (length - 1)) == 0,
                            [&] {
                              return r.choose(isInStretch(rank + length - 1),
                                              takeChunk, takeOne);
                            },
                            takeOne);
      return Exprs{next[0], combine(combiner, state[1], next[1])};
    };
    r.when((first == 0) | (getSlice(max(first - 1, 0)) != slice), [&] {
      Exprs end = r.loopWhile(
          {first, op.result[at]},
          [&](Exprs state) { return isInStretch(state[0]); }, step);
      op.result.set(at, end[1]);
    });
  };
  Expr size = totalLines.getCount() * chunks;
  r.withScratch(getElementType(op.result), size, [&](Exprs totals) {
    r.when(chunks > 0, [&] {
      launchOnLines("chunks", chunks, [&](Expr line, Expr chunk) {
        addChunk(totals[0], line, chunk);
      });
    });
    launchOnLines("combine", count, [&](Expr line, Expr first) {
      addStretch(totals[0], line, first);
    });
  });
}

void Scatterer::sortAndCombine() {
  r.require(slices <= UINT32_MAX, "a scatter's axis is too long");
  Type word = r.getI64Type();
  r.withScratch(word, count, [&](Exprs sorted) {
    auto read = [&](Expr, Expr number) {
      Expr slice = getIndex(number);
      Expr key = select(isBelow(slice, slices), slice, slices);
      return makeItem(key.to(r.getI32Type()), number,
                      {/*isDescending=*/false, /*isUnsigned=*/true});
    };
    auto write = [&](Expr, Expr rank, const Item &item) {
      storeItem(sorted, rank, item);
    };
    emitRowSort(r, {r.index(1), count, count, {word}, read, write});
    combineSorted(sorted[0]);
  });
}

/// The atomic instruction for `combiner`, if its order cannot show.
static std::optional<arith::AtomicRMWKind> findAtomic(Combiner combiner,
                                                      Type element) {
  if (!element.isInteger(32) && !element.isInteger(64))
    return std::nullopt;
  switch (combiner) {
  case Combiner::add:
    return arith::AtomicRMWKind::addi;
  case Combiner::max:
    return arith::AtomicRMWKind::maxs;
  case Combiner::min:
    return arith::AtomicRMWKind::mins;
  case Combiner::umax:
    return arith::AtomicRMWKind::maxu;
  case Combiner::umin:
    return arith::AtomicRMWKind::minu;
  default:
    return std::nullopt;
  }
}

void Scatterer::emit() {
  if (op.combiner)
    if (auto kind = findAtomic(*op.combiner, getElementType(op.result)))
      return useAtomics(*kind);
  r.when(
      count <= kFewIndices, [&] { compareIndices(); },
      [&] {
        r.require(count <= INT32_MAX, "a scatter has too many indices");
        op.combiner ? sortAndCombine() : writeWinners();
      });
}

void ordering::emitCudaScatter(Routine &r, const Scatter &op) {
  Scatterer(r, op).emit();
}
