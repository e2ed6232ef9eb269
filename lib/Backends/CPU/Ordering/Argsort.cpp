//===- Argsort.cpp - A merge sort for each row ----------------------------===//
//
// A thread makes short runs by insertion, and then merges them. A run keeps no
// more items than the result needs.
//
//===----------------------------------------------------------------------===//

#include "Argsort.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

static constexpr int64_t kRunLength = 8;
/// For so few results the whole row is one run, which most items never enter.
static constexpr int64_t kMaxInserted = 64;

/// Inserts `item` into the sorted items from `start` up to `hole`.
static void insert(Routine &r, ArrayRef<Expr> list, Expr start, Expr hole,
                   const Item &item) {
  auto goesBefore = [&](Exprs at) {
    return r.choose(
        at[0] > start,
        [&] { return Exprs{precedes(item, loadItem(list, at[0] - 1))}; },
        [&] { return Exprs{r.integer(r.getI1Type(), 0)}; })[0];
  };
  auto moveUp = [&](Exprs at) {
    storeItem(list, at[0], loadItem(list, at[0] - 1));
    return Exprs{at[0] - 1};
  };
  storeItem(list, r.loopWhile(hole, goesBefore, moveUp)[0], item);
}

/// Leaves at `start` the first `count` of the items from `first` up to `end`.
static void makeRun(Routine &r, ArrayRef<Expr> list, Expr start, Expr count,
                    Expr first, Expr end, function_ref<Item(Expr)> read) {
  Expr full = min(first + count, end), last = start + (full - first) - 1;
  r.loop(first, full, [&](Expr place) {
    insert(r, list, start, start + place - first, read(place));
  });
  r.loop(full, end, 1, loadItem(list, last), [&](Expr place, Item worst) {
    Item item = read(place);
    auto replaceWorst = [&] {
      insert(r, list, start, last, item);
      return loadItem(list, last);
    };
    return r.choose(precedes(item, worst), replaceWorst, [&] { return worst; });
  });
}

static void merge(Routine &r, ArrayRef<Expr> list, Expr from, Expr to,
                  const RunPair &pair) {
  Expr left = from + pair.leftStart, leftEnd = left + pair.leftSize;
  Expr right = from + pair.rightStart, rightEnd = right + pair.rightSize;
  Expr start = to + pair.mergedStart;
  r.loop(start, start + pair.mergedSize, 1, {left, right},
         [&](Expr position, Exprs next) {
           Expr hasLeft = next[0] < leftEnd, hasRight = next[1] < rightEnd;
           Item a = loadItem(list, select(hasLeft, next[0], next[1]));
           Item b = loadItem(list, select(hasRight, next[1], next[0]));
           // If one run is used up, both items are the other's.
           Expr takesRight = precedes(b, a) | ~hasLeft;
           storeItem(list, position, select(takesRight, b, a));
           Expr step = takesRight.toIndex();
           return Exprs{next[0] + (step ^ 1), next[1] + step};
         });
}

void ordering::emitCpuArgsort(Routine &r, const Argsort &op) {
  Expr zero = r.index(0), length = op.length, count = op.count;
  Expr firstWidth = select((count <= kMaxInserted) & (count * 4 <= length),
                           length, kRunLength);
  Expr kept = min(firstWidth, count), runs = ceilDiv(length, firstWidth);
  // Each pass reads one half of a row's scratch, and writes the other.
  Expr half = min(runs * kept, length);
  auto sortRow = [&](ArrayRef<Expr> list, Expr row) {
    Expr front = row * half * 2;
    r.loop(zero, runs, [&](Expr run) {
      Expr first = run * firstWidth;
      makeRun(r, list, front + run * kept, count, first,
              min(first + firstWidth, length), [&](Expr place) {
                return makeItem(op.source[row * length + place], place,
                                op.order);
              });
    });
    Expr sorted = r.loopWhile(
        {firstWidth, front, front + half},
        [&](Exprs pass) { return pass[0] < length; },
        [&](Exprs pass) {
          Expr width = pass[0];
          r.loop(zero, ceilDiv(length, width * 2), [&](Expr pair) {
            merge(r, list, pass[1], pass[2], {pair, length, width, count});
          });
          return Exprs{width * 2, pass[2], pass[1]};
        })[1];
    r.loop(zero, count, [&](Expr rank) {
      op.result.set(row * count + rank, getPlace({list.back()[sorted + rank]}));
    });
  };
  // Blocks of one thread would become the lanes of a vector, which would
  // diverge at each step. So each block has a second thread, which idles.
  auto launch = [&](const Exprs &list) {
    r.launch("rows", op.rows, 2, [&](Expr row, Expr thread) {
      r.when(thread == 0, [&] { sortRow(list, row); });
    });
  };
  r.withScratch(getWordTypes(getElementType(op.source)), op.rows * half * 2,
                launch);
}
