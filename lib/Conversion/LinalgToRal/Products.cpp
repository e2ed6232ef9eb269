//===- Products.cpp - Kernels that sum products ---------------------------===//
//
// A warp keeps a tile of results in registers. Its lanes are adjacent columns,
// so on the CPU each step loads a few vectors of the right operand, broadcasts
// a few elements of the left one, and multiplies each by each.
//
//===----------------------------------------------------------------------===//

#include "Products.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

/// Weights that are no larger stay in a core's cache while it takes all rows.
static constexpr int64_t kCachedWeightBytes = 256 * 1024;
static constexpr int64_t kCacheLineBytes = 64;
/// The most tiles that share the prefetching of a panel.
static constexpr int64_t kMaxFetchParts = 8;

namespace {
class TileEmitter {
public:
  TileEmitter(KernelEmitter &e, Product &p, Product::Finish finish);
  void launch();

private:
  /// Positions in the operands, and in what is being prefetched.
  struct Cursor {
    Value left, right, ahead;
  };

  void emitTile(Value outerIndex, Value panel, Value rowTile, Value lane);
  Values sum(ArrayRef<Loop> loops, Cursor at, ValueRange running);
  Values multiply(Cursor at, ValueRange running);

  KernelEmitter &e;
  Product &p;
  Product::Finish finish;
  Target::Tile tile;
  Type type;
  int64_t bytes;
  Size rows;
  /// Zero if nothing is prefetched.
  int64_t fetchParts = 0;
  /// Where each of the tile's rows starts in the left operand.
  Values rowStarts;
};
} // namespace

static Shape collect(ArrayRef<Loop> loops, Size Loop::*field) {
  return llvm::map_to_vector<4>(loops,
                                [&](const Loop &loop) { return loop.*field; });
}

void Product::setPacked(Sizes &sizes) {
  isPacked = true;
  Size stride = tile.getWidth();
  for (Loop &loop : llvm::reverse(sums))
    loop.right = std::exchange(stride, stride * loop.size);
  panelStride = stride;
  stride = stride * sizes.ceilDiv(columns, tile.getWidth());
  for (Loop &loop : llvm::reverse(outer))
    loop.right = std::exchange(stride, stride * loop.size);
}

TileEmitter::TileEmitter(KernelEmitter &e, Product &p, Product::Finish finish)
    : e(e), p(p), finish(finish), tile(p.tile),
      type(cast<MemRefType>(p.left.getType()).getElementType()),
      bytes(type.getIntOrFloatBitWidth() / 8),
      rows(product(collect(p.rows, &Loop::size))) {}

Values TileEmitter::multiply(Cursor at, ValueRange running) {
  if (at.ahead)
    for (int64_t i = 0; i < tile.getWidth() / fetchParts;
         i += kCacheLineBytes / bytes)
      memref::PrefetchOp::create(e, p.right, e.add(at.ahead, e.index(i)),
                                 /*isWrite=*/false, /*localityHint=*/2,
                                 /*isDataCache=*/true);
  Values columns, next;
  for (int64_t group = 0; group < tile.groups; ++group)
    columns.push_back(memref::LoadOp::create(
        e, p.right, e.add(at.right, e.index(group * tile.lanes))));
  constexpr auto contract = arith::FastMathFlags::contract;
  for (Value start : rowStarts) {
    Value element = memref::LoadOp::create(e, p.left, e.add(start, at.left));
    for (Value column : columns)
      next.push_back(arith::AddFOp::create(
          e, arith::MulFOp::create(e, element, column, contract),
          running[next.size()], contract));
  }
  return next;
}

Values TileEmitter::sum(ArrayRef<Loop> loops, Cursor at, ValueRange running) {
  if (loops.empty())
    return multiply(at, running);
  const Loop &loop = loops[0];
  return e.loop(
      e.index(0), e.size(loop.size), 1, running,
      [&](Value k, ValueRange carried) {
        auto advance = [&](Value from, const Size &stride) {
          return e.add(from, e.mul(k, e.size(stride)));
        };
        return sum(loops.drop_front(),
                   {advance(at.left, loop.left), advance(at.right, loop.right),
                    at.ahead ? advance(at.ahead, *loop.right.divide(fetchParts))
                             : nullptr},
                   carried);
      });
}

void TileEmitter::emitTile(Value outerIndex, Value panel, Value rowTile,
                           Value lane) {
  Values outer = e.split(outerIndex, collect(p.outer, &Loop::size));
  Shape rowShape = collect(p.rows, &Loop::size);
  Value firstRow = e.mul(rowTile, e.index(tile.rows));
  Value leftStart =
      e.add(e.dot(outer, collect(p.outer, &Loop::left)), e.size(p.leftOffset));
  // Past the last row, a tile computes that row again.
  for (int64_t i = 0; i < tile.rows; ++i) {
    Value row = e.add(firstRow, e.index(i));
    if (i != 0 && !rows.divide(tile.rows))
      row = e.min(row, e.size(rows - 1));
    rowStarts.push_back(
        e.add(e.dot(e.split(row, rowShape), collect(p.rows, &Loop::left)),
              leftStart));
  }
  Value rightStart = e.add(e.add(e.dot(outer, collect(p.outer, &Loop::right)),
                                 e.mul(panel, e.size(p.panelStride))),
                           e.size(p.rightOffset));
  Cursor start{e.index(0), e.add(rightStart, lane), nullptr};
  // Weights come from memory once, and a panel's first tile would wait for
  // them. So the tiles of one panel fetch the next, each a part of it.
  if (fetchParts != 0)
    start.ahead = e.add(e.add(rightStart, e.size(p.panelStride)),
                        e.mul(e.min(rowTile, e.index(fetchParts - 1)),
                              e.size(*p.panelStride.divide(fetchParts))));
  Values results =
      sum(p.sums, start,
          Values(tile.rows * tile.groups, e.constant(e.getZeroAttr(type))));

  // Through memory, so that the epilogue's code is there once for all rows.
  Value kept = e.keep(results, tile.groups);
  Value firstColumn = e.add(e.mul(panel, e.index(tile.getWidth())), lane);
  e.repeat(
      e.min(e.sub(e.size(rows), firstRow), e.index(tile.rows)), [&](Value i) {
        Values row = e.split(e.add(firstRow, i), rowShape);
        e.repeat(e.index(tile.groups), [&](Value group) {
          Value column = e.add(firstColumn, e.mul(group, e.index(tile.lanes)));
          e.when(p.columns.divide(tile.getWidth())
                     ? nullptr
                     : e.isBelow(column, e.size(p.columns)),
                 [&] {
                   finish(memref::LoadOp::create(e, kept, ValueRange{i, group}),
                          outer, row, column);
                 });
        });
      });
}

void TileEmitter::launch() {
  Size count = product(collect(p.outer, &Loop::size));
  Size tiles = e.graph.sizes.ceilDiv(rows, tile.rows);
  Size panels = e.graph.sizes.ceilDiv(p.columns, tile.getWidth());
  Size weights = product(collect(p.sums, &Loop::size)) * p.columns * bytes *
                 (p.isPacked ? count : 1);
  bool isCached = weights.getConstant().value_or(0) <= kCachedWeightBytes;
  bool isCpu = e.lowering.target.hasCpu;
  if (p.isPacked && !isCached && isCpu) {
    // A dynamic batch of images may well be one image.
    int64_t known =
        rows.getTerms().empty() ? 1 : rows.getTerms().begin()->second;
    int64_t fewest =
        known < tile.rows ? kMaxFetchParts : llvm::divideCeil(known, tile.rows);
    fetchParts = std::min<int64_t>({int64_t(llvm::bit_floor<uint64_t>(fewest)),
                                    kMaxFetchParts, tile.getWidth()});
  }

  Shape tasks{count, isCached ? tiles : panels, isCached ? panels : tiles};
  e.launch(product(tasks), tile.lanes, isCpu ? 1 : 4,
           [&](Value task, Value lane) {
             Values at = e.split(task, tasks);
             emitTile(at[0], at[isCached ? 2 : 1], at[isCached ? 1 : 2], lane);
           });
}

void Product::launch(KernelEmitter &e, Finish finish) {
  for (size_t i = sums.size(); i-- > 1;) {
    if (sums[i - 1].left != sums[i].left * sums[i].size ||
        sums[i - 1].right != sums[i].right * sums[i].size)
      continue;
    sums[i].size = sums[i].size * sums[i - 1].size;
    sums.erase(&sums[i - 1]);
  }
  TileEmitter(e, *this, finish).launch();
}
