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

/// A right operand that is no larger stays in a core's cache while it takes all
/// rows. Otherwise a block of rows, of about this size, stays there.
static constexpr int64_t kCachedBytes = 256 * 1024;
static constexpr int64_t kCacheLineBytes = 64;
/// Stands for a dynamic size where the order of the tiles is chosen.
static constexpr int64_t kAssumedSize = 512;
/// A block has enough tiles to hide the fetching of each panel.
static constexpr int64_t kMinBlockTiles = 9;
/// The same, where each block copies the panel.
static constexpr int64_t kMinCopyingTiles = 36;
/// The last tiles may be this many rows short, to waste less. They must still
/// have enough sums to hide an addition's latency.
static constexpr int64_t kShortBy = 2, kMinShortRows = 4;

namespace {
class TileEmitter {
public:
  TileEmitter(TaskEmitter &e, Product &p);
  void launch();

private:
  /// Positions in the operands, and in what is being prefetched.
  struct Cursor {
    Value left, right, ahead;
  };

  void launchInBlocks(const Size &count, const Size &panels);
  Value findPanel(ArrayRef<Value> outer, Value panel);
  Value loadRight(Value position);
  void copyPanel(Value outerIndex, Value panel, Value lane);
  /// `turn` counts the tiles of this block that had the panel before.
  void emitTile(Value outerIndex, Value panel, Value rowTile, Value lane,
                Value turn = nullptr);
  void finish(ArrayRef<Value> results, ArrayRef<Value> outer, Value firstRow,
              Value height, Value firstColumn);
  Values sum(ArrayRef<Loop> loops, Cursor at, ValueRange running);
  Values multiply(Cursor at, ValueRange running);

  TaskEmitter &e;
  Product &p;
  Tile tile;
  Type type;
  int64_t bytes, rightBytes;
  Shape rowShape;
  Size rows, tiles, depth;
  /// With the strides of `copy`, if there is one.
  SmallVector<Loop> sums;
  /// A thread's own columns of the panel, as [step, group].
  Value copy;
  /// The elements of the next panel that a tile prefetches in each step.
  Value fetched;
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

TileEmitter::TileEmitter(TaskEmitter &e, Product &p)
    : e(e), p(p), tile(p.tile), type(p.type),
      bytes(type.getIntOrFloatBitWidth() / 8),
      rightBytes(getElementTypeOrSelf(p.right).getIntOrFloatBitWidth() / 8),
      rowShape(collect(p.rows, &Loop::size)), rows(product(rowShape)),
      tiles(e.graph.sizes.ceilDiv(rows, tile.rows)),
      depth(product(collect(p.sums, &Loop::size))), sums(p.sums) {
  Size stride = 1;
  if (p.copiedStride)
    for (Loop &loop : llvm::reverse(sums))
      loop.right = std::exchange(stride, stride * loop.size);
  for (size_t i = sums.size(); i-- > 1;) {
    if (sums[i - 1].left != sums[i].left * sums[i].size ||
        sums[i - 1].right != sums[i].right * sums[i].size)
      continue;
    sums[i].size = sums[i].size * sums[i - 1].size;
    sums.erase(&sums[i - 1]);
  }
}

Value TileEmitter::findPanel(ArrayRef<Value> outer, Value panel) {
  return e.add(e.add(e.dot(outer, collect(p.outer, &Loop::right)),
                     e.mul(panel, e.size(p.panelStride))),
               e.size(p.rightOffset));
}

Value TileEmitter::loadRight(Value position) {
  return convert(e, memref::LoadOp::create(e, p.right, position), type,
                 p.isRightUnsigned);
}

void TileEmitter::copyPanel(Value outerIndex, Value panel, Value lane) {
  copy = e.reserve(*depth.getConstant(), tile.groups, type);
  Value start =
      findPanel(e.split(outerIndex, collect(p.outer, &Loop::size)), e.index(0));
  Values columns;
  for (int64_t group = 0; group < tile.groups; ++group) {
    Value column = e.add(e.mul(panel, e.index(tile.getWidth())),
                         e.add(lane, e.index(group * tile.lanes)));
    if (!p.columns.divide(tile.getWidth()))
      column = e.min(column, e.size(p.columns - 1));
    columns.push_back(e.add(start, e.mul(column, e.size(*p.copiedStride))));
  }
  // In the order of the operand's memory. `left` is the stride in the copy.
  SmallVector<Loop> loops = p.sums;
  Size stride = 1;
  for (Loop &loop : llvm::reverse(loops))
    loop.left = std::exchange(stride, stride * loop.size);
  llvm::sort(loops, [](const Loop &a, const Loop &b) {
    return a.right.getConstant().value_or(INT64_MAX) >
           b.right.getConstant().value_or(INT64_MAX);
  });
  Values indices;
  std::function<void()> nest = [&] {
    if (indices.size() < loops.size())
      return e.repeat(e.size(loops[indices.size()].size), [&](Value index) {
        indices.push_back(index);
        nest();
      });
    Value from = e.dot(indices, collect(loops, &Loop::right));
    Value step = e.dot(indices, collect(loops, &Loop::left));
    for (auto [group, column] : llvm::enumerate(columns))
      memref::StoreOp::create(e, loadRight(e.add(column, from)), copy,
                              ValueRange{step, e.index(group)});
  };
  nest();
}

Values TileEmitter::multiply(Cursor at, ValueRange running) {
  if (at.ahead)
    e.prefetch(p.right, at.ahead);
  Values columns, next;
  for (int64_t group = 0; group < tile.groups; ++group)
    columns.push_back(
        copy ? memref::LoadOp::create(e, copy,
                                      ValueRange{at.right, e.index(group)})
             : loadRight(e.add(at.right, e.index(group * tile.lanes))));
  for (Value start :
       ArrayRef(rowStarts).take_front(running.size() / tile.groups)) {
    Value element =
        convert(e, memref::LoadOp::create(e, p.left, e.add(start, at.left)),
                type, p.isLeftUnsigned);
    for (Value column : columns)
      next.push_back(multiplyAdd(e, element, column, running[next.size()]));
  }
  return next;
}

Values TileEmitter::sum(ArrayRef<Loop> loops, Cursor at, ValueRange running) {
  if (loops.empty())
    return multiply(at, running);
  const Loop &loop = loops[0];
  return e.loop(e.index(0), e.size(loop.size), 1, running,
                [&](Value k, ValueRange carried) {
                  auto advance = [&](Value from, const Size &stride) {
                    return e.add(from, e.mul(k, e.size(stride)));
                  };
                  Cursor next{advance(at.left, loop.left),
                              advance(at.right, loop.right), nullptr};
                  if (at.ahead) {
                    Value steps =
                        e.size(*loop.right.divide(copy ? 1 : tile.getWidth()));
                    next.ahead =
                        e.add(at.ahead, e.mul(k, e.mul(steps, fetched)));
                  }
                  return sum(loops.drop_front(), next, carried);
                });
}

void TileEmitter::emitTile(Value outerIndex, Value panel, Value rowTile,
                           Value lane, Value turn) {
  Value height = e.index(tile.rows), firstRow = e.mul(rowTile, height), isFull;
  if (tile.rows - kShortBy >= kMinShortRows && !rows.divide(tile.rows)) {
    Value by = e.index(kShortBy), all = e.size(tiles);
    Value spare = e.size(tiles * tile.rows - rows);
    Value full = e.sub(all, e.min(e.divide(spare, by).first, all));
    isFull = e.isBelow(rowTile, full);
    firstRow = e.sub(firstRow, e.mul(e.sub(e.max(rowTile, full), full), by));
    height = arith::SelectOp::create(e, isFull, height, e.sub(height, by));
  }

  Values outer = e.split(outerIndex, collect(p.outer, &Loop::size));
  Value firstColumn = e.mul(panel, e.index(tile.getWidth()));
  Value leftStart =
      e.add(e.dot(outer, collect(p.outer, &Loop::left)), e.size(p.leftOffset));
  // Past the last row, a tile computes that row again.
  for (int64_t i = 0; i < tile.rows; ++i) {
    Value row = e.add(firstRow, e.index(i));
    if (i != 0 && !rows.divide(tile.rows))
      row = e.min(row, e.size(rows - 1));
    Values indices = e.split(row, rowShape);
    rowStarts.push_back(
        e.add(e.dot(indices, collect(p.rows, &Loop::left)), leftStart));
    for (int64_t j = 0; j < tile.getWidth(); j += kCacheLineBytes / bytes)
      p.prefetch(outer, indices, e.add(firstColumn, e.index(j)));
  }
  Value rightStart = findPanel(outer, panel);
  Cursor start{e.index(0), copy ? e.index(0) : e.add(rightStart, lane),
               nullptr};
  // Weights come from memory once, and a panel's first tile would wait for
  // them. So the tiles of one panel fetch the next, each a part of it.
  if (fetched) {
    Value part =
        e.min(e.mul(turn, fetched), e.sub(e.index(tile.getWidth()), fetched));
    start.ahead = e.add(e.add(rightStart, e.size(p.panelStride)),
                        e.mul(part, e.size(depth)));
  }

  Values zeros(tile.rows * tile.groups, e.constant(e.getZeroAttr(type)));
  Values results = e.branch(
      isFull, ValueRange(zeros).getTypes(), /*isPinned=*/true,
      [&] { return sum(sums, start, zeros); },
      [&] {
        Values some =
            sum(sums, start, ArrayRef(zeros).drop_back(kShortBy * tile.groups));
        some.resize(zeros.size(), zeros[0]);
        return some;
      });
  finish(results, outer, firstRow, e.min(e.sub(e.size(rows), firstRow), height),
         e.add(firstColumn, lane));
}

void TileEmitter::finish(ArrayRef<Value> results, ArrayRef<Value> outer,
                         Value firstRow, Value height, Value firstColumn) {
  // Through memory, so that the epilogue's code is there once for all rows.
  Value kept = e.keep(results, tile.groups);
  e.repeat(height, [&](Value i) {
    Values row = e.split(e.add(firstRow, i), rowShape);
    e.repeat(e.index(tile.groups), [&](Value group) {
      Value column = e.add(firstColumn, e.mul(group, e.index(tile.lanes)));
      e.when(p.columns.divide(tile.getWidth())
                 ? nullptr
                 : e.isBelow(column, e.size(p.columns)),
             [&] {
               p.finish(memref::LoadOp::create(e, kept, ValueRange{i, group}),
                        outer, row, column);
             });
    });
  });
}

static int64_t estimate(const Size &size) {
  return size.getConstant().value_or(kAssumedSize);
}

/// Cuts the rows into even blocks, each of which takes one panel after another.
void TileEmitter::launchInBlocks(const Size &count, const Size &panels) {
  int64_t most = std::max(
      p.copiedStride ? kMinCopyingTiles : kMinBlockTiles,
      kCachedBytes / std::max<int64_t>(estimate(depth) * bytes * tile.rows, 1));
  Size blocks = e.graph.sizes.ceilDiv(tiles, most);
  Value turns = e.ceilDiv(e.size(tiles), e.size(blocks));
  if (p.isPacked || p.copiedStride == depth)
    fetched =
        e.min(e.ceilDiv(e.index(tile.getWidth()), turns),
              e.index(std::min(kCacheLineBytes / rightBytes, tile.getWidth())));
  Shape groups{count, blocks, panels};
  auto takeTurn = [&](ArrayRef<Value> at, Value turn, Value lane) {
    Value rowTile = e.add(e.mul(at[1], turns), turn);
    e.when(e.isBelow(rowTile, e.size(tiles)),
           [&] { emitTile(at[0], at[2], rowTile, lane, turn); });
  };
  if (p.copiedStride)
    return e.launch(product(groups), tile.lanes, /*warpsPerBlock=*/1,
                    [&](Value task, Value lane) {
                      Values at = e.split(task, groups);
                      copyPanel(at[0], at[2], lane);
                      e.repeat(turns,
                               [&](Value turn) { takeTurn(at, turn, lane); });
                    });
  e.launch(e.mul(e.size(product(groups)), turns), tile.lanes,
           /*warpsPerBlock=*/1, [&](Value task, Value lane) {
             auto [group, turn] = e.divide(task, e.max(turns, e.index(1)));
             takeTurn(e.split(group, groups), turn, lane);
           });
}

void TileEmitter::launch() {
  Size count = product(collect(p.outer, &Loop::size));
  Size panels = e.graph.sizes.ceilDiv(p.columns, tile.getWidth());
  if (p.copiedStride || estimate(depth) * estimate(p.columns) * rightBytes *
                                (p.isPacked ? estimate(count) : 1) >
                            kCachedBytes)
    return launchInBlocks(count, panels);
  Shape tasks{count, tiles, panels};
  e.launch(product(tasks), tile.lanes, /*warpsPerBlock=*/1,
           [&](Value task, Value lane) {
             Values at = e.split(task, tasks);
             emitTile(at[0], at[2], at[1], lane);
           });
}

void Product::launch(TaskEmitter &e) { TileEmitter(e, *this).launch(); }
