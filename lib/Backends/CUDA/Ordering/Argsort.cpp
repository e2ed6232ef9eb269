//===- Argsort.cpp - Sorts, and top-k without a whole sort ----------------===//
//
// For the first k of a long row, one pass finds the best item of each group of
// 32. The row's first k all lie in the k groups whose best items come first. So
// two short sorts are enough: one of those items, and one of the k groups.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

/// A lane's group is every 32nd element of its warp's span, so that the loads
/// coalesce and the lanes need not exchange anything.
static constexpr int64_t kGroupSize = 32, kLanes = Routine::kWarpSize,
                         kSpan = kGroupSize * kLanes;
/// The loads that a thread has in flight.
static constexpr int64_t kLoads = 8;
/// Groups pay if they leave no more than this part of a row to sort.
static constexpr int64_t kMinGain = 4;

static Item readItem(const Argsort &op, Expr row, Expr place) {
  return makeItem(op.source[row * op.length + place], place, op.order);
}

/// The last groups of a row are not full.
static Item readOrPad(Routine &r, const Argsort &op, Expr row, Expr place) {
  Item item = readItem(op, row, min(place, op.length - 1));
  return select(place < op.length, item, makePadding(r, item.size()));
}

static void findBestOfGroups(Routine &r, const Argsort &op, Expr groups,
                             ArrayRef<Expr> bests) {
  r.launchEach("groups", op.rows * groups, [&](Expr task) {
    Expr row = task / groups, group = task % groups;
    Expr first = group / kLanes * kSpan + group % kLanes;
    auto keepBest = [&](Expr place, Item best) {
      for (int64_t i = 0; i < kLoads; ++i) {
        Item item = readOrPad(r, op, row, place + i * kLanes);
        best = select(precedes(item, best), item, best);
      }
      return best;
    };
    storeItem(bests, task,
              r.loop(first, first + kSpan, kLoads * kLanes,
                     makePadding(r, bests.size()), keepBest));
  });
}

/// Both sorts share their kernels, in two rounds of a loop. If `usesGroups` is
/// false, only the second runs, on the whole row.
static void sortInRounds(Routine &r, const Argsort &op, Expr usesGroups,
                         Expr groups, ArrayRef<Expr> bests, Expr chosen) {
  SmallVector<Type> words = getWordTypes(getElementType(op.source));
  r.loop(select(usesGroups, r.index(0), 1), r.index(2), [&](Expr round) {
    Expr picksGroups = round == 0;
    auto readCandidate = [&](Expr row, Expr position) {
      auto findMember = [&] {
        Expr best = chosen[row * op.count + position / kGroupSize].toIndex();
        return Exprs{best / kSpan * kSpan + best % kLanes +
                     position % kGroupSize * kLanes};
      };
      Exprs place =
          r.choose(usesGroups, findMember, [&] { return Exprs{position}; });
      return readOrPad(r, op, row, place[0]);
    };
    auto read = [&](Expr row, Expr position) {
      return r.choose(
          picksGroups, [&] { return loadItem(bests, row * groups + position); },
          [&] { return readCandidate(row, position); });
    };
    Expr target = select(picksGroups, chosen, op.result);
    auto write = [&](Expr row, Expr rank, const Item &item) {
      target.set(row * op.count + rank, getPlace(item));
    };
    Expr candidates = select(usesGroups, op.count * kGroupSize, op.length);
    emitRowSort(r, {op.rows, select(picksGroups, groups, candidates), op.count,
                    words, read, write});
  });
}

void ordering::emitCudaArgsort(Routine &r, const Argsort &op) {
  SmallVector<Type> words = getWordTypes(getElementType(op.source));
  Expr usesGroups = (op.length > kTileSize) &
                    (op.count * (kGroupSize * kMinGain) <= op.length);
  if (op.count.value == op.length.value ||
      getConstantIntValue(usesGroups.value) == 0) {
    auto read = [&](Expr row, Expr place) { return readItem(op, row, place); };
    auto write = [&](Expr row, Expr rank, const Item &item) {
      op.result.set(row * op.count + rank, getPlace(item));
    };
    return emitRowSort(r, {op.rows, op.length, op.count, words, read, write});
  }
  Expr groups = ceilDiv(op.length, kSpan) * kLanes;
  Expr rows = select(usesGroups, op.rows, 0);
  r.withScratch(words, rows * groups, [&](const Exprs &bests) {
    r.when(usesGroups, [&] { findBestOfGroups(r, op, groups, bests); });
    r.withScratch(words.back(), rows * op.count, [&](Exprs chosen) {
      sortInRounds(r, op, usesGroups, groups, bests, chosen[0]);
    });
  });
}
