//===- RowSort.cpp - Sorts tiles on chip, and merges them -----------------===//
//
// A block holds a tile of items in registers, and sorts it with a bitonic
// network. A tile is several short rows, or part of a long one. Each further
// launch merges pairs of sorted runs: a block finds by bisection which items
// make its tile of the result, and the network's last phase orders them.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

static constexpr int64_t kWarpSize = Routine::kWarpSize,
                         kBlockSize = Routine::kBlockSize;
static constexpr int64_t kPerThread = kTileSize / kBlockSize,
                         kPerWarp = kPerThread * kWarpSize;

namespace {
/// The items of a block. A slot's number is made of its warp, its register and
/// its lane, in that order. So lanes have adjacent slots, which coalesces their
/// accesses and gives each a bank of its own.
class Tile {
public:
  /// `read` gets each slot, as an index.
  Tile(Routine &r, ArrayRef<Type> words, Expr thread,
       function_ref<Item(Expr)> read);

  /// Sorts each `size` adjacent slots, for a power of two.
  void sort(Expr size);
  /// The same for slots that first rise and then fall. Those whose number has a
  /// bit of `falling` end in the opposite order.
  void merge(Expr size, Expr falling);
  void forEach(function_ref<void(Expr, const Item &)> use);

private:
  Expr getSlot(int64_t i) const { return firstSlot + i * kWarpSize; }
  Item getItem(int64_t i) const {
    return Item(ArrayRef(items).slice(i * shared.size(), shared.size()));
  }
  /// Each slot keeps either its item, or the one that `fetch` gets it from the
  /// slot at `distance`, which is in another thread.
  void exchange(Expr distance, Expr falling, function_ref<Item(int64_t)> fetch);
  /// Calls `step` with `first`, half of that and so on, down to `last`.
  void halve(Expr first, int64_t last, function_ref<void(Expr)> step);

  Routine &r;
  Expr firstSlot;
  Exprs shared, items;
};

class Sorter {
public:
  Sorter(Routine &r, const RowSort &sort)
      : r(r), sort(sort), runs(ceilDiv(sort.length, kTileSize)),
        pitch(min(runs * min(sort.count, kTileSize), sort.length)) {}
  void emit();

private:
  /// Writes to the half of the scratch that starts at `half`, unless the runs
  /// are now `width` wide and that makes the rows whole.
  void write(Expr width, Expr half, Expr row, Expr position, const Item &item);
  void sortTiles();
  Expr countLeftItems(Expr start, const RunPair &pair, Expr rank);
  void mergeRuns(Expr width, Expr from, Expr to);

  Routine &r;
  const RowSort &sort;
  /// The tiles of a row, and the items that it has in the scratch.
  Expr runs, pitch;
  Exprs scratch;
};
} // namespace

Tile::Tile(Routine &r, ArrayRef<Type> words, Expr thread,
           function_ref<Item(Expr)> read)
    : r(r), firstSlot((thread / kWarpSize * kPerWarp + thread % kWarpSize)
                          .to(r.getI32Type())) {
  for (Type word : words)
    shared.push_back(r.allocateShared(word, kTileSize));
  for (int64_t i = 0; i < kPerThread; ++i)
    items.append(read(getSlot(i).toIndex()));
}

void Tile::forEach(function_ref<void(Expr, const Item &)> use) {
  for (int64_t i = 0; i < kPerThread; ++i)
    use(getSlot(i).toIndex(), getItem(i));
}

void Tile::exchange(Expr distance, Expr falling,
                    function_ref<Item(int64_t)> fetch) {
  Exprs next;
  Expr isLower = (firstSlot & distance) == 0;
  for (int64_t i = 0; i < kPerThread; ++i) {
    Item own = getItem(i), other = fetch(i);
    Expr keepsLess = isLower == ((getSlot(i) & falling) == 0);
    next.append(select(precedes(other, own) == keepsLess, other, own));
  }
  items = next;
}

void Tile::halve(Expr first, int64_t last, function_ref<void(Expr)> step) {
  items.push_back(first);
  items = r.loopWhile(
      items, [&](Exprs state) { return state.back() >= last; },
      [&](const Exprs &state) {
        items = state;
        Expr distance = items.pop_back_val();
        step(distance);
        items.push_back(distance >> 1);
        return items;
      });
  items.pop_back();
}

void Tile::merge(Expr size, Expr falling) {
  halve(size >> 1, kPerWarp, [&](Expr distance) {
    forEach(
        [&](Expr slot, const Item &item) { storeItem(shared, slot, item); });
    r.barrier();
    exchange(distance, falling, [&](int64_t i) {
      return loadItem(shared, getSlot(i) ^ distance);
    });
    r.barrier();
  });
  for (int64_t apart = kPerThread / 2; apart > 0; apart /= 2) {
    Exprs before = items;
    auto swapRegisters = [&] {
      for (int64_t low = 0; low < kPerThread; ++low) {
        if (low & apart)
          continue;
        Item a = getItem(low), b = getItem(low + apart);
        Expr swaps = precedes(b, a) == ((getSlot(low) & falling) == 0);
        llvm::copy(select(swaps, b, a), &items[low * a.size()]);
        llvm::copy(select(swaps, a, b), &items[(low + apart) * a.size()]);
      }
      return items;
    };
    items = r.choose(size > apart * kWarpSize, swapRegisters,
                     [&] { return before; });
  }
  halve(min(size, kWarpSize) >> 1, 1, [&](Expr distance) {
    exchange(distance, falling, [&](int64_t i) {
      Item item = getItem(i);
      for (Expr &word : item)
        word = r.shuffle(gpu::ShuffleMode::XOR, word, distance);
      return item;
    });
  });
}

void Tile::sort(Expr size) {
  Type type = firstSlot.getType();
  Expr whole = size.to(type);
  items.push_back(r.integer(type, 2));
  items = r.loopWhile(
      items, [&](Exprs state) { return state.back() <= whole; },
      [&](const Exprs &state) {
        items = state;
        Expr part = items.pop_back_val();
        merge(part, part & (whole - 1));
        items.push_back(part * 2);
        return items;
      });
  items.pop_back();
}

void Sorter::write(Expr width, Expr half, Expr row, Expr position,
                   const Item &item) {
  r.when(
      width >= sort.length, [&] { sort.write(row, position, item); },
      [&] { storeItem(scratch, half + row * pitch + position, item); });
}

void Sorter::sortTiles() {
  Expr tileSize = r.index(kTileSize),
       shift = log2Ceil(min(sort.length, tileSize));
  Expr padded = r.index(1) << shift, rowsInTile = tileSize >> shift;
  Expr blocks = ceilDiv(sort.rows, rowsInTile) * runs;
  r.launch("tiles", blocks, kBlockSize, [&](Expr block, Expr thread) {
    Expr firstRow = block / runs * rowsInTile, run = block % runs;
    Expr first = run * kTileSize, size = sort.length - first;
    auto getRow = [&](Expr slot) { return firstRow + (slot >> shift); };
    Tile tile(r, sort.words, thread, [&](Expr slot) {
      Expr row = getRow(slot), column = slot & (padded - 1);
      return r.choose((row < sort.rows) & (column < size),
                      [&] { return sort.read(row, first + column); },
                      [&] { return makePadding(r, sort.words.size()); });
    });
    tile.sort(padded);
    Expr start = run * min(sort.count, kTileSize), kept = min(size, sort.count);
    tile.forEach([&](Expr slot, const Item &item) {
      Expr row = getRow(slot), rank = slot & (padded - 1);
      r.when((row < sort.rows) & (rank < kept),
             [&] { write(tileSize, r.index(0), row, start + rank, item); });
    });
  });
}

/// How many of the first `rank` items of the merged run come from the left one.
Expr Sorter::countLeftItems(Expr start, const RunPair &pair, Expr rank) {
  return r.loopWhile(
      {max(rank - pair.rightSize, 0), min(rank, pair.leftSize)},
      [&](Exprs range) { return range[0] < range[1]; },
      [&](Exprs range) {
        Expr middle = (range[0] + range[1]) / 2;
        Expr needsMore = precedes(
            loadItem(scratch, start + pair.leftStart + middle),
            loadItem(scratch, start + pair.rightStart + rank - 1 - middle));
        return Exprs{select(needsMore, middle + 1, range[0]),
                     select(needsMore, range[1], middle)};
      })[0];
}

void Sorter::mergeRuns(Expr width, Expr from, Expr to) {
  Expr pairs = ceilDiv(sort.length, width * 2);
  Expr tiles = ceilDiv(min(width * 2, sort.count), kTileSize);
  Expr blocks = sort.rows * pairs * tiles;
  r.launch("merge", blocks, kBlockSize, [&](Expr block, Expr thread) {
    Expr row = block / tiles / pairs, start = from + row * pitch;
    RunPair pair(block / tiles % pairs, sort.length, width, sort.count);
    Expr begin = block % tiles * kTileSize;
    Expr end = min(begin + kTileSize, pair.mergedSize);
    r.when(begin < end, [&] {
      Expr splits = r.allocateShared(r.getI64Type(), 2);
      r.when(thread < 2, [&] {
        Expr split =
            countLeftItems(start, pair, select(thread == 0, begin, end));
        splits.set(thread, split.to(r.getI64Type()));
      });
      r.barrier();
      Expr skipped = splits[r.index(0)].toIndex();
      Expr lefts = splits[r.index(1)].toIndex() - skipped;
      Expr left = start + pair.leftStart + skipped;
      Expr right = start + pair.rightStart + begin - skipped;
      // The left items rise, padding follows, and the right items fall.
      Tile tile(r, sort.words, thread, [&](Expr slot) {
        Expr isLeft = slot < lefts, mirrored = slot ^ (kTileSize - 1);
        return r.choose(
            isLeft | (mirrored < end - begin - lefts),
            [&] {
              return loadItem(scratch,
                              select(isLeft, left + slot, right + mirrored));
            },
            [&] { return makePadding(r, sort.words.size()); });
      });
      tile.merge(r.integer(r.getI32Type(), kTileSize),
                 r.integer(r.getI32Type(), 0));
      tile.forEach([&](Expr slot, const Item &item) {
        r.when(begin + slot < end, [&] {
          write(width * 2, to, row, pair.mergedStart + begin + slot, item);
        });
      });
    });
  });
}

void Sorter::emit() {
  Expr isLong = runs > 1, half = select(isLong, sort.rows * pitch, 0);
  r.withScratch(sort.words, half * 2, [&](const Exprs &list) {
    scratch = list;
    sortTiles();
    r.when(isLong, [&] {
      r.loopWhile(
          {r.index(kTileSize), r.index(0)},
          [&](Exprs pass) { return pass[0] < sort.length; },
          [&](Exprs pass) {
            Expr to = half - pass[1];
            mergeRuns(pass[0], pass[1], to);
            return Exprs{pass[0] * 2, to};
          });
    });
  });
}

void ordering::emitRowSort(Routine &r, const RowSort &sort) {
  Sorter(r, sort).emit();
}
